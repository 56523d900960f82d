import { gatherEvidence, parserFor, undeliveredUpdates } from "../changes/evidence.ts";
import type { Changes } from "../changes/tracker.ts";
import { unfinishedCheck } from "../model/check.ts";
import type { ChatEvent } from "../model/events.ts";
import { ROLES } from "../model/roles.ts";
import { lastWords } from "../model/state.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import type { ParseScript } from "../shell/script.ts";
import { reportText } from "../text/report.ts";
import { fromFusion } from "../text/strings.ts";
import type { Conversation } from "./chat.ts";
import type { Mail } from "./mail.ts";
import { traitsIfKnown } from "./preferences.ts";

const FORKED =
  "Forked from another chat, which keeps the spend so far. Files are as they are now, not as they were here.";

/** What a fork starts from. `id` is the chat that holds the sessions which its checkpoints name. */
export interface Origin {
  id: string;
  events: ChatEvent[];
}

/** Ends whatever a stored chat left open when its host died, and leaves word for the lead. */
export async function recover(scope: ChatScope, mail: Mail): Promise<void> {
  const { recorder, tracker } = scope;
  const { state, events } = recorder.feed;
  if (state.lead.running) {
    for (const id of unconfirmedReports(events)) {
      const handoff = state.handoffs.findLast((each) => each.id === id);
      if (handoff?.report)
        mail.note(`${fromFusion("You may have missed this report.")}\n${reportText(handoff, handoff.report)}`);
    }
  }
  const { handoff } = state;
  // Copied, since what follows adds events that say nothing of when the work ended.
  const past = [...events];
  const eventsFrom = (id: string): ChatEvent[] =>
    past.slice(
      past.findLastIndex((event) => (event.type === "user" || event.type === "handoff-start") && event.id === id),
    );
  // Every write waits for the snapshot, so without one nothing was written.
  const disk = handoff?.before
    ? await tracker.afterKill(handoff.before, eventsFrom(handoff.id), ["sidekick"])
    : { changesError: "it ended before its snapshot was taken." };
  closeOpenWork(scope, disk, "Fusion was closed or crashed while it ran.", await parserFor(handoff));
  for (const turn of state.turns.slice(-2)) {
    if (!turn.before || turn.changes) continue;
    const result = await tracker.afterKill(turn.before, eventsFrom(turn.id), ROLES);
    if ("changes" in result) recorder.emit({ type: "changes", turn: turn.id, changes: result.changes });
  }
  scope.jobs.close();
  forgetInvocationSidekick(scope, mail);
}

/** Copies the path that leads up to a user message into this new chat. Nothing later comes with it. */
export function inherit(scope: ChatScope, mail: Mail, origin: Origin): void {
  const { recorder, ports, settings } = scope;
  const { state } = recorder;
  for (const event of origin.events) recorder.emit(event, event.at);
  for (const { id } of state.queued) recorder.emit({ type: "withdrawn", id });
  // An outside agent can be forked only between prompts.
  const midPrompt = ROLES.filter(
    (role) => state[role].running && !ports.agents.traits(settings()[`${role}.agent`]).forksMidPrompt,
  );
  closeOpenWork(scope, { changesError: "it went on in the original chat." }, "The chat was forked while it ran.");
  scope.jobs.close("forked");
  for (const role of midPrompt) recorder.emit({ type: "reset", role, recap: true });
  if (state.ephemeral) recorder.emit({ type: "reset", role: "lead", recap: true });
  recorder.emit({ type: "forked", from: origin.id });
  forgetInvocationSidekick(scope, mail);
  if (state.turns.length > 0) recorder.emit({ type: "notice", level: "info", text: FORKED });
}

/** The events before a user message, and those that later completed the record of earlier turns. */
export function originAt({ id, feed: { events } }: Conversation, userMessageId: string): Origin {
  const end = events.findIndex((event) => event.type === "user" && event.id === userMessageId);
  if (end < 0) throw new Error("That message is not in this chat.");
  const staysBehind = (event: ChatEvent): boolean =>
    event.secret ||
    event.type === "title" ||
    event.type === "worktree" ||
    event.type === "applied" ||
    (event.type === "queued" && event.id === userMessageId) ||
    (event.type === "notice" && event.text === FORKED);
  const path = events.slice(0, end).filter((event) => !staysBehind(event));
  const turns = new Set(path.flatMap((event) => (event.type === "user" ? [event.id] : [])));
  const later = events.slice(end);
  return {
    id: later.find((event) => event.type === "forked")?.from ?? id,
    events: path.concat(later.filter((event) => event.type === "changes" && turns.has(event.turn))),
  };
}

function closeOpenWork(scope: ChatScope, disk: Changes, reason: string, parse?: ParseScript): void {
  const { recorder, settings } = scope;
  const { state } = recorder;
  const at = Math.max(recorder.feed.events.at(-1)?.at ?? 0, state.lead.lastSeen, state.sidekick.lastSeen);
  for (const { id } of state.questions) recorder.emit({ type: "answer", id, answer: null }, at);
  const { handoff } = state;
  if (handoff) {
    const secondHand = !traitsIfKnown(scope.ports.agents, settings()["sidekick.agent"])?.actsThroughFusion;
    const evidence = gatherEvidence(scope, handoff, { disk, secondHand, parse });
    const check = unfinishedCheck(handoff, "The handoff ended first.");
    const rest = {
      message: lastWords(handoff.entries),
      undelivered: undeliveredUpdates(handoff),
      evidence,
      ...(check && { check }),
    };
    recorder.emit({ type: "handoff-end", id: handoff.id, report: { status: "interrupted", reason, ...rest } }, at);
  }
  if (state.lead.running) recorder.emit({ type: "lead-end", outcome: { type: "interrupted" } }, at);
}

/** Reports that were handed to the lead with no sign since that they arrived. */
function unconfirmedReports(events: readonly ChatEvent[]): string[] {
  const lastSign = events.findLastIndex(
    (event) =>
      event.type === "lead-start" ||
      (event.type === "lead-waiting" && event.waiting) ||
      (["checkpoint", "text", "thought", "tool"].includes(event.type) && "role" in event && event.role === "lead"),
  );
  return events
    .slice(lastSign + 1)
    .flatMap((event) => (event.type === "report-read" && event.inReply ? [event.id] : []));
}

function forgetInvocationSidekick(scope: ChatScope, mail: Mail): void {
  const { state } = scope.recorder;
  const remembers = (state.handoffs.at(-1)?.key ?? -1) >= state.sidekick.since;
  if (
    !remembers ||
    traitsIfKnown(scope.ports.agents, scope.settings()["sidekick.agent"])?.lifetime !== "invocation" ||
    state.sidekick.checkpoint
  )
    return;
  startSidekickFresh(scope, mail);
}

export function startSidekickFresh({ recorder }: ChatScope, mail: Mail): void {
  recorder.emit({ type: "reset", role: "sidekick" });
  recorder.emit({ type: "notice", level: "info", text: "The sidekick starts fresh." });
  mail.note("The sidekick starts fresh and remembers no earlier handoff, so your next brief must stand alone.");
}
