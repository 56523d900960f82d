import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import { codeOf, isMissing } from "../../store/disk.ts";
import type { Work } from "../../store/work.ts";
import { digest } from "../../system/digest.ts";
import type { PathState } from "./entry.ts";
import { MB } from "./limits.ts";

export interface Content {
  id: string;
  bytes: Buffer;
}

/** A file that has just become a link or a pipe must be neither followed nor waited for. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
const OUT_OF_RESOURCES = new Set(["EMFILE", "ENFILE", "ENOMEM"]);

export function contentOf(bytes: Buffer): Content {
  return { id: digest(bytes), bytes };
}

/** Reads and hashes up to `length` bytes, a megabyte at a time. */
export function* readContent(fd: number, offset: number, length: number): Work<Content> {
  const bytes = Buffer.allocUnsafe(length);
  const hash = length > MB ? createHash("sha256") : undefined;
  let filled = 0;
  while (filled < length) {
    const count = readSync(fd, bytes, filled, Math.min(MB, length - filled), offset + filled);
    if (count === 0) break;
    hash?.update(bytes.subarray(filled, filled + count));
    filled += count;
    if (hash) yield;
  }
  const read = bytes.subarray(0, filled);
  return hash ? { id: hash.digest("hex").slice(0, 40), bytes: read } : contentOf(read);
}

export function kindOf(stats: Stats, fileBytes: number): PathState["kind"] {
  const type = stats.mode & constants.S_IFMT;
  if (type === constants.S_IFREG) return stats.size > fileBytes ? "large" : "file";
  if (type === constants.S_IFDIR) return "folder";
  return type === constants.S_IFLNK ? "link" : "special";
}

/** The bytes of a file or the target of a link, or else why there are none. */
export function* capture(
  path: string,
  kind: "file" | "link",
  fileBytes: number,
): Work<Content | "absent" | "unreadable"> {
  let fd: number | undefined;
  try {
    if (kind === "link") return contentOf(readlinkSync(path, "buffer"));
    fd = openSync(path, READ_FLAGS);
    const stats = fstatSync(fd);
    return kindOf(stats, fileBytes) === "file" ? yield* readContent(fd, 0, stats.size) : "unreadable";
  } catch (error) {
    return kindAfter(error, path);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** What a path counts as when reading it failed. Errors that say nothing about the path are thrown on. */
export function kindAfter(error: unknown, path: string): "absent" | "unreadable" {
  if (!(error as NodeJS.ErrnoException).syscall || OUT_OF_RESOURCES.has(codeOf(error))) throw error;
  // A name that is not valid UTF-8 is listed, but cannot be opened again.
  return isMissing(error) && !path.includes("\uFFFD") ? "absent" : "unreadable";
}
