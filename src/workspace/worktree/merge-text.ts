import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateDir, PRIVATE_FILE } from "../../store/disk.ts";
import { runGit } from "../../system/files/git.ts";

const LABELS = ["your folder", "base", "the chat"];
/** `git merge-file` exits with the number of conflicts. */
const MOST_CONFLICTS = 127;

export function hasConflictMarkers(bytes: Buffer): boolean {
  return bytes.includes(`<<<<<<< ${LABELS[0]}`) || bytes.includes(`>>>>>>> ${LABELS[2]}`);
}

/** `undefined` for a text without line breaks. */
function lineEndingOf(text: string): "\n" | "\r\n" | "mixed" | undefined {
  const [hasBare, hasPaired] = [/(?<!\r)\n/.test(text), text.includes("\r\n")];
  if (hasBare) return hasPaired ? "mixed" : "\n";
  return hasPaired ? "\r\n" : undefined;
}

/**
 * Merges by lines, byte for byte, with markers where both sides changed the same ones. `undefined` if any is no text.
 * A side that changed all line endings has made one change, not one in every line.
 */
export async function mergeText(
  versions: [ours: Buffer, base: Buffer, theirs: Buffer],
  scratch: string,
): Promise<{ bytes: Buffer; clean: boolean } | undefined> {
  if (versions.some((bytes) => bytes.includes(0))) return undefined;
  const texts = versions.map((bytes) => bytes.toString("latin1"));
  const [ours, base, theirs] = texts.map(lineEndingOf);
  const ending = [ours, base, theirs].includes("mixed")
    ? undefined
    : base && theirs && theirs !== base
      ? theirs
      : (ours ?? theirs);
  makePrivateDir(scratch);
  try {
    const files = texts.map((text, index) => {
      const file = join(scratch, String(index));
      writeFileSync(file, ending ? text.replace(/\r?\n/g, ending) : text, { encoding: "latin1", mode: PRIVATE_FILE });
      return file;
    });
    const merging = runGit(scratch, ["merge-file", "--stdout", ...LABELS.flatMap((label) => ["-L", label]), ...files]);
    return await merging.then(
      (bytes) => ({ bytes, clean: true }),
      (error: Error) => {
        const { code, stdout } = error.cause as { code?: unknown; stdout: Buffer };
        if (typeof code !== "number" || code > MOST_CONFLICTS) throw error;
        return { bytes: stdout, clean: false };
      },
    );
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
