import { fenced } from "../fusion/text/strings.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { openInTerminal } from "../host/open-in-terminal.ts";
import { readPrompt } from "../host/prompts.ts";
import { digest } from "../system/digest.ts";
import { castOf } from "./cast.ts";
import { StaleWorkflowError, type StepKey, type WorkflowJournal } from "./journal.ts";
import { type Document, parse } from "./parse.ts";
import type { Step } from "./pieces.ts";
import { checkDraft, draftPlan } from "./plan.ts";
import { errorAt, listProblems, type Place, type Problem } from "./problems.ts";
import type { Run } from "./run.ts";
import { type NamedSession, Sessions } from "./sessions.ts";
import { fill, Output } from "./template.ts";
import { type Reply, replyIn, takeTurn } from "./turn.ts";

export interface RunResult {
  status: "completed" | "failed" | "stopped";
  /** The document, rendered as far as the run came. */
  text: string;
  failures: Problem[];
  /** How many steps came from the journal. */
  replayed: number;
  /** The workflow cannot go on from its journal, and has to be started afresh. */
  stale: boolean;
}

/** A step in its turn. */
interface Task {
  step: Step;
  /** "2", or "2.1" for the first step of the plan that step 2 drafted. */
  id: string;
  heading: string;
  text: string;
  /** Where the user's own document has it. */
  place: Place;
}

/** Changes when the step would ask something else; a new `timeout`, or prose around it, leaves it as it is. */
function sourceOf({ tag, agent, session, body }: Step): string {
  const text = body.map((part) => (part.type === "text" ? part.text : `{${part.name}}`)).join("");
  return digest(JSON.stringify([tag, agent, session, text.trim()]));
}

/** Throws if the journal holds an answer to a step that now reads otherwise. */
export function assertUnedited(name: string, { steps }: Document, journal: WorkflowJournal): void {
  const edited = steps.find((step, index) => {
    const entry = journal.steps.get(`${index + 1}`);
    return entry?.type === "done" && entry.source !== sourceOf(step);
  });
  if (!edited) return;
  const message =
    "This step was edited after the workflow had finished it, so the saved answers are stale. Nothing was run.";
  throw new StaleWorkflowError(listProblems(name, [errorAt(edited.place, message)]));
}

/** Takes a checked document's steps in order. With a journal, it replays each step that would be told the same again. */
export class Interpreter {
  readonly #run: Run;
  readonly #document: Document;
  readonly #journal: WorkflowJournal | undefined;
  readonly #sessions: Sessions;
  /** The steps whose sessions a further plan would share. */
  readonly #steps: Step[];
  readonly #result: Omit<RunResult, "status" | "text"> = { failures: [], replayed: 0, stale: false };
  #halted = false;

  constructor(run: Run, document: Document, journal?: WorkflowJournal) {
    this.#run = run;
    this.#document = document;
    this.#journal = journal;
    this.#sessions = new Sessions(run, journal);
    this.#steps = [...document.steps];
    this.#sessions.expect(document.steps);
  }

  async run(): Promise<RunResult> {
    const text = await this.#render(this.#document);
    const status = this.#run.signal.aborted ? "stopped" : this.#result.failures.length > 0 ? "failed" : "completed";
    return { status, text, ...this.#result };
  }

  async #render({ pieces, steps }: Document, plan?: Task): Promise<string> {
    const output = new Output();
    const values = new Map<string, string>();
    let count = 0;
    for (const piece of pieces) {
      if (this.#halted || this.#run.signal.aborted) break;
      if (piece.type === "gap") output.gap();
      else if (piece.type !== "step") output.add(fill([piece], values));
      else {
        const heading = `${plan ? "Planned step" : "Step"} ${++count} of ${steps.length}`;
        const id = plan ? `${plan.id}.${count}` : `${count}`;
        const { place } = plan ?? piece;
        const text = await this.#attempt({ step: piece, id, heading, text: fill(piece.body, values).trim(), place });
        if (piece.as) values.set(piece.as, text);
        else output.add(text);
      }
    }
    return output.finish();
  }

  async #attempt(task: Task): Promise<string> {
    let reply: Reply;
    try {
      reply = task.step.tag === "Plan" ? await this.#plan(task) : await this.#converse(task);
    } catch (error) {
      // Not the agent's failure but the run's own, such as a journal that cannot be written.
      this.#halted = true;
      this.#result.stale = error instanceof StaleWorkflowError;
      reply = { text: "", failure: messageOf(error) };
    }
    if (reply.failure && !this.#run.signal.aborted) {
      const { outcome } = this.#run.feed.state;
      const shown = outcome?.type === "failed" && outcome.message === reply.failure;
      if (!shown) this.#run.notify("error", reply.failure);
      this.#result.failures.push(errorAt(task.place, reply.failure));
      this.#halted ||= task.step.throwOnError === true;
    }
    return reply.text;
  }

