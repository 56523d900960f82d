import { statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { digest } from "../system/digest.ts";
import { namesIn, readRecord, writePrivateFile } from "./disk.ts";
import { type ChatSummary, chatFolders, listChats } from "./summary.ts";

/** Stands for the identity of a folder that was replaced before its own was recorded. */
const UNRECORDED = "unrecorded";

const entrySchema = z.object({
  version: z.literal(1),
  root: z.string(),
  stateDir: z.string(),
  /** Of the folder that was at `root` when a chat was last written. */
  identity: z.string().optional(),
  /** For each chat that was held in a still earlier folder at `root`, that folder's identity. */
  earlier: z.record(z.string(), z.string()).default({}),
});

/** A workspace that has saved chats. */
export interface KnownFolder extends z.output<typeof entrySchema> {
  /** The recorded identity, if another folder has taken the path since. */
  replaced?: string;
}

/** A workspace folder that is no longer where it was, with the chats that it left behind. */
export interface MovedFolder {
  root: string;
  stateDir: string;
  chats: ChatSummary[];
}

function indexDir(globalDir: string): string {
  return join(globalDir, "index");
}

/** A folder keeps its identity when it is renamed, and a new one of the old name gets another. */
function inspect(path: string): { identity: string; bornAt: number } | undefined {
  try {
    const { ino, birthtimeMs } = statSync(path, { bigint: true });
    return { identity: `${ino}-${birthtimeMs}`, bornAt: Number(birthtimeMs) };
  } catch {
    return undefined;
  }
}

function readEntry(file: string): KnownFolder | undefined {
  const entry = readRecord(file, entrySchema);
  const present = entry && inspect(entry.root);
  if (!entry || !present || entry.identity === present.identity) return entry;
  if (entry.identity) return { ...entry, replaced: entry.identity };
  return present.bornAt > statSync(file).mtimeMs ? { ...entry, replaced: UNRECORDED } : entry;
}

export function knownFolders(globalDir: string): KnownFolder[] {
  const names = namesIn(indexDir(globalDir)).filter((name) => name.endsWith(".json"));
  return names.flatMap((name) => readEntry(join(indexDir(globalDir), name)) ?? []);
}

/** Notes that these chats are now held in `root`. One file for each workspace, so windows never write over each other. */
export function registerFolder(globalDir: string, root: string, stateDir: string, chatIds: string[]): void {
  const file = join(indexDir(globalDir), `${digest(stateDir)}.json`);
  try {
    const known = readEntry(file);
    const identity = inspect(root)?.identity;
    if (known?.root === root && known.identity === identity) return;
    const earlier = { ...known?.earlier };
    if (known?.replaced)
      for (const { id } of chatFolders(stateDir)) if (!chatIds.includes(id)) earlier[id] ??= known.replaced;
    writePrivateFile(file, JSON.stringify({ version: 1, root, stateDir, identity, earlier }));
  } catch {
    // The index only helps to find chats after a move. Saving them must not depend on it.
  }
}

/** The chats that may be this folder's: all of a folder that has gone, and its own where another has taken its path. */
export async function findMovedFolders(globalDir: string, root: string, ownStateDir: string): Promise<MovedFolder[]> {
  const own = inspect(root);
  const folders: MovedFolder[] = [];
  for (const known of knownFolders(globalDir)) {
    const isGone = !inspect(known.root);
    const owners = [known.replaced, ...Object.values(known.earlier)];
    const mayHoldOurs = isGone || owners.includes(UNRECORDED) || (own && owners.includes(own.identity));
    if (known.stateDir === ownStateDir || !mayHoldOurs) continue;
    const chats = (await listChats(known.stateDir)).filter(({ id, updatedAt }) => {
      if (isGone || !own) return isGone;
      const owner = known.earlier[id] ?? known.replaced;
      return owner === UNRECORDED ? known.root === root || own.bornAt <= updatedAt : owner === own.identity;
    });
    if (chats.length > 0) folders.push({ root: known.root, stateDir: known.stateDir, chats });
  }
  return folders;
}
