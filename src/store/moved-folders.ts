import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { digest } from "../system/digest.ts";
import { makePrivateDir, namesIn, readRecord, writePrivateFile } from "./disk.ts";
import { type ChatFolder, chatsDir } from "./layout.ts";
import { type ChatSummary, listChats } from "./summary.ts";

const entrySchema = z.object({ version: z.literal(1), root: z.string(), stateDir: z.string() });

/** A workspace folder that is no longer where it was, with the chats that it left behind. */
export interface MovedFolder {
  root: string;
  stateDir: string;
  chats: ChatSummary[];
}

function indexDir(globalDir: string): string {
  return join(globalDir, "index");
}

/** One file for each workspace, so that windows never write over each other. */
export function registerFolder(globalDir: string, root: string, stateDir: string): void {
  const file = join(indexDir(globalDir), `${digest(stateDir)}.json`);
  try {
    if (readRecord(file, entrySchema)?.root !== root)
      writePrivateFile(file, JSON.stringify({ version: 1, root, stateDir }));
  } catch {
    // The index only helps to find chats after a move. Saving them must not depend on it.
  }
}

export async function findMovedFolders(globalDir: string, ownStateDir: string): Promise<MovedFolder[]> {
  const folders: MovedFolder[] = [];
  for (const name of namesIn(indexDir(globalDir))) {
    const entry = name.endsWith(".json") ? readRecord(join(indexDir(globalDir), name), entrySchema) : undefined;
    if (!entry || entry.stateDir === ownStateDir || existsSync(entry.root)) continue;
    const chats = await listChats(entry.stateDir);
    if (chats.length > 0) folders.push({ root: entry.root, stateDir: entry.stateDir, chats });
  }
  return folders;
}

/** The copy appears whole or not at all. */
export async function copyChat(from: ChatFolder, to: ChatFolder): Promise<void> {
  makePrivateDir(chatsDir(to.stateDir));
  const draft = `${to.dir}.${randomUUID()}.tmp`;
  try {
    await cp(from.dir, draft, { recursive: true, preserveTimestamps: true, filter: (path) => path !== from.lock });
    await rename(draft, to.dir);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
