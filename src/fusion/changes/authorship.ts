import type { DiskChange, FileChange } from "../model/changes.ts";
import type { Role } from "../model/roles.ts";
import type { CommandTime, CommandTimes } from "./command-times.ts";
import type { Trail, Write } from "./touches.ts";

/** All that is known of a stretch of time, and whose work in it is asked about. */
export interface Inquiry {
  chat: string;
  roles: readonly Role[];
  since: number;
  commands: CommandTimes;
  trailOf(path: string): Trail;
  /** True if the diffs of these roles' edits add up to the whole change of the file. */
  editsExplain(path: string): Promise<boolean>;
  nameOf(command: CommandTime): string;
}

/** Names the author of each change, and puts the agents' edits first. What others wholly explain is left out. */
export async function attribute(changes: DiskChange[], inquiry: Inquiry): Promise<FileChange[]> {
  // All at once, before the disk moves on.
  const trails = changes.map((change) => ({ change, trail: inquiry.trailOf(change.path) }));
  const edited: FileChange[] = [];
  const rest: FileChange[] = [];
  for (const { change, trail } of trails) {
    const verdict = await judge(change, trail, inquiry);
    const isEdited = trail.writes.some((write) => roleOf(write, inquiry));
    if (verdict) (isEdited ? edited : rest).push({ ...change, ...verdict });
  }
  return edited.concat(rest);
}

function roleOf({ writer }: Write, { chat, roles }: Inquiry): Role | undefined {
  return writer !== "user" && writer.chat === chat && roles.includes(writer.role) ? writer.role : undefined;
}

async function judge(
  { path, status }: DiskChange,
  { writes, strays }: Trail,
  inquiry: Inquiry,
): Promise<Pick<FileChange, "author" | "command"> | undefined> {
  const { commands, roles, since } = inquiry;
  const editors = new Set(writes.flatMap((write) => roleOf(write, inquiry) ?? []));
  const shared = writes.some((write) => !roleOf(write, inquiry));
  const unexpected = writes.findLast(({ expected }) => !expected);
  const [editor] = editors;

  if (editor && !shared) {
    // Bringing back a deleted file takes nothing away, whatever came before the deletion.
    const isPlain = strays.length === 0 && (!unexpected || status === "deleted");
    if (isPlain || (await inquiry.editsExplain(path))) return { author: editors.size > 1 ? "both" : editor };
  }
  if (!editor && shared && strays.length === 0) {
    // A write that came unexpected may cover up what a command did before it.
    return unexpected && commands.between(since, unexpected.at, roles) ? { author: "mixed" } : undefined;
  }
  const suspects = strays.map((changedAt) => commands.at(changedAt, roles));
  const suspect = suspects.findLast(Boolean);
  if (!suspect) return { author: editor ? "mixed" : "unknown" };
  return { author: !shared && suspects.every(Boolean) ? "unknown" : "mixed", command: inquiry.nameOf(suspect) };
}
