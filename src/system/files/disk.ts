import { closeSync, ftruncateSync, mkdirSync, openSync, readFileSync, rmSync, statSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { whenFree } from "./busy.ts";
import { realPath } from "./paths.ts";
import { whyNotOrdinary } from "./windows-names.ts";

const LARGEST_FILE = 64 * 2 ** 20;

/** `undefined` if there is no such file. Refuses devices and pipes, whose reads may never end. */
export function readBytes(path: string): Buffer | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`);
  if (stats.size > LARGEST_FILE) throw new Error(`${path} is larger than 64 MB. Use a command on a part of it.`);
  return whenFree(() => readFileSync(path));
}

function overwrite(file: number, bytes: Buffer): void {
  for (let at = 0; at < bytes.length; ) at += writeSync(file, bytes, at, bytes.length - at, at);
  ftruncateSync(file, bytes.length);
}

/** Writes in place, which keeps the file's mode, owner and links. If that fails, as on a full disk, nothing changes. */
export function writeBytes(path: string, bytes: Buffer, old: Buffer | undefined): void {
  const flaw = old ? undefined : whyNotOrdinary(path);
  if (flaw) throw new Error(`${flaw} Choose another name.`);
  if (!old) mkdirSync(dirname(path), { recursive: true });
  let isRetry = false;
  // The old content is not cut off first, so putting it back needs no free space.
  const file = whenFree(() => {
    // Whoever held the file may have been saving it.
    if (old && isRetry && !old.equals(readFileSync(path))) throw new Error(`${path} has just changed. Read it again.`);
    isRetry = true;
    return openSync(path, old ? "r+" : "w");
  });
  try {
    overwrite(file, bytes);
  } catch (error) {
    if (old) overwrite(file, old);
    else rmSync(realPath(path));
    throw error;
  } finally {
    closeSync(file);
  }
}
