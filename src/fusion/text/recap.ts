import type { Role } from "../model/roles.ts";
import type { ChatState, Entry, UserEntry } from "../model/state.ts";
import { reportText } from "./report.ts";
import { quoteMarks, tail } from "./strings.ts";

const LONGEST_RECAP = 200_000;
/** If a prompt is too long with a recap this short, the recap is not the cause. */
const SHORTEST_RECAP = 4000;
const OPENING = "[Fusion] Your earlier session is not available. This is its transcript, without tool output.";

/** The transcript so far, for a role whose session starts fresh. Empty when there is nothing to tell. */
export function recapFor(state: ChatState, role: Role, length = LONGEST_RECAP): string {
  if (role === "lead" && !state.turns.some((turn) => wasHeard(state, turn))) return "";
  const entries = state.entries.filter(({ key }) => key >= state[role].since);
  const transcript = entries
    .flatMap((entry) => (role === "lead" ? forLead(state, entry) : forSidekick(entry)))
    .join("\n\n");
  if (!transcript) return "";
  const kept = tail(transcript, length);
  const cut = kept.length < transcript.length ? " Its start is cut off." : "";
  return `${OPENING}${cut}\n\n${kept}\n\n[Fusion] End of the transcript.`;
}

export function isRecap(text: string): boolean {
  return text.startsWith(OPENING);
}

/** The length to try after a prompt with this recap was too long. `undefined` if cutting it cannot help. */
export function shorterThan(recap: string): number | undefined {
  return recap.length > SHORTEST_RECAP ? Math.floor(recap.length / 4) : undefined;
}

function wasHeard(state: ChatState, message: UserEntry): boolean {
  return message.to === "lead" && !message.unsent && !state.unheard.includes(message);
}

function expansionOf({ attachments }: UserEntry): string[] {
  return attachments.flatMap(({ fromCommand, label, body: { preview, ref } }) =>
    fromCommand === "prompt" ? `That stood for ${label}:\n${quoteMarks(preview)}${ref ? "…" : ""}` : [],
  );
}

function forLead(state: ChatState, entry: Entry): string[] {
  if (entry.type === "user") return wasHeard(state, entry) ? [`User: ${entry.text}`, ...expansionOf(entry)] : [];
  if (entry.type === "text") return [`You: ${quoteMarks(entry.text)}`];
  if (entry.type !== "handoff") return [];
  const brief = `Brief of handoff ${entry.number}, from ${entry.by === "lead" ? "you" : "the user"}: ${entry.brief}`;
  return entry.report && !state.unread.includes(entry) ? [brief, reportText(entry, entry.report)] : [brief];
}

function forSidekick(entry: Entry): string[] {
  if (entry.type !== "handoff" || !entry.report) return [];
  const { status, message, evidence } = entry.report;
  const neverBegan = status !== "interrupted" && message === "" && evidence.toolCalls === 0;
  if (neverBegan) return [];
  const updates = entry.entries.flatMap((inner) =>
    inner.type === "update" && inner.delivered ? [`Update: ${inner.text}`] : [],
  );
  return [`Brief: ${entry.brief}`, ...updates, `You (${status}): ${quoteMarks(message)}`];
}
