import type { AgentStatus } from "../acp/discover.ts";
import { ROLES } from "../fusion/model/roles.ts";
import { print, printJson, table } from "./output.ts";
import type { Call } from "./verb.ts";

export async function main(call: Call): Promise<boolean> {
  const host = await call.host();
  const agents = await host.agents.discover({ probe: !call.flags.has("quick") });
  if (call.signal.aborted) return false;
  if (call.flags.has("json")) {
    printJson(agents);
    return true;
  }
  const config = host.options.config();
  const rolesOf = ({ name }: AgentStatus): string =>
    ROLES.filter((role) => config[`${role}.agent`] === name).join(", ");
  const rows = agents.map((agent) => [
    agent.name,
    agent.installed ? `yes ${agent.version ?? ""}` : "no",
    agent.installed ? agent.signedIn : "-",
    agent.support,
    agent.lifetime,
    rolesOf(agent),
    agent.installed || !agent.install ? agent.commandLine : `to install: ${agent.install}`,
  ]);
  const problems = agents.flatMap(({ name, problem }) => (problem ? [`\n${name}: ${problem}`] : []));
  const heading = ["AGENT", "INSTALLED", "SIGNED IN", "SUPPORT", "LIFETIME", "ROLE", "COMMAND"];
  print([table([heading, ...rows]), ...problems].join("\n"));
  return true;
}
