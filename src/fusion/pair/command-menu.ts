import type { AgentCommand } from "../model/agent-state.ts";
import { FUSIONS_OWN, type ListedCommand } from "../model/listed-command.ts";
import type { CommandFile, DocumentFile } from "../ports/custom-commands.ts";

export type Runnable = CommandFile | DocumentFile | (AgentCommand & { kind: "lead" });

/** Names are typed in any letter case. */
export function keyOf(name: string): string {
  return name.normalize().toLowerCase();
}

function qualifiedName(command: Runnable): string {
  if (command.kind === "document") return `doc:${command.fullName}`;
  const owner = command.kind === "command" ? (command.isUsers ? "user" : "project") : command.kind;
  return `${owner}:${command.name}`;
}

/** Whether the lead has announced this very file. It may put `$` before the name, and add to the description. */
function isAnnounced(file: CommandFile, announced: AgentCommand): boolean {
  if (keyOf(file.name) !== keyOf(announced.name.replace(/^\$/, ""))) return false;
  return file.isLoadedByLead || (file.description !== "" && announced.description.startsWith(file.description));
}

/** All that `/` runs besides Fusion's own commands, each under a name that nothing else has. */
export class CommandMenu {
  readonly #byKey = new Map<string, { name: string; command: Runnable }>();

  /** Of two with one name the earlier keeps it, and the later is known by its qualified name. */
  constructor(ofLead: AgentCommand[], files: CommandFile[], documents: DocumentFile[] = []) {
    const left = new Set(files);
    const leads = ofLead.map((announced): Runnable => {
      const file = files.find((each) => isAnnounced(each, announced));
      if (file) left.delete(file);
      return file && (file.needsPolicy || announced.name.startsWith("$")) ? file : { ...announced, kind: "lead" };
    });
    const taken = new Set(FUSIONS_OWN.map(({ name }) => name));
    for (const command of [...leads, ...left, ...documents]) {
      let name = taken.has(keyOf(command.name)) ? qualifiedName(command) : command.name;
      for (let count = 2; taken.has(keyOf(name)); count++) name = `${qualifiedName(command)}-${count}`;
      taken.add(keyOf(name));
      this.#byKey.set(keyOf(name), { name, command });
    }
  }

  get listed(): ListedCommand[] {
    const others = [...this.#byKey.values()].map(({ name, command: { kind, description, hint } }) => ({
      kind,
      name,
      description,
      ...(hint && { hint }),
    }));
    return [...FUSIONS_OWN, ...others];
  }

  /** A qualified name works without a clash too, and a subfolder may be left out where that leaves no doubt. */
  find(typed: string): Runnable | undefined {
    const key = keyOf(typed);
    const all = [...this.#byKey.values()].map(({ command }) => command);
    const inFolders = all.filter(({ kind, name }) => kind !== "document" && keyOf(name).endsWith(`:${key}`));
    return (
      this.#byKey.get(key)?.command ??
      all.find((command) => keyOf(qualifiedName(command)) === key) ??
      (inFolders.length === 1 ? inFolders[0] : undefined)
    );
  }
}
