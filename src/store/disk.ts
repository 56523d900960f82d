import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname } from "node:path";
import type { z } from "zod";
import { messageOf } from "../fusion/util/errors.ts";
import { renameWhenFreeSync } from "../system/files/busy.ts";

export const PRIVATE_FILE = 0o600;

const CAUSES: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the limit on file size is reached",
  EBUSY: "another program has the file open",
  EROFS: "the disk is read-only",
  EACCES: "the folder is read-only, or access is denied",
  EPERM: `${process.platform === "win32" ? "another program has the file open, " : ""}the folder is read-only, or access is denied`,
};

export function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException | undefined)?.code ?? "";
}

/** Why a file operation failed, as the end of a sentence. */
export function causeOf(error: unknown): string {
  return CAUSES[codeOf(error)] ?? messageOf(error);
}

export function isMissing(error: unknown): boolean {
  return codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR";
}

export function unlessMissing<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function ifMissing(error: unknown): undefined {
  if (isMissing(error)) return undefined;
  throw error;
}

export function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

export function namesIn(dir: string): string[] {
  return unlessMissing(() => readdirSync(dir)) ?? [];
}

/** The milliseconds since a file was last written. One that is missing is as old as can be. */
export function ageOf(file: string): number {
  return Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

/** Level by level, because a recursive `mkdir` reports a full or read-only disk as a missing folder. */
export function makePrivateDir(dir: string): void {
  if (existsSync(dir)) return;
  if (dirname(dir) !== dir) makePrivateDir(dirname(dir));
  try {
    mkdirSync(dir, 0o700);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

/** Ids become file names, so they must not be able to name anything else. */
export function isId(id: string): boolean {
  return /^[\w-]{1,128}$/.test(id);
}

export function checkedId(id: string): string {
  if (!isId(id)) throw new Error(`${JSON.stringify(id)} is not a valid id.`);
  return id;
}

/** Readers see the old content or the new, never a part. */
export function writePrivateFile(file: string, data: string | Buffer): void {
  makePrivateDir(dirname(file));
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    writeFileSync(draft, data, { mode: PRIVATE_FILE });
    renameWhenFreeSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** `undefined` for a file that is missing, damaged, or of another version. */
export function readRecord<Schema extends z.ZodType>(file: string, schema: Schema): z.output<Schema> | undefined {
  try {
    return schema.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}
