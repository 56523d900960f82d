import type { EventOf } from "../model/events.ts";
import type { ChatState } from "../model/state.ts";
import type { PromptPart } from "../ports/agent.ts";
import { textPart } from "../ports/agent.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import { fromFusion } from "../text/strings.ts";
import { attachedByUser, loadAttachment, messageParts, promptAmong } from "./attachments.ts";

/** A message of the user's, as it is stored. */
export type Written = Pick<EventOf<"queued">, "id" | "text" | "attachments">;

/** A message that failed and was typed again is sent once. */
export function withoutRepeats<Each extends Written>(messages: Each[]): Each[] {
  return messages.filter(
    ({ text, attachments }, index) => attachedByUser(attachments).length > 0 || text !== messages[index + 1]?.text,
  );
}

export function callsLeadCommand(state: ChatState, text: string): boolean {
  return state.lead.commands.some(({ name }) => text.split(/\s/, 1)[0] === `/${name}`);
}

/** The start of what the lead gets for this message. */
export function openingOf({ text, attachments }: Written): string {
  return promptAmong(attachments)?.body.preview ?? text;
}

export async function wordsOf({ recorder }: ChatScope, messages: Written[]): Promise<PromptPart[]> {
  const lost = (label: string) => ({ type: "text", label, text: "This attachment could not be read." }) as const;
  const parts: PromptPart[] = [];
  for (const { text, attachments } of messages) {
    const loading = attachments.map((each) => loadAttachment(recorder, each).catch(() => lost(each.label)));
    parts.push(...messageParts(recorder, text, await Promise.all(loading)));
  }
  return parts;
}

export async function routingAdvice(
  { ports, recorder, settings }: ChatScope,
  request: string,
  signal: AbortSignal,
): Promise<PromptPart[]> {
  const { enabled, routing } = settings();
  const advised = enabled && routing === "jev" && request !== "" && (await ports.advise(request, signal));
  if (!advised) return [];
  recorder.emit({ type: "notice", level: "info", text: "Jev advises the sidekick for this request." });
  return textPart(
    fromFusion("Routing advice from Jev: this request looks suited to the sidekick. The choice is yours."),
  );
}
