import { ROLES, type Role } from "./roles.ts";
import type { ChatState, Entry } from "./state.ts";

// The part of `fold` that tells work from waiting, for the timeline and for a handoff's clock.

/** The role stands still until the user answers. A question about the budget holds both. */
export function waitsForUser(state: ChatState, role: Role): boolean {
  return state.questions.some((asked) => asked.role === role || asked.question.kind === "budget");
}

/** Call it when a role may have begun or ceased to work. Returns the running handoff if its clock stopped or started. */
export function trackWork(state: ChatState, at: number): Entry[] {
  for (const role of ROLES) {
    const { running, spans } = state[role];
    const works = running && !waitsForUser(state, role) && !(role === "lead" && state.leadWaiting);
    const last = spans.at(-1);
    if (last && !works) last.end ??= at;
    else if (works && (!last || last.end !== undefined)) spans.push({ start: at });
  }
  const { handoff } = state;
  const paused = state.sidekick.running && waitsForUser(state, "sidekick");
  if (!handoff || paused === (handoff.pausedSince !== undefined)) return [];
  handoff.pausedMs += at - (handoff.pausedSince ?? at);
  handoff.pausedSince = paused ? at : undefined;
  return [handoff];
}

/** Takes the `ms` before `at` out of all work in progress. */
export function skipSuspension(state: ChatState, at: number, ms: number): Entry[] {
  for (const role of [state.lead, state.sidekick]) {
    role.lastSeen = Math.min(at, role.lastSeen + ms);
    const last = role.spans.at(-1);
    if (!last) continue;
    if (last.end === undefined) role.spans.push({ start: at });
    last.end = Math.max(last.start, Math.min(last.end ?? at, at - ms));
  }
  if (!state.handoff) return [];
  state.handoff.pausedMs += ms;
  return [state.handoff];
}
