import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { formatPatch } from "diff";
import type { Hunk } from "../../fusion/text/hunks.ts";
import { decodeText, legible } from "../../system/files/text-file.ts";
import { type Region, regionsBetween } from "../../system/line-diff.ts";

/** A file as git knows it. The bytes of a link are its target. */
export interface Version {
  mode: "100644" | "100755" | "120000";
  bytes: Buffer;
}

export interface FileEdit {
  path: string;
  before?: Version;
  after?: Version;
}

const CONTEXT = 3;
const NO_FILE = "/dev/null";
const BASE_85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BYTES_A_LINE = 52;

/** Each with its line break. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** For a file that is UTF-8, this is a patch for `git apply`. For another it can only be read. */
export function textPatch(edit: FileEdit): string {
  const [was, is] = [edit.before, edit.after].map((version) => linesOf(version ? shownText(version) : ""));
  return format(edit, hunksOf(was ?? [], is ?? []));
}

function shownText({ bytes }: Version): string {
  return isUtf8(bytes) ? bytes.toString() : legible(decodeText(bytes));
}

/** Both versions in full, in git's binary form, which holds only printable ASCII. */
export function encodedPatch(edit: FileEdit): string {
  const { before, after } = edit;
  return `${format(edit, [])}index ${blobId(before)}..${blobId(after)}\nGIT binary patch\n${literal(after)}${literal(before)}`;
}

function format({ path, before, after }: FileEdit, hunks: Hunk[]): string {
  // A tab ends a name that holds spaces.
  const header = path.includes(" ") ? " " : undefined;
  return formatPatch({
    isGit: true,
    oldFileName: before ? `a/${path}` : NO_FILE,
    newFileName: after ? `b/${path}` : NO_FILE,
    oldHeader: before && header,
    newHeader: after && header,
    isCreate: !before,
    isDelete: !after,
    ...(before?.mode !== after?.mode && { oldMode: before?.mode, newMode: after?.mode }),
    hunks,
  });
}

function hunksOf(was: string[], is: string[]): Hunk[] {
  const groups: Region[][] = [];
  for (const region of regionsBetween(was, is)) {
    const group = groups.at(-1);
    if (group && region.oldStart - (group.at(-1)?.oldEnd ?? 0) <= 2 * CONTEXT) group.push(region);
    else groups.push([region]);
  }
  return groups.map((regions) => {
    const [first, last] = [regions[0], regions.at(-1)] as [Region, Region];
    const [above, below] = [Math.min(CONTEXT, first.oldStart), Math.min(CONTEXT, was.length - last.oldEnd)];
    const lines = regions.flatMap(({ oldStart, oldEnd, newStart, newEnd }, index) => [
      ...signed(" ", was.slice(regions[index - 1]?.oldEnd ?? oldStart - above, oldStart)),
      ...signed("-", was.slice(oldStart, oldEnd)),
      ...signed("+", is.slice(newStart, newEnd)),
    ]);
    return {
      oldStart: first.oldStart - above + 1,
      oldLines: above + last.oldEnd - first.oldStart + below,
      newStart: first.newStart - above + 1,
      newLines: above + last.newEnd - first.newStart + below,
      lines: lines.concat(signed(" ", was.slice(last.oldEnd, last.oldEnd + below))),
    };
  });
}

function signed(sign: string, lines: string[]): string[] {
  return lines.flatMap((line) =>
    line.endsWith("\n") ? sign + line.slice(0, -1) : [sign + line, "\\ No newline at end of file"],
  );
}

function blobId(version: Version | undefined): string {
  if (!version) return "0".repeat(40);
  return createHash("sha1").update(`blob ${version.bytes.length}\0`).update(version.bytes).digest("hex");
}

function literal(version: Version | undefined): string {
  const bytes = version?.bytes ?? Buffer.alloc(0);
  const packed = deflateSync(bytes);
  let text = `literal ${bytes.length}\n`;
  for (let start = 0; start < packed.length; start += BYTES_A_LINE) {
    const part = packed.subarray(start, start + BYTES_A_LINE);
    const padded = Buffer.concat([part], Math.ceil(part.length / 4) * 4);
    // A letter gives the line's length: A is 1, and z is 52.
    text += BASE_85[9 + part.length];
    for (let at = 0; at < padded.length; at += 4)
      for (const power of [4, 3, 2, 1, 0]) text += BASE_85[Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85];
    text += "\n";
  }
  return `${text}\n`;
}
