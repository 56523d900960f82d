import type { PromptPart } from "../ports/agent.ts";
import { textPart } from "../ports/agent.ts";
import type { Recorder } from "../role/recorder.ts";
import type { RoleSession } from "../role/role-session.ts";
import { fromFusion } from "../text/strings.ts";

export interface Listeners {
  recorder: Recorder;
  lead: RoleSession;
  /** False if no handoff takes updates. */
  updateHandoff(text: string): boolean;
}

/** Tells both roles that the user has changed files back, each as early as costs no request of its own. */
export function tellOfRevert({ recorder, lead, updateHandoff }: Listeners, text: string): void {
  const { state } = recorder;
  const forSidekick = !updateHandoff(text) && state.handoffs.length > 0;
  // A lead that works by itself could otherwise write over the revert before its next prompt.
  if (state.lead.running && !state.handoff) lead.steer(textPart(fromFusion(text)));
  recorder.emit({ type: "note", text, ...(forSidekick && { forSidekick }) });
}

/** What the sidekick has to hear with its next brief. */
export function sidekicksNews({ feed: { events } }: Recorder): PromptPart[] {
  const since = events.findLastIndex(({ type }) => type === "handoff-start");
  return events
    .slice(since + 1)
    .flatMap((event) => (event.type === "note" && event.forSidekick ? textPart(fromFusion(event.text)) : []));
}
