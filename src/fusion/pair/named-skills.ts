import type { Sender } from "../model/events.ts";
import { type PromptPart, textPart } from "../ports/agent.ts";
import type { ChatScope } from "../role/chat-scope.ts";

/** The skills that a brief or an update names, for the sidekick. Call it before the message is recorded. */
export function namedSkills({ ports, recorder, settings }: ChatScope, text: string, by: Sender): PromptPart[] {
  const { handoffs, sidekick } = recorder.state;
  const earlier = handoffs
    .filter(({ key, entries }) => key >= sidekick.since && entries.length > 0)
    .flatMap(({ brief, entries }) => [
      brief,
      ...entries.flatMap((entry) => (entry.type === "update" && entry.delivered ? entry.text : [])),
    ]);
  const brief = { text, agent: settings()["sidekick.agent"], isUsers: by === "user", earlier };
  return textPart(ports.commands?.skillsFor(brief) ?? "");
}
