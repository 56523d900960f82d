import { type Role, THINKING_LEVELS } from "../model/roles.ts";
import type { ChatSettings } from "../model/settings.ts";
import type { AgentSettings, AgentSpec, AgentTraits } from "../ports/agent.ts";
import type { ChatScope } from "./chat-scope.ts";

/** Where a role's context is kept, and the checkpoint that its next process goes on from. */
export function placeOf(
  { ports, recorder: { state } }: ChatScope,
  role: Role,
  { label, lifetime }: AgentTraits,
): Pick<AgentSpec, "contextDir" | "resume"> {
  const invocation = lifetime === "invocation";
  if (role === "lead" && invocation && !state.ephemeral) {
    throw new Error(`${label} is an invocation agent, so it cannot lead a stored chat. Start a new chat.`);
  }
  const dirOf = (chat?: string): string | undefined =>
    state.ephemeral || invocation ? undefined : ports.journal.contextDir(role, chat);
  const { checkpoint, forkedFrom } = state[role];
  const contextDir = dirOf();
  if (!checkpoint || !forkedFrom) return { contextDir, resume: checkpoint && { checkpoint } };
  // A fork must never continue its origin's session, so one that cannot be copied starts from the transcript.
  const origin = dirOf(forkedFrom);
  return { contextDir, resume: origin ? { checkpoint, fork: { contextDir: origin } } : undefined };
}

export function agentSettingsOf(
  { recorder: { state } }: ChatScope,
  role: Role,
  settings: ChatSettings,
  escalated = role === "sidekick" && state.escalated,
): AgentSettings {
  const stronger = escalated ? settings["sidekick.strongerModel"] : null;
  const thinking = settings[`${role}.thinking`];
  return {
    model: stronger ?? settings[`${role}.model`],
    thinking: escalated && !stronger ? raisedThinking(thinking) : thinking,
    ...(role === "sidekick" && { slowTier: settings["sidekick.slowTier"] ?? false }),
    options: { ...state[role].picked },
  };
}

/** The next level, and `high` at least. */
export function raisedThinking(level: ChatSettings["sidekick.thinking"]): string {
  return THINKING_LEVELS[Math.max(THINKING_LEVELS.indexOf(level) + 1, THINKING_LEVELS.indexOf("high"))] ?? level;
}

export function changedSettings(before: AgentSettings, after: AgentSettings): Partial<AgentSettings> {
  const differs = ([key, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(before[key as keyof AgentSettings]);
  return Object.fromEntries(Object.entries(after).filter(differs));
}
