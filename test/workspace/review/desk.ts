import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../../../src/system/files/paths.ts";
import { Reviews, rewriteOnDisk } from "../../../src/workspace/review/reviews.ts";
import { tempDir } from "../../support/temp.ts";

/** One line for each word. */
export const lines = (words: string) => `${words.replaceAll(" ", "\n").replaceAll("_", "")}\n`;

export function edited(before: string, after: string) {
  const desk = new Desk(lines(before));
  desk.agent(lines(after));
  return desk;
}

export function rethrow(error) {
  throw error;
}

/** One file under review, with no editor and no agent. */
export class Desk {
  readonly stateDir = tempDir();
  path = join(realPath(this.stateDir), "file.txt");
  reviews = new Reviews(this.stateDir, rethrow);

  constructor(content?: string | Buffer) {
    if (content !== undefined) this.user(content);
  }

  get bytes() {
    return existsSync(this.path) ? readFileSync(this.path) : undefined;
  }

  get text() {
    return this.bytes?.toString();
  }

  get hunks() {
    return this.reviews.look(this.path)?.hunks ?? [];
  }

  /** Each hunk as `-removed +added`. */
  get offered() {
    const lines = this.reviews.look(this.path)?.page?.lines;
    return this.hunks.map(({ added, removed }) =>
      [...removed.map((line) => `-${line.trim()}`), ...added.map((at) => `+${lines[at].trim()}`)].join(" "),
    );
  }

  user(content: string | Buffer) {
    writeFileSync(this.path, content);
  }

  agent(content: string | Buffer, chat = "chat") {
    const before = this.bytes;
    this.user(content);
    return this.reviews.offer(this.path, before, this.bytes, { chat, turn: "turn", at: Date.now() });
  }

  keep(index: number) {
    const { ids } = this.hunks[index];
    this.reviews.keep(this.path, ids);
  }

  revert(...indexes: number[]) {
    const hunks = this.hunks.filter((_, at) => indexes.length === 0 || indexes.includes(at));
    rewriteOnDisk(this.reviews.revert(this.reviews.look(this.path), hunks));
    this.reviews.look(this.path);
  }

  undo() {
    const undone = this.reviews.undo();
    for (const rewrite of undone?.rewrites ?? []) rewriteOnDisk(rewrite);
    return undone;
  }

  async reload() {
    this.reviews = new Reviews(this.stateDir, rethrow);
    await this.reviews.load();
  }
}
