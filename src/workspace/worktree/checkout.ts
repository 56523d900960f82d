import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import { ageOf, makePrivateDir, namesIn, PRIVATE_FILE, readRecord, remove } from "../../store/disk.ts";
import { isRunning, newClaim } from "../../store/lock.ts";
import { askGit, gitOutput, runGit, withoutFilters } from "../../system/files/git.ts";
import { realPath } from "../../system/files/paths.ts";
import { gitFolderOf, readGitFile, sharedFolderOf } from "../../system/files/repository.ts";
import { changeTimeOf, statOrNothing } from "../on-disk.ts";

const UNFINISHED = ".unfinished";
/** For a mark whose process cannot be seen from here. */
const ABANDONED_MS = 60 * 60_000;
const markSchema = z.object({
  version: z.literal(1),
  claim: z.string(),
  gitEntry: z.string(),
  chat: z.string().optional(),
});

export function worktreesDir(globalDir: string): string {
  return realPath(resolve(globalDir, "worktrees"));
}

export function checkoutName(top: string, chatId: string): string {
  return `${basename(top)
    .replace(/[^\w-]|^-/g, "_")
    .slice(0, 24)}-${chatId}`;
}

/** Where the repository at `top` keeps its entry for the worktree of this name. */
export function gitEntryOf(top: string, name: string): string {
  return join(sharedFolderOf(gitFolderOf(top)), "worktrees", name);
}

/** Git needs a name for every commit, and the user may not have given it one. */
export async function commitTree(top: string, args: string[], message: string): Promise<string> {
  const isKnown = await runGit(top, ["var", "GIT_COMMITTER_IDENT"]).then(Boolean, () => false);
  const identity = isKnown ? [] : ["-c", "user.name=Fusion", "-c", "user.email=fusion@localhost"];
  return String(await runGit(top, [...identity, "commit-tree", ...args], { input: message })).trim();
}

/** A worktree's folder, and its entry in the repository. */
export class Checkout {
  readonly path: string;
  readonly gitEntry: string;

  constructor(path: string, gitEntry: string) {
    this.path = path;
    this.gitEntry = gitEntry;
  }

  /** Removes the worktrees whose making or removal was cut short. */
  static async removeAbandoned(dir: string): Promise<void> {
    for (const name of namesIn(dir).filter((each) => each.endsWith(UNFINISHED))) {
      const file = join(dir, name);
      const mark = readRecord(file, markSchema);
      if ((mark && isRunning(mark.claim)) ?? ageOf(file) < ABANDONED_MS) continue;
      if (mark?.chat) await remove(mark.chat);
      if (mark) await new Checkout(file.slice(0, -UNFINISHED.length), mark.gitEntry).erase();
      else await remove(file);
    }
  }

  get exists(): boolean {
    return statOrNothing(this.path)?.isDirectory() === true && !existsSync(this.path + UNFINISHED);
  }

  /** Until `finish`, a kill has the next process remove it, and with it the folder of the `chat` that it was meant for. */
  markUnfinished(chat?: string): void {
    makePrivateDir(dirname(this.path));
    const mark = { version: 1, claim: newClaim(), gitEntry: this.gitEntry, chat };
    writeFileSync(this.path + UNFINISHED, JSON.stringify(mark), { mode: PRIVATE_FILE });
  }

  finish(): void {
    rmSync(this.path + UNFINISHED, { force: true });
  }

  /**
   * Makes an empty worktree with the HEAD and the index of the one at `source`, and returns that commit. Nothing is
   * checked out, so no filter runs.
   */
  async add(source: string): Promise<string | undefined> {
    const add = (commit: string): Promise<Buffer> =>
      runGit(source, ["worktree", "add", "--quiet", "--no-checkout", "--detach", this.path, commit]);
    await add("HEAD").catch(async (error: unknown) => {
      if (await askGit(source, ["rev-parse", "--verify", "HEAD"])) throw error;
      const empty = String(await runGit(source, ["mktree"])).trim();
      await add(await commitTree(source, [empty], "Start"));
    });
    const from = gitFolderOf(source);
    for (const name of namesIn(from).filter((each) => each === "index" || each.startsWith("sharedindex.")))
      copyFileSync(join(from, name), join(this.gitEntry, name));
    return /^[\da-f]+/.exec(readGitFile(join(this.gitEntry, "HEAD")))?.[0];
  }

  /** Git has lost it: the repository was cloned anew, or `git worktree prune` ran where it could not be seen. */
  get isForgotten(): boolean {
    return this.exists && !existsSync(join(this.gitEntry, "index"));
  }

  /** Gives it an entry in the repository at `top` again, on the commit `start` if that is still there. */
  async register(top: string, start: string | undefined): Promise<void> {
    const commitOf = (name: string): Promise<string | undefined> =>
      gitOutput(top, ["rev-parse", "--verify", "--quiet", `${name}^{commit}`]);
    const head = (start && (await commitOf(start))) || (await commitOf("HEAD"));
    if (!head) return;
    mkdirSync(this.gitEntry, { recursive: true });
    writeFileSync(join(this.gitEntry, "commondir"), "../..\n");
    if (!readGitFile(join(this.gitEntry, "HEAD"))) writeFileSync(join(this.gitEntry, "HEAD"), head);
    this.relink();
    await runGit(this.path, ["read-tree", "HEAD"]);
  }

  /**
   * Tells the index the copies' times. A sandboxed git cannot, and would read every file at each `git status`.
   * It works on a draft, so that it holds no lock that an agent's git could meet.
   */
  async refreshIndex(signal: AbortSignal): Promise<void> {
    const [index, draft] = [join(this.gitEntry, "index"), join(this.gitEntry, "index.draft")];
    const [changedAt, unfiltered] = [changeTimeOf(index), await withoutFilters(this.path)];
    if (!changedAt || !unfiltered) return;
    copyFileSync(index, draft);
    const refresh = ["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"];
    await runGit(this.path, [...unfiltered, ...refresh], { index: draft, signal });
    if (changeTimeOf(index) === changedAt && !existsSync(`${index}.lock`)) renameSync(draft, index);
  }

  /** The two name each other by absolute paths, which a move of either breaks. */
  relink(): void {
    if (!this.exists || !existsSync(this.gitEntry)) return;
    const link = join(this.path, ".git");
    rmSync(link, { force: true });
    writeFileSync(link, `gitdir: ${this.gitEntry}\n`);
    writeFileSync(join(this.gitEntry, "gitdir"), `${link}\n`);
  }

  /** Call `markUnfinished` first. A link or junction is removed, and never followed. */
  async erase(): Promise<void> {
    await remove(this.path).catch(() => {
      makeWritable(this.path);
      return remove(this.path);
    });
    if (basename(this.gitEntry) === basename(this.path)) {
      await remove(this.gitEntry);
      removeIfEmpty(dirname(this.gitEntry));
    }
    this.finish();
  }
}

/** Some tools, such as Go, make the folders of their caches read-only. */
function makeWritable(dir: string): void {
  if (!statOrNothing(dir)?.isDirectory()) return;
  chmodSync(dir, 0o700);
  for (const child of readdirSync(dir, { withFileTypes: true }))
    if (child.isDirectory()) makeWritable(join(dir, child.name));
}

export function removeIfEmpty(dir: string): void {
  try {
    rmdirSync(dir);
  } catch {
    // Something else is in it.
  }
}
