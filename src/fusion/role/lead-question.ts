import type { Answer, Question } from "../model/questions.ts";
import type { AgentClient } from "../ports/agent.ts";
import { fromFusion } from "../text/strings.ts";

const DECIDE = "Decide yourself, and say what you assumed.";
const OTHER = "other";

/** Puts a model's question to the user. Resolves to what the model is told. */
export async function askForModel(
  client: Pick<AgentClient, "ask" | "attended">,
  title: string,
  choices: string[],
  withdrawn: AbortSignal,
): Promise<string> {
  if (!client.attended) return fromFusion(`There is nobody to ask. ${DECIDE}`);
  let reply: Answer | undefined =
    choices.length > 0 ? await client.ask(menuOf(title, choices), withdrawn) : { choice: OTHER };
  if (reply?.choice === OTHER && !reply.inMessage) reply = await client.ask(formOf(title), withdrawn);
  if (reply?.inMessage) return fromFusion("The user answers in the next message.");
  const answer = choices[Number(reply?.choice)] ?? String(reply?.values?.answer ?? "").trim();
  return answer ? `The user answers: ${answer}` : fromFusion(`The user gave no answer. ${DECIDE}`);
}

function menuOf(title: string, choices: string[]): Question {
  return {
    kind: "choice",
    title,
    choices: [
      ...choices.map((label, index) => ({ id: String(index), label })),
      { id: OTHER, label: "Another answer…", goesOn: true },
      { id: "skip", label: "Skip", declines: true },
    ],
    byMessage: OTHER,
  };
}

function formOf(title: string): Question {
  return {
    kind: "form",
    title,
    fields: [{ id: "answer", label: "Your answer", type: "text", required: false }],
    choices: [{ id: "send", label: "Send" }],
    byMessage: "send",
  };
}
