import type { AgentCommand } from "./agent-state.ts";
import { COMMANDS } from "./command-list.ts";

/** A line of the list under `/`. */
export interface ListedCommand extends AgentCommand {
  kind: "fusion" | "lead" | "skill" | "command" | "document";
}

export const FUSIONS_OWN: ListedCommand[] = COMMANDS.map(({ name, description, takesRole, argument }) => {
  const hint = [takesRole && "[lead|sidekick]", argument?.hint].filter(Boolean).join(" ");
  return { kind: "fusion", name, description, ...(hint && { hint }) };
});
