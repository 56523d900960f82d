import { randomUUID } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateDir, PRIVATE_FILE } from "../../store/disk.ts";
import type { Work } from "../../store/work.ts";
import { renameWhenFreeSync } from "../../system/files/busy.ts";
import type { Content } from "./content.ts";
import { MB } from "./limits.ts";

// A pack is the objects' bytes, then an id and a length for each, then their count and the magic word.
const MAGIC = "FUSPACK1";
const ID_BYTES = 20;
const ROW_BYTES = ID_BYTES + 4;
const FOOTER_BYTES = 4 + MAGIC.length;

export const LIVE = ".pack";
export const RETIRED = ".retired";
export const DRAFT = ".tmp";

export interface Pack {
  name: string;
  bytes: number;
  objects: Stored[];
}

export interface Stored {
  id: string;
  pack: Pack;
  offset: number;
  length: number;
}

function addObject(pack: Pack, id: string, length: number): void {
  pack.objects.push({ id, pack, offset: pack.bytes, length });
  pack.bytes += length;
}

/** A damaged pack holds nothing, so what was in it gets stored again. */
export function loadPack(dir: string, name: string): Pack {
  const fd = openSync(join(dir, name), "r");
  try {
    const empty: Pack = { name, bytes: 0, objects: [] };
    const end = fstatSync(fd).size - FOOTER_BYTES;
    const footer = Buffer.alloc(FOOTER_BYTES);
    if (end >= 0) readSync(fd, footer, 0, FOOTER_BYTES, end);
    const start = end - footer.readUInt32BE() * ROW_BYTES;
    if (footer.toString("latin1", 4) !== MAGIC || start < 0) return empty;
    const rows = Buffer.alloc(end - start);
    readSync(fd, rows, 0, rows.length, start);
    const pack: Pack = { ...empty, objects: [] };
    for (let at = 0; at < rows.length; at += ROW_BYTES)
      addObject(pack, rows.toString("hex", at, at + ID_BYTES), rows.readUInt32BE(at + ID_BYTES));
    return pack.bytes === start ? pack : empty;
  } finally {
    closeSync(fd);
  }
}

/** A pack being written. Nobody sees it before `seal`, and it never changes after. */
export class PackDraft {
  readonly #pack: Pack = { name: randomUUID() + LIVE, bytes: 0, objects: [] };
  readonly #ids = new Set<string>();
  readonly #file: string;
  #fd?: number;
  #buffered: Buffer[] = [];
  #written = 0;

  constructor(dir: string) {
    this.#file = join(dir, this.#pack.name);
    makePrivateDir(dir);
  }

  /** Small enough to index or rewrite without a noticeable pause. */
  get isFull(): boolean {
    return this.#pack.bytes >= 64 * MB || this.#ids.size >= 10_000;
  }

  *add({ id, bytes }: Content): Work {
    if (this.#ids.has(id)) return;
    this.#ids.add(id);
    addObject(this.#pack, id, bytes.length);
    this.#buffered.push(bytes);
    if (bytes.length < MB && this.#pack.bytes - this.#written < MB) return;
    const large = bytes.length >= MB ? this.#buffered.pop() : undefined;
    this.#flush();
    for (let at = 0; large && at < large.length; at += MB) {
      this.#write(large.subarray(at, at + MB));
      yield;
    }
  }

  seal(): Pack {
    const { objects } = this.#pack;
    const tail = Buffer.alloc(objects.length * ROW_BYTES + FOOTER_BYTES);
    let at = 0;
    for (const { id, length } of objects) at = tail.writeUInt32BE(length, at + tail.write(id, at, "hex"));
    tail.write(MAGIC, tail.writeUInt32BE(objects.length, at), "latin1");
    this.#buffered.push(tail);
    this.#flush();
    this.#close();
    renameWhenFreeSync(this.#file + DRAFT, this.#file);
    return this.#pack;
  }

  discard(): void {
    if (this.#fd === undefined) return;
    this.#close();
    rmSync(this.#file + DRAFT, { force: true });
  }

  #flush(): void {
    this.#write(Buffer.concat(this.#buffered));
    this.#buffered = [];
  }

  #write(bytes: Buffer): void {
    this.#fd ??= openSync(this.#file + DRAFT, "wx", PRIVATE_FILE);
    writeFileSync(this.#fd, bytes);
    this.#written += bytes.length;
  }

  #close(): void {
    const fd = this.#fd;
    this.#fd = undefined;
    if (fd !== undefined) closeSync(fd);
  }
}
