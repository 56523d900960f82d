import type { Role } from "../../fusion/model/roles.ts";
import { ROLES } from "../../fusion/model/roles.ts";
import type { RoleState } from "../../fusion/model/state.ts";

export interface Lanes {
  /** The time in which at least one role worked. */
  totalMs: number;
  /** Each role's stretches of work, as offsets into that time. */
  bars: Record<Role, { from: number; to: number }[]>;
}

/** Lays both roles' work on one axis, without the pauses in which neither worked: a night would dwarf the rest. */
export function layOut(spans: Record<Role, RoleState["spans"]>, now: number): Lanes {
  const all = ROLES.flatMap((role) =>
    spans[role].map(({ start, end = now }) => ({ role, start, end: Math.max(start, end) })),
  ).sort((a, b) => a.start - b.start);
  const bars: Lanes["bars"] = { lead: [], sidekick: [] };
  let skipped = 0;
  let reached = 0;
  for (const { role, start, end } of all) {
    skipped += Math.max(0, start - reached);
    reached = Math.max(reached, end);
    bars[role].push({ from: start - skipped, to: end - skipped });
  }
  return { totalMs: reached - skipped, bars };
}
