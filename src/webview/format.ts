import type { Role } from "../fusion/model/roles.ts";
import type { ChatState } from "../fusion/model/state.ts";
import { ROLE_LABELS } from "../fusion/text/status.ts";

export function classes(...names: (string | false | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}

/** As on a stopwatch: `0:07`, `15:00`, `1:02:03`. */
export function formatClock(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const twoDigits = (value: number): string => String(Math.floor(value % 60)).padStart(2, "0");
  const minutes =
    seconds < 3600 ? Math.floor(seconds / 60) : `${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}`;
  return `${minutes}:${twoDigits(seconds)}`;
}

export function lastSegment(path: string): string {
  return path.slice(path.search(/[^/\\]*[/\\]?$/));
}

/** The role's model without its provider, or else its agent. */
export function workerOf(state: ChatState, role: Role): string {
  const agent = state.settings?.[`${role}.agent`] ?? "builtin";
  const model = state.settings?.[`${role}.model`] ?? state[role].model;
  if (agent === "builtin") return model ? lastSegment(model) : ROLE_LABELS[role];
  return model ? `${agent} · ${lastSegment(model)}` : agent;
}

/** Spells out the characters that could make a command look like another: controls and changes of direction. */
export function revealHidden(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

export function withoutColours(output: string): string {
  return output.replace(/\p{Cc}(?<!\s)\[[\d;?]*[a-zA-Z]/gu, "");
}
