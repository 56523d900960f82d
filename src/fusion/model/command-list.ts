import { THINKING_LEVELS } from "./roles.ts";
import type { SettingKey } from "./settings.ts";

export interface CommandSpec {
  /** Typed as `/name`. */
  name: string;
  /** Its name in the palette. */
  title: string;
  /** Its command in the editor is `fusion.` and this, or else its name. */
  id?: string;
  description: string;
  /** It takes `lead` or `sidekick` first; the sidekick is meant when that is left out. */
  takesRole?: true;
  /** What follows the name and the role. */
  argument?: { hint: string; choices?: readonly string[]; optional?: true };
  /** The setting that the argument changes; `ROLE` stands for the role. */
  setting?: SettingKey | `ROLE.${"model" | "thinking"}`;
}

const list = [
  { name: "on", title: "Turn Sidekick On", description: "Let the lead hand work to the sidekick" },
  { name: "off", title: "Turn Sidekick Off", description: "Have the lead work alone" },
  {
    name: "model",
    title: "Set Model",
    description: "Change a role's model",
    takesRole: true,
    argument: { hint: "provider/model, or default" },
    setting: "ROLE.model",
  },
  {
    name: "thinking",
    title: "Set Thinking Level",
    description: "Change how long a role thinks",
    takesRole: true,
    argument: { hint: "level", choices: THINKING_LEVELS },
    setting: "ROLE.thinking",
  },
  {
    name: "tools",
    title: "Set Sidekick Tools",
    description: "Let the sidekick change things, or only read",
    argument: { hint: "coding or readonly", choices: ["coding", "readonly"] },
    setting: "sidekick.tools",
  },
  {
    name: "timeout",
    title: "Set Handoff Deadline",
    description: "Limit the minutes that a handoff may take",
    argument: { hint: "a time up to 240 minutes, such as 15, 5m, 90s or 1h" },
    setting: "sidekick.timeoutMinutes",
  },
  {
    name: "turns",
    title: "Set Handoff Turn Limit",
    description: "Limit the model calls that a handoff may make",
    argument: { hint: "a whole number from 1 to 1000" },
    setting: "sidekick.maxTurns",
  },
  {
    name: "reminders",
    title: "Set Reminders",
    description: "Advise the lead on when to delegate",
    argument: { hint: "on or off", choices: ["on", "off"] },
    setting: "reminders",
  },
  {
    name: "routing",
    title: "Set Routing Advice",
    description: "Ask Jev whether a request suits the sidekick",
    argument: { hint: "off or jev", choices: ["off", "jev"] },
    setting: "routing",
  },
  {
    name: "budget",
    title: "Set Budget",
    description: "Pause and ask when the chat has cost this much",
    argument: { hint: "US dollars above 0, or none" },
    setting: "budget",
  },
  { name: "status", title: "Show Status", description: "Show both roles, the settings and the spend" },
  {
    name: "context",
    title: "Show What Was Loaded",
    description: "List the rules, skills, commands and servers, with their cost, or switch one",
    argument: { hint: "off NAME, or on NAME", optional: true },
  },
  { name: "stop", title: "Stop", description: "Stop both roles" },
  { name: "reset", title: "Reset Sidekick", description: "Give the sidekick a fresh context" },
  {
    name: "compact",
    title: "Compact Context",
    description: "Shorten a role's context; briefs are kept word for word",
    takesRole: true,
  },
  {
    name: "assign",
    title: "Assign to Sidekick",
    description: "Give the sidekick a task directly",
    argument: { hint: "task" },
  },
  {
    name: "plan",
    id: "planMode",
    title: "Start Plan Mode",
    description: "Have the lead plan first, while no file can change",
    argument: { hint: "request, or off", optional: true },
  },
  {
    name: "go",
    title: "Go Ahead with the Plan",
    description: "Leave plan mode and carry out the plan",
    argument: { hint: "changes to the plan", optional: true },
  },
  { name: "help", title: "List Chat Commands", description: "List the commands" },
] as const satisfies CommandSpec[];

export type CommandName = (typeof list)[number]["name"];

export const COMMANDS: readonly (CommandSpec & { name: CommandName })[] = list;
