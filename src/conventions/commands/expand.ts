import type { Attachment } from "../../fusion/model/events.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { SecretFiles } from "../../system/files/secret-files.ts";
import { commandShell } from "../../system/process/shell.ts";
import { skillHeading } from "../skills/briefs.ts";
import { dialectOf, type OpenFile } from "./dialects.ts";
import { type FileAccess, mentionedFiles } from "./mentioned-files.ts";
import type { PromptFile } from "./prompt-file.ts";
import { commandLine } from "./shell-arguments.ts";
import { fill } from "./template.ts";

const MOST_COMMANDS = 50;

/** What `/name typed` stands for: its prompt, and the files that this mentions. Throws if it cannot be made. */
export async function expand(
  file: PromptFile,
  typed: string,
  access: FileAccess,
  active?: OpenFile,
): Promise<Attachment[]> {
  const { roots } = access;
  const isSecret = active?.selection && new SecretFiles(roots.all).holds(active.path);
  const open = isSecret ? { ...active, selection: "(held back: may hold secrets)" } : active;
  try {
    const { text, commands } = fill(file, dialectOf({ file, typed, root: roots.working, open }));
    if (commands.length > MOST_COMMANDS) throw new Error(`it embeds more than ${MOST_COMMANDS} commands`);
    const embedded = commands.map((pieces) => commandLine(pieces, commandShell().language));
    const prompt: Attachment = {
      type: "text",
      label: file.source,
      text: file.place.kind === "skill" ? `${skillHeading(file)}\n\n${text}` : text,
      fromCommand: "prompt",
      ...(embedded.length > 0 && { embedded }),
    };
    return [prompt, ...(await mentionedFiles(text, file, access))];
  } catch (cause) {
    throw new Error(`${file.source} was not run: ${messageOf(cause)}.`, { cause });
  }
}
