import type { AgentCommand } from "../model/agent-state.ts";
import { COMMANDS, type CommandSpec } from "../model/command-list.ts";
import { oneLine } from "./strings.ts";

const LONGEST_DESCRIPTION = 100;

/** What the command takes, as in "coding or readonly". */
export function describeArgument({ argument }: CommandSpec): string {
  const choices = argument?.choices;
  return choices ? `${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}` : (argument?.hint ?? "nothing");
}

export function synopsisOf(spec: CommandSpec): string {
  const { name, takesRole, argument } = spec;
  const value = argument && (argument.optional ? `[${describeArgument(spec)}]` : `<${describeArgument(spec)}>`);
  return [`/${name}`, takesRole && "[lead|sidekick]", value].filter(Boolean).join(" ");
}

export function describeCommands(ofLead: AgentCommand[]): string {
  const leads = ofLead
    .filter(({ name }) => !COMMANDS.some((own) => own.name === name))
    .map(({ name, description }) => `- /${name}: ${oneLine(description, LONGEST_DESCRIPTION)}`);
  return [
    ...COMMANDS.map((spec) => `- ${synopsisOf(spec)}: ${spec.description}`),
    ...(leads.length > 0 ? ["", "The lead's own commands:", ...leads] : []),
  ].join("\n");
}
