import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { causeOf, namesIn, readRecord, writePrivateFile } from "../../store/disk.ts";
import { digest } from "../../system/digest.ts";

const recordSchema = z.object({ version: z.literal(1), rule: z.string() });

/** One rule serves for commands in the sandbox and for fetching pages. */
export function hostRule(host: string): string {
  return `Reach ${host} from the sandbox`;
}

/**
 * The rules that the user has agreed to in one workspace. Each stored one has a file, so that two windows never write
 * over each other. Those for one chat are only in memory.
 */
export class PermissionRules {
  readonly #dir: string;
  readonly #ofChats = new Map<string, Set<string>>();

  /** The root is part of the place, since the CLI can be given one storage folder for several workspaces. */
  constructor(stateDir: string, root: string) {
    this.#dir = join(stateDir, "permissions", digest(root));
  }

  has(rule: string, chat = ""): boolean {
    return this.#ofChats.get(chat)?.has(rule) || readRecord(this.#file(rule), recordSchema)?.rule === rule;
  }

  all(): string[] {
    const files = namesIn(this.#dir).filter((name) => name.endsWith(".json"));
    return files.flatMap((name) => readRecord(join(this.#dir, name), recordSchema)?.rule ?? []).sort();
  }

  add(rule: string): void {
    try {
      writePrivateFile(this.#file(rule), JSON.stringify({ version: 1, rule }));
    } catch (error) {
      throw new Error(`The rule cannot be saved in ${this.#dir}: ${causeOf(error)}.`, { cause: error });
    }
  }

  addForChat(rule: string, chat: string): void {
    this.#ofChats.set(chat, new Set(this.#ofChats.get(chat)).add(rule));
  }

  ofChats(): { chat: string; rule: string }[] {
    return [...this.#ofChats].flatMap(([chat, rules]) => [...rules].sort().map((rule) => ({ chat, rule })));
  }

  async remove(rule: string, chat?: string): Promise<void> {
    if (chat) this.#ofChats.get(chat)?.delete(rule);
    else await rm(this.#file(rule), { force: true });
  }

  #file(rule: string): string {
    return join(this.#dir, `${digest(rule)}.json`);
  }
}
