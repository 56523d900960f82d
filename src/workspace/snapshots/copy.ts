import { chmodSync, constants, copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { sep } from "node:path";
import type { Work } from "../../store/work.ts";
import { childName } from "../../system/files/names.ts";
import { capture } from "./content.ts";
import type { CopyWriter } from "./copy-writer.ts";
import type { Put } from "./objects.ts";
import { isSettled, type Scan, type Seen } from "./scanner.ts";

/** Copies a surveyed tree and stores it in one reading of each file. Once the writer has finished, the survey describes the copy. */
export class TreeCopy {
  /** The names of what the ignore rules kept out. */
  readonly ignored: string[] = [];
  readonly #scan: Scan;
  readonly #put: Put;
  readonly #writer: CopyWriter;
  readonly #fileBytes: number;

  constructor(scan: Scan, put: Put, writer: CopyWriter, fileBytes: number) {
    this.#scan = scan;
    this.#put = put;
    this.#writer = writer;
    this.#fileBytes = fileBytes;
  }

  /** `to` exists. */
  *folder(folder: Seen, from: string, to: string, name = ""): Work {
    const copied: Seen[] = [];
    for (const child of folder.children ?? []) {
      const [source, target] = [from + sep + child.name, to + sep + child.name];
      if (child.kind === "ignored") this.ignored.push(childName(name, child.name));
      if (child.kind === "folder") {
        mkdirSync(target, child.mode | 0o700);
        yield* this.folder(child, source, target, childName(name, child.name));
        copied.push(child);
      } else if (yield* this.#file(child, source, target)) copied.push(child);
      yield;
    }
    folder.children = copied;
  }

  /** False for what is left out: the ignored, the unreadable, pipes, and whatever has gone meanwhile. */
  *#file(seen: Seen, source: string, target: string): Work<boolean> {
    if (seen.kind === "large") {
      copyFileSync(source, target, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
      chmodSync(target, seen.type & 0o7777);
    } else {
      if (seen.kind !== "file" && seen.kind !== "link") return false;
      const content = yield* capture(source, seen.kind, this.#fileBytes);
      if (typeof content === "string") return false;
      if (seen.kind === "file") {
        seen.id = yield* this.#put(content);
        const file = { path: target, bytes: content.bytes, mode: seen.mode, mtime: seen.mtime };
        this.#writer.write(file, ({ mode, size, mtimeMs: mtime, ctimeMs: ctime, ino: inode }) => {
          // It has the original's time of modification, which any write replaces, however soon it comes.
          const settled = isSettled({ mtime, ctime: mtime }, Date.now());
          Object.assign(seen, { type: mode, mode: mode & 0o7777, size, mtime, ctime, inode, settled });
        });
        this.#scan.effort++;
        return true;
      }
      symlinkSync(content.bytes, target);
    }
    yield* this.#scan.single(seen, target, this.#put);
    return true;
  }
}
