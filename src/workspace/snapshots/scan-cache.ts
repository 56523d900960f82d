import { readFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import { writePrivateFile } from "../../store/disk.ts";
import { parseJsonLines } from "../../store/lines.ts";
import type { Work } from "../../store/work.ts";
import type { PathState } from "./entry.ts";
import { type Seen, unseen } from "./scanner.ts";

// What the last scan saw, so that a new process need not read every file again. It may be out of date or missing:
// each row is checked against the disk. A checksum, then a line of rows for each folder, parents first.
type Row = [string, PathState["kind"], number, string, number, number, number, number, number, 0 | 1, string];

const CHECKSUM_BYTES = 4;

export function* saveScanCache(file: string, root: Seen): Work {
  const lines: Buffer[] = [];
  let checksum = 0;
  const queue = [[root]];
  for (const siblings of queue) {
    const line = Buffer.from(`${JSON.stringify(siblings.map(toRow))}\n`);
    lines.push(line);
    checksum = crc32(line, checksum);
    for (const { kind, children = [] } of siblings) if (kind === "folder") queue.push(children);
    yield;
  }
  const head = Buffer.alloc(CHECKSUM_BYTES);
  head.writeUInt32BE(checksum);
  writePrivateFile(file, Buffer.concat([head, ...lines]));
}

export function* loadScanCache(file: string): Work<Seen> {
  const top = unseen("");
  const parents = [top];
  let next = 0;
  for (const rows of (yield* parseJsonLines(readChecked(file))).values) {
    const parent = parents[next++] ?? unseen("");
    parent.children = (rows as Row[]).map(fromRow);
    for (const child of parent.children) if (child.kind === "folder") parents.push(child);
    yield;
  }
  return top.children?.[0] ?? top;
}

function readChecked(file: string): Buffer {
  try {
    const bytes = readFileSync(file);
    if (bytes.readUInt32BE() === crc32(bytes.subarray(CHECKSUM_BYTES))) return bytes.subarray(CHECKSUM_BYTES);
  } catch {
    // Without a cache, the files are read.
  }
  return Buffer.alloc(0);
}

function toRow({ name, kind, mode, id, type, size, mtime, ctime, inode, settled, rules }: Seen): Row {
  return [name, kind, mode, id, type, size, mtime, ctime, inode, settled ? 1 : 0, rules];
}

function fromRow([name, kind, mode, id, type, size, mtime, ctime, inode, settled, rules]: Row): Seen {
  return { name, kind, mode, id, type, size, mtime, ctime, inode, settled: settled === 1, rules, children: undefined };
}
