import { isPlanning } from "../model/plan-mode.ts";
import type { Role } from "../model/roles.ts";
import type { ChatSettings } from "../model/settings.ts";
import { activityOf, type ChatState } from "../model/state.ts";
import {
  cacheHitRate,
  estimateSaving,
  formatCost,
  formatCount,
  formatDollars,
  formatTokens,
  tokenCount,
} from "../model/usage.ts";

export const ROLE_LABELS: Record<Role, string> = { lead: "Lead", sidekick: "Sidekick" };

/** Tokens, cost, cache hits and context use, as far as they are known. */
export function describeUsage(state: ChatState, role: Role): string {
  const { spend, context } = state[role];
  if (tokenCount(spend) === 0 && spend.cost === null && !spend.partial) return "no usage recorded";
  const hits = cacheHitRate(spend);
  return [
    formatTokens(spend),
    `${formatCost(spend)}${spend.cost === null ? "" : ` (${spend.basis})`}`,
    ...(hits === undefined ? [] : [`${Math.round(hits * 100)}% from cache`]),
    ...(context
      ? [`context ${formatCount(context.used)}${context.size ? ` of ${formatCount(context.size)}` : ""}`]
      : []),
  ].join(", ");
}

export function describeSaving(state: ChatState): string {
  const { amount, basis } = estimateSaving(state.sidekick.spend, state.lead.rates);
  return amount === null ? `No saving figure. ${basis}` : `Saved ${formatDollars(amount)}. ${basis}`;
}

export function describeStatus(state: ChatState, settings: ChatSettings): string {
  const describe = (role: Role): string => {
    const model = state[role].model ?? settings[`${role}.model`] ?? "default model";
    const activity = role === "sidekick" && !settings.enabled ? "off" : activityOf(state, role);
    const setUp = `${settings[`${role}.agent`]}, ${model}, thinking ${settings[`${role}.thinking`]}`;
    return `${ROLE_LABELS[role]} (${setUp}): ${activity}; ${describeUsage(state, role)}.`;
  };
  const budget = settings.budget === null ? "none" : formatDollars(state.budgetRaisedTo ?? settings.budget);
  return [
    ...(isPlanning(state) ? ["Plan mode is on."] : []),
    describe("lead"),
    describe("sidekick"),
    `Handoffs: ${state.handoffs.length}, each with ${settings["sidekick.tools"]} tools and at most ${settings["sidekick.timeoutMinutes"]} minutes and ${settings["sidekick.maxTurns"]} turns.`,
    `Reminders ${settings.reminders ? "on" : "off"}, routing ${settings.routing}, budget ${budget}.`,
    describeSaving(state),
  ].join("\n");
}
