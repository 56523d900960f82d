import type { Lifetime } from "../fusion/model/roles.ts";
import type { ChatSettings } from "../fusion/model/settings.ts";
import type { Host } from "../host/contract.ts";

/** The name of the lead and its sidekick together. */
const PAIR = "fusion";

/** Who plays the part that a document names. Working it out contacts nothing. */
export interface Cast {
  name: string;
  /** The agents behind the name, the lead first. */
  members: [string, ...string[]];
  lifetime: Lifetime;
  /** Equal for two names of one command. */
  identity: string;
  settings: Partial<ChatSettings>;
}

export function membersOf(settings: ChatSettings): Cast["members"] {
  return settings.enabled ? [settings["lead.agent"], settings["sidekick.agent"]] : [settings["lead.agent"]];
}

export function agentNames(host: Host): string[] {
  return [...new Set([PAIR, ...host.agents.names()])];
}

/** The name as the settings spell it. */
export function knownAs(names: string[], written: string): string | undefined {
  return names.includes(written) ? written : names.find((name) => name.toLowerCase() === written.toLowerCase());
}

/** With no name, whoever would answer a new chat. Throws if there is no such agent. */
export function castOf(host: Host, written: string | undefined): Cast {
  const config = host.options.config();
  const wanted = written ?? (config.enabled ? PAIR : config["lead.agent"]);
  const name = knownAs(agentNames(host), wanted) ?? wanted;
  // The lead's model would mean nothing to another agent.
  const alone = { "lead.agent": name, "lead.model": name === config["lead.agent"] ? config["lead.model"] : null };
  const settings = name === PAIR ? { enabled: true } : { enabled: false, ...alone };
  const members = membersOf({ ...config, ...settings });
  const lifetime = invocationAmong(host, members) ? "invocation" : "durable";
  return { name, members, lifetime, identity: name === PAIR ? PAIR : host.agents.identity(name), settings };
}

function invocationAmong(host: Host, members: string[]): string | undefined {
  return members.filter((member) => host.agents.traits(member).lifetime === "invocation")[0];
}

/** What needs a session that outlives its process, and what to do without one. */
const SURFACES = {
  workflow: ["A workflow continues its conversations in a later run", "Run the document as a plain run"],
  plan: ["A plan needs a durable agent", "Ask with a <Prompt> or in a chat"],
  launch: ["<Session.Launch> hands a stored session to another program", "Talk to it with a <Prompt>"],
};

export type Surface = keyof typeof SURFACES;

/** Why these agents cannot be used for `surface`, if they cannot. */
export function refusalOf(host: Host, members: string[], surface: Surface): string | undefined {
  const agent = invocationAmong(host, members);
  if (!agent) return undefined;
  const [need, instead] = SURFACES[surface];
  const who = members.length > 1 ? `the pair includes "${agent}", which` : `"${agent}"`;
  return `${need}, but ${who} is an invocation agent: its session ends with the run. ${instead}, or name a durable agent such as "builtin".`;
}
