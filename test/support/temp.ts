import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, sep } from "node:path";

export type FileTable = Record<string, string | Uint8Array>;

let root: string | undefined;

/** The children of a killed process may write once more as they end, and `rmSync`'s own retries do not look again. */
function remove(dir: string, tries = 20): void {
  try {
    rmSync(dir, { recursive: true, force: true, maxRetries: 2 });
  } catch (error) {
    if (tries === 1) throw error;
    remove(dir, tries - 1);
  }
}

/** A new folder, with links resolved, holding `files`. It goes when this process exits, unless FUSION_KEEP_TEMP is set. */
export function tempDir(files: FileTable = {}): string {
  if (!root) {
    const made = realpathSync.native(mkdtempSync(join(tmpdir(), "fusion-test-")));
    process.on("exit", () => {
      if (process.env.FUSION_KEEP_TEMP) console.error(`Kept ${made}`);
      // Wine cannot remove a folder while a file in it is open. Its whole drive goes after the run.
      else if (!process.env.FUSION_WINE) remove(made);
    });
    root = made;
  }
  const dir = mkdtempSync(join(root, "t"));
  writeFiles(dir, files);
  return dir;
}

/** Keys are paths under `dir`; missing folders are made. */
export function writeFiles(dir: string, files: FileTable): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
}

/** Every regular file under `dir` as text, keyed by its path with `/` separators. */
export function readFiles(dir: string): Record<string, string> {
  const paths = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
  return Object.fromEntries(
    paths.map((path) => [relative(dir, path).replaceAll(sep, "/"), readFileSync(path, "utf8")]),
  );
}
