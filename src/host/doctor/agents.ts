import type { AgentStatus } from "../../acp/discover.ts";
import { BUILTIN } from "../../acp/resolve.ts";
import type { Role } from "../../fusion/model/roles.ts";
import type { ChatSettings } from "../../fusion/model/settings.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import type { Host } from "../contract.ts";
import type { Finding } from "./finding.ts";

/** The command line is left out, since its arguments may hold a key. */
function faultOf({ name, label, installed, install, signedIn, problem }: AgentStatus): [string, string] | undefined {
  const entry = `"${name}" in fusion.agents`;
  if (problem) return [problem, `Start ${label} in a terminal to see more, and check ${entry}.`];
  if (!installed) {
    const path = `give its full path as the command of ${entry}.`;
    return [`${label} was not found.`, install ? `Run "${install}", or ${path}` : `Install it, or ${path}`];
  }
  if (signedIn !== "no") return undefined;
  return [
    `${label} is not signed in.`,
    "Sign in with its own program, or send it a message: Fusion then offers its ways.",
  ];
}

function findingOf(agent: AgentStatus, roles: Role[]): Finding {
  const subject = `Agent ${agent.name}`;
  const place = roles.length > 0 ? ` It is the ${roles.join(" and the ")}.` : "";
  const [fault, fix] = faultOf(agent) ?? [];
  if (fault) return { status: place ? "fail" : "note", subject, text: fault + place, fix };
  const signIn = agent.signedIn === "yes" ? " and signed in" : "; its sign-in is unknown until it works";
  const title = [agent.label, agent.version].filter(Boolean).join(" ");
  return { status: "ok", subject, text: `${title} is installed${signIn}.${place}` };
}

/** The outside agents that have a role, are installed or are in the settings. Only a role's can need mending. */
export async function checkAgents(host: Host, settings: ChatSettings, roles: Role[]): Promise<Finding[]> {
  const all = await host.agents.discover({ probe: true });
  const rolesOf = ({ name }: AgentStatus): Role[] =>
    roles.filter((role) => settings[`${role}.agent`].toLowerCase() === name.toLowerCase());
  const isOfInterest = (agent: AgentStatus): boolean =>
    agent.installed || rolesOf(agent).length > 0 || Object.hasOwn(host.options.config().agents, agent.name);
  const findings = all
    .filter((agent) => agent.name !== BUILTIN && isOfInterest(agent))
    .map((agent) => findingOf(agent, rolesOf(agent)));
  for (const role of roles.filter((role) => !all.some((agent) => rolesOf(agent).includes(role)))) {
    try {
      host.agents.traits(settings[`${role}.agent`]);
    } catch (error) {
      findings.push({ status: "fail", subject: "Agents", text: messageOf(error), fix: `Change fusion.${role}.agent.` });
    }
  }
  if (findings.length > 0) return findings;
  return [{ status: "ok", subject: "Agents", text: "Only the built-in agent, which needs nothing installed." }];
}
