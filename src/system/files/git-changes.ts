import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { askGit, gitOutput, withoutFilters } from "./git.ts";
import { within } from "./paths.ts";
import { repositoryOf } from "./repository.ts";
import type { SecretFiles } from "./secret-files.ts";
import { decodeText, isBinary, legible, linesOf } from "./text-file.ts";

const MOST_FILES = 200;
const LARGEST_FILE = 1_000_000;
/** Windows takes a command line of 32,000 characters. */
const LONGEST_PATHS = 24_000;
const STATUS = ["status", "--porcelain", "-z", "--renames", "--ignore-submodules=dirty", "--untracked-files=all"];
const DIFF = [
  // Even without optional locks, `git diff` would write the index, which runs a hook.
  ...["-c", "diff.autoRefreshIndex=false"],
  ...["-c", `core.bigFileThreshold=${LARGEST_FILE}`, "-c", "core.quotePath=false", "diff", "--find-renames"],
  ...["--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty", "--submodule=short"],
  ...["--src-prefix=a/", "--dst-prefix=b/"],
];

/** A folder's uncommitted changes. Each part holds one text for each file. */
export interface Uncommitted {
  /** As `git status --short`, with what is left out and why. */
  status: string[];
  staged: string[];
  unstaged: string[];
  untracked: string[];
}

interface Change {
  code: string;
  /** From the repository's top. A renamed file has its old path first. */
  paths: string[];
}

function changesIn(records: string[]): Change[] {
  const changes: Change[] = [];
  for (let at = 0; at < records.length; at++) {
    const [code, path] = [records[at]?.slice(0, 2) ?? "", records[at]?.slice(3) ?? ""];
    changes.push({ code, paths: /[RC]/.test(code) ? [records[++at] ?? "", path] : [path] });
  }
  return changes;
}

/** A link is not followed, since it may lead anywhere. */
function asNewFile(path: string, name: string): string {
  try {
    const stats = lstatSync(path);
    const file = stats.isFile() && stats.size <= LARGEST_FILE && decodeText(readFileSync(path));
    if (!file || isBinary(file)) return `+++ b/${name} (not shown: ${file ? "binary" : "not a small, regular file"})\n`;
    return `+++ b/${name}\n${linesOf(legible(file))
      .map((line) => `+${line.trimEnd()}\n`)
      .join("")}`;
  } catch {
    return `+++ b/${name} (not shown: it cannot be read)\n`;
  }
}

/** Only what lies in `dir`, with paths from there. Where there is nothing to show, it is a sentence that says why. */
export async function uncommittedChanges(dir: string, secrets: SecretFiles): Promise<Uncommitted | string> {
  const top = repositoryOf(dir);
  if (!top) return "This folder is not in a git repository.";
  const below = within(top, dir) ?? "";
  const failed = "Git could not tell what has changed: it is not installed, took too long, or refuses this repository.";
  const filtersOff = await withoutFilters(top);
  const options = [...(filtersOff ?? []), "--literal-pathspecs"];
  const records = filtersOff && (await askGit(top, [...options, ...STATUS, "--", below || "."]));
  if (!records) return failed;
  if (records.length === 0) return "There are no uncommitted changes.";

  const all = changesIn(records);
  let room = LONGEST_PATHS;
  const listed = all.slice(0, MOST_FILES).filter(({ paths }) => {
    room -= paths.join().length + 3;
    return room > 0;
  });
  const open = listed.filter(({ paths }) => !paths.some((path) => secrets.holds(join(top, path))));
  const tracked = open.flatMap(({ code, paths }) => (code === "??" ? [] : paths));
  const relative = below ? [`--relative=${below}/`] : [];
  const diff = async (...more: string[]): Promise<string[] | undefined> => {
    const text =
      tracked.length === 0 ? "" : await gitOutput(top, [...options, ...DIFF, ...relative, ...more, "--", ...tracked]);
    return text?.split(/(?<=\n)(?=diff --)/).filter(Boolean);
  };
  const [staged, unstaged] = await Promise.all([diff("--cached"), diff()]);
  if (!staged || !unstaged) return failed;

  const nameOf = (path: string): string => path.slice(below ? below.length + 1 : 0);
  const status = listed.map((change) => {
    const why = open.includes(change) ? "" : " (held back: may hold secrets)";
    return `${change.code} ${change.paths.map(nameOf).join(" -> ")}${why}`;
  });
  if (listed.length < all.length) status.push(`and ${all.length - listed.length} more`);
  const untracked = open.flatMap(({ code, paths: [path = ""] }) =>
    code === "??" ? asNewFile(join(top, path), nameOf(path)) : [],
  );
  return { status, staged, unstaged, untracked };
}
