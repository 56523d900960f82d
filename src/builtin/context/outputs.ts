import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../system/digest.ts";

const SCHEME = "fusion://";
const PATHS = /fusion:\/\/[0-9a-f]{10}\.log/g;
const MEMORY_LIMIT = 32_000_000;

/**
 * Text that was left out of the context, under a path that `read` and `grep` take. The path names no folder, so it
 * stays the same in a fork, after a move, and in a session that keeps nothing on disk.
 */
export class Outputs {
  private readonly folder: string | undefined;
  private readonly inMemory = new Map<string, string>();

  constructor(contextDir: string | undefined) {
    this.folder = contextDir && join(contextDir, "output");
  }

  static holds(path: string): boolean {
    return path.startsWith(SCHEME);
  }

  save(text: string): string {
    const name = `${digest(text).slice(0, 10)}.log`;
    if (this.folder) {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.folder, name), text, { mode: 0o600 });
    } else {
      this.inMemory.set(name, text);
      let size = 0;
      for (const [key, kept] of [...this.inMemory].reverse()) {
        size += kept.length;
        if (size > MEMORY_LIMIT) this.inMemory.delete(key);
      }
    }
    return SCHEME + name;
  }

  read(path: string): string {
    const text = this.find(path);
    if (text === undefined) throw new Error(`There is no saved output at ${path}.`);
    return text;
  }

  private find(path: string): string | undefined {
    if (path.match(PATHS)?.[0] !== path) return undefined;
    const name = path.slice(SCHEME.length);
    const file = this.folder && join(this.folder, name);
    return file && existsSync(file) ? readFileSync(file, "utf8") : this.inMemory.get(name);
  }

  /** Copies the outputs that `history` mentions, and those that they mention in turn. */
  copyFrom(original: Outputs, history: string): void {
    const paths = new Set(history.match(PATHS));
    for (const path of paths) {
      const text = original.find(path);
      if (text === undefined) continue;
      this.save(text);
      for (const [inner] of text.matchAll(PATHS)) paths.add(inner);
    }
  }
}