  async #journaled(key: StepKey, ask: () => Promise<Reply>, heading?: string): Promise<Reply> {
    const entry = this.#journal?.steps.get(key.step);
    if (entry?.type === "done" && entry.source === key.source && entry.input === key.input) {
      if (heading) this.#run.notify("info", `${heading}: replayed`);
      if (heading) this.#result.replayed++;
      return { text: entry.reply };
    }
    const reply = await ask();
    this.#journal?.append(reply.failure ? { type: "failed", ...key } : { type: "done", ...key, reply: reply.text });
    return reply;
  }

  async #converse(task: Task): Promise<Reply> {
    const { step, id, text, heading } = task;
    const session = this.#sessions.of(step);
    session.awaited--;
    const key = { step: id, source: sourceOf(step), input: digest(session.history + text) };
    const ask = (): Promise<Reply> =>
      step.tag === "Prompt" ? this.#prompt(task, session, key) : this.#launch(task, session, key);
    const reply = await this.#journaled(key, ask, heading);
    session.history = digest(JSON.stringify([key.input, reply.text, reply.failure === undefined]));
    return reply;
  }

  async #prompt({ step, heading, text }: Task, session: NamedSession, key: StepKey): Promise<Reply> {
    const chat = await this.#sessions.open(session);
    this.#run.introduce(chat, [heading, session.cast.name, session.name].filter(Boolean).join(" · "));
    // A crash may have come between the end of the turn and its entry in the journal.
    const earlier = this.#journal?.steps.get(key.step);
    const recovered = earlier?.type === "sent" && earlier.input === key.input && replyIn(chat, earlier.turn);
    if (recovered && !recovered.failure) return recovered;
    return takeTurn(chat, text, {
      signal: this.#run.signal,
      timeout: step.timeout,
      onSent: (turn) => {
        this.#sessions.record(session, chat);
        this.#journal?.append({ type: "sent", ...key, turn });
      },
    });
  }

  async #launch(task: Task, session: NamedSession, key: StepKey): Promise<Reply> {
    const { host, signal } = this.#run;
    const chat = await this.#sessions.open(session);
    // An agent stores a session only once it has had a turn.
    if (task.text || !chat.feed.state.lead.checkpoint) {
      const { failure } = await this.#prompt(
        { ...task, text: task.text || readPrompt(host.options.home, "launch") },
        session,
        key,
      );
      if (failure) return { text: "", failure };
    }
    this.#run.notify("info", "The session is open in a terminal. The run goes on when you leave it.");
    const failure = await openInTerminal(host, chat, "lead", signal).then(
      (code) => (code || signal.aborted ? `The agent's terminal UI ended with exit code ${code}.` : undefined),
      messageOf,
    );
    return { text: "", failure };
  }

  async #plan(task: Task): Promise<Reply> {
    const { step, id, text } = task;
    const { host } = this.#run;
    const cast = castOf(host, step.agent);
    const options = { workflow: this.#journal !== undefined, beside: this.#steps };
    const drafting = { ...options, heading: `${task.heading} · ${cast.name} · drafting a plan`, timeout: step.timeout };
    const key = { step: id, source: sourceOf(step), input: digest(text) };
    const draft = await this.#journaled(key, () => draftPlan(this.#run, cast, text, drafting), task.heading);
    const shown = step.as || !draft.text ? draft.text : fenced(draft.text, "md");
    if (draft.failure) return { ...draft, text: shown };

    // A draft from the journal was checked under the settings of its day.
    const plan = parse(draft.text);
    const problems = listProblems("draft", checkDraft(host, plan, options));
    if (problems) return { text: shown, failure: problems };
    const approval = { ...key, step: `${id}.approval`, input: digest(draft.text) };
    if ((await this.#journaled(approval, () => this.#approve(draft.text))).text !== "run") return { text: shown };
    this.#steps.push(...plan.steps);
    this.#sessions.expect(plan.steps);
    return { text: (await this.#render(plan, task)).trimEnd() };
  }

  async #approve(draft: string): Promise<Reply> {
    const choices = [
      { id: "run", label: "Run the Plan" },
      { id: "keep", label: "Keep It as Text", declines: true },
    ];
    const answer = await this.#run.ask({ kind: "consent", title: "Run this plan?", detail: draft, choices });
    if (answer?.choice !== "run") this.#run.notify("info", "The plan was not approved, so it is shown and not run.");
    return answer ? { text: answer.choice } : { text: "", failure: "Nobody answered." };
  }
}
