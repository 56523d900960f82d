import { statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { askGit, withoutFilters } from "./git.ts";
import { gitFolderOf, readGitFile, repositoryOf } from "./repository.ts";

/** About 10,000 files, whose status takes some hundredths of a second. Nobody waits for a larger repository's. */
const SMALL_INDEX_BYTES = 1_000_000;
const WAIT_MS = 1000;
/** How long a large repository's status counts as the present one. */
const FRESH_MS = 30_000;

export interface GitState {
  /** Absent when HEAD is detached. */
  branch?: string | undefined;
  /** As in `git status --short`, with paths from the folder. Absent if git did not say in time. */
  uncommitted?: { status: string; path: string }[] | undefined;
}

/** The branch and the uncommitted files of the repository that holds a folder. */
export class GitStatus {
  readonly #dir: string;
  #early: { startedAt: number; uncommitted?: GitState["uncommitted"] } | undefined;

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Gives a large repository a head start. Cheap to call on every keystroke. */
  prepare(): void {
    if (this.#early && Date.now() - this.#early.startedAt < FRESH_MS) return;
    const top = repositoryOf(this.#dir);
    if (!top || isSmall(top)) return;
    const early = { startedAt: Date.now() };
    this.#early = early;
    void uncommittedIn(top, this.#dir).then((uncommitted) => Object.assign(early, { uncommitted }));
  }

  /** `undefined` outside a repository. Never rejects. */
  async read(): Promise<GitState | undefined> {
    const top = repositoryOf(this.#dir);
    const head = top && readGitFile(join(gitFolderOf(top), "HEAD"));
    if (!top || !head) return undefined;
    const named = /^ref: refs\/heads\/(.+)/.exec(head)?.[1];
    // A repository that keeps its references in a table has this in place of the name.
    const branch = named === ".invalid" ? "(unknown)" : named;
    this.prepare();
    if (!isSmall(top)) return { branch, uncommitted: this.#early?.uncommitted };
    const late = delay(WAIT_MS, undefined, { ref: false });
    return { branch, uncommitted: await Promise.race([uncommittedIn(top, this.#dir), late]) };
  }
}

function isSmall(top: string): boolean {
  try {
    return statSync(join(gitFolderOf(top), "index")).size <= SMALL_INDEX_BYTES;
  } catch {
    return true;
  }
}

async function uncommittedIn(top: string, dir: string): Promise<GitState["uncommitted"]> {
  const filtersOff = await withoutFilters(top);
  if (!filtersOff) return undefined;
  const status = [
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--ignore-submodules=dirty",
    "--untracked-files=normal",
  ];
  const records = await askGit(top, [...filtersOff, ...status]);
  return records?.map((record) => ({
    status: record.slice(0, 2).trim(),
    path: (relative(dir, join(top, record.slice(3))).replaceAll(sep, "/") || ".") + (record.endsWith("/") ? "/" : ""),
  }));
}
