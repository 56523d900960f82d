import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { messageOf } from "../../fusion/util/errors.ts";
import { bringOverFolder } from "../../host/bring-over.ts";
import type { Host } from "../../host/contract.ts";
import { ifMissing, makePrivateDir, namesIn, readRecord, writePrivateFile } from "../../store/disk.ts";
import { type ChatSummary, chatFolders, listChats } from "../../store/summary.ts";
import { renameWhenFree } from "../../system/files/busy.ts";
import { strayStorage, type WindowPlace } from "./home.ts";

const textSchema = z.object({ version: z.literal(1), value: z.string() });
const itemsSchema = z.object({ version: z.literal(1), value: z.array(z.unknown()) });

/** Moves into a folder's home what other storage holds of it. Never rejects; returns the chats that could not come yet. */
export async function gatherStranded(host: Host, place: WindowPlace): Promise<ChatSummary[]> {
  const { stateDir: home, log } = host.options;
  const left: ChatSummary[] = [];
  const giveUp = (error: unknown): [] => {
    log.info(`Some of this folder's history was not brought in: ${messageOf(error)}`);
    return [];
  };
  for (const stateDir of await strayStorage(place, home).catch(giveUp)) {
    let problem = `It is in ${stateDir}, and comes here once no other window has it open.`;
    try {
      await moveRules(stateDir, home);
      await moveDraft(stateDir, home);
      if (chatFolders(stateDir).length > 0) await bringOverFolder(host, { stateDir });
    } catch (error) {
      giveUp(error);
      problem = `It is still in ${stateDir}. ${messageOf(error)}`;
    }
    left.push(...(await listChats(stateDir).catch(giveUp)).map((chat) => ({ problem, ...chat })));
  }
  return left;
}

/** Moved and not copied, so that a rule which the user then removes does not come back. */
async function moveRules(from: string, to: string): Promise<void> {
  for (const root of namesIn(join(from, "permissions"))) {
    const dir = join("permissions", root);
    for (const name of namesIn(join(from, dir)).filter((name) => name.endsWith(".json"))) {
      makePrivateDir(join(to, dir));
      await renameWhenFree(join(from, dir, name), join(to, dir, name)).catch(ifMissing);
    }
  }
}

/** Adds the unsent message to the one at home. Doing so twice, as after a kill, adds it once. */
async function moveDraft(from: string, to: string): Promise<void> {
  const merge = async <Value>(
    name: string,
    schema: z.ZodType<{ value: Value }>,
    combine: (kept: Value, added: Value) => Value,
  ): Promise<void> => {
    const [kept, added] = [to, from].map((dir) => readRecord(join(dir, name), schema));
    if (!added) return;
    const value = kept ? combine(kept.value, added.value) : added.value;
    writePrivateFile(join(to, name), JSON.stringify({ version: 1, value }));
    await rm(join(from, name), { force: true });
  };
  await merge("draft-text.json", textSchema, (kept, added) => (kept.includes(added) ? kept : `${kept}\n\n${added}`));
  await merge("draft-items.json", itemsSchema, (kept, added) => [
    ...new Map([...kept, ...added].map((item) => [JSON.stringify(item), item])).values(),
  ]);
}
