import { COMMANDS, type CommandSpec } from "../model/command-list.ts";
import type { ListedCommand } from "../model/listed-command.ts";
import { oneLine } from "./strings.ts";

const LONGEST_DESCRIPTION = 100;
const HEADINGS: [ListedCommand["kind"], string][] = [
  ["command", "Custom commands:"],
  ["skill", "Skills:"],
  ["document", "Agent documents:"],
  ["lead", "The lead's own commands:"],
];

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

function lineOf({ name, hint, description }: ListedCommand): string {
  return [`- /${name}${hint ? ` ${hint}` : ""}`, oneLine(description, LONGEST_DESCRIPTION)].filter(Boolean).join(": ");
}

export function describeCommands(listed: ListedCommand[]): string {
  const sections = HEADINGS.flatMap(([kind, heading]) => {
    const lines = listed.filter((command) => command.kind === kind).map(lineOf);
    return lines.length > 0 ? ["", heading, ...lines] : [];
  });
  return [...COMMANDS.map((spec) => `- ${synopsisOf(spec)}: ${spec.description}`), ...sections].join("\n");
}
