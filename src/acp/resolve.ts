import { homedir } from "node:os";
import type { Config } from "../fusion/model/settings.ts";
import type { AgentTraits } from "../fusion/ports/agent.ts";
import type { Program } from "../system/process/tree.ts";
import { builtinProgram } from "./builtin/head-start.ts";
import type { Profile } from "./outside/profile.ts";
import { GENERIC, PROFILES } from "./outside/profiles.ts";

export const BUILTIN = "builtin";

/** A name, with the user's settings laid over its profile. */
export interface ResolvedAgent extends AgentTraits {
  name: string;
  profile: Profile;
  program: Program;
}

const BUILTIN_PROFILE: Omit<Profile, "command"> = {
  ...GENERIC,
  label: "Built-in agent",
  support: "built-in",
  blockSeconds: Number.POSITIVE_INFINITY,
  asksBeforeChanges: true,
};

export function agentNames(config: Config): string[] {
  return [...new Set([BUILTIN, ...PROFILES.keys(), ...Object.keys(config.agents)])];
}

/** Reads settings and nothing else: no file, no process. */
export function resolveAgent(wanted: string, config: Config, home: string): ResolvedAgent {
  const names = agentNames(config);
  const name = names.includes(wanted) ? wanted : names.find((known) => known.toLowerCase() === wanted.toLowerCase());
  if (name === undefined) {
    throw new Error(`There is no agent named "${wanted}". Use one of ${names.join(", ")}, or add it to fusion.agents.`);
  }
  const entry = (Object.hasOwn(config.agents, name) && config.agents[name]) || {};
  const isBuiltin = name === BUILTIN;
  const own = isBuiltin ? builtinProgram(home) : undefined;
  const known = own ? { ...BUILTIN_PROFILE, command: own.command, args: own.args } : PROFILES.get(name);
  const command = entry.command ?? known?.command;
  if (!command) throw new Error(`"${name}" in fusion.agents has no command.`);
  const profile = known ?? { ...GENERIC, label: name, command };
  return {
    name,
    profile,
    program: {
      ...own,
      command: command.replace(/^~(?=[\\/])/, homedir),
      args: entry.args ?? profile.args,
      env: { ...own?.env, ...entry.env },
    },
    label: profile.label,
    lifetime: entry.lifetime ?? profile.lifetime,
    blockSeconds: profile.blockSeconds,
    asksBeforeChanges: profile.asksBeforeChanges ?? false,
    actsThroughFusion: isBuiltin,
    forksMidPrompt: isBuiltin,
    listsOwnModels: !isBuiltin,
  };
}

/** Equal for two names that start the same program in the same way. */
export function identityOf({ program }: ResolvedAgent): string {
  return JSON.stringify([program.command, program.args, Object.entries(program.env).sort()]);
}

/** For people to read, never for a shell. */
export function commandLineOf({ command, args }: Pick<Program, "command" | "args">): string {
  return [command, ...args].map((word) => (/^[^\s"']+$/.test(word) ? word : `"${word}"`)).join(" ");
}
