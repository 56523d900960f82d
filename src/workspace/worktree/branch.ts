import { copyFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { oneLine } from "../../fusion/text/strings.ts";
import { askGit, runGit } from "../../system/files/git.ts";
import { DEFAULT_RULES } from "../../system/files/ignore-rules.ts";
import { SecretFiles } from "../../system/files/secret-files.ts";
import { type Checkout, commitTree } from "./checkout.ts";

const NAME_LENGTH = 40;

function exists(top: string, branch: string): Promise<boolean> {
  return askGit(top, ["show-ref", "--verify", "--quiet", `refs/heads/${branch}`]).then(Boolean);
}

/** A name from the chat's title that no branch has. */
export async function freeBranchName(top: string, title: string): Promise<string> {
  const words = [...title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")].slice(0, NAME_LENGTH).join("");
  const name = `fusion/${words.replace(/^-|-$/g, "") || "work"}`;
  for (let number = 1; ; number++) {
    const candidate = number > 1 ? `${name}-${number}` : name;
    if (!(await exists(top, candidate))) return candidate;
  }
}

export async function isOnBranch(top: string, commit: string): Promise<boolean> {
  const refs = ["for-each-ref", "--count=1", "--format=%00", "--contains", commit, "refs/heads", "refs/remotes"];
  return Boolean((await askGit(top, refs))?.length);
}

/** The commits up to the worktree's HEAD that were made since `start` and that only it holds, each as id and subject. */
export async function strayCommits({ path }: Checkout, start: string | undefined): Promise<string[]> {
  const kept = ["--branches", "--tags", "--remotes", ...(start ? [start] : [])];
  const log = ["log", "-z", "--no-show-signature", "--ignore-missing", "--format=%h %s"];
  return (await askGit(path, [...log, "HEAD", "--not", ...kept, "--"])) ?? [];
}

export interface BranchJob {
  name: string;
  message: string;
  /** The chat's work. */
  changed: string[];
  /** The top of the user's repository. */
  folder: string;
  /** The way from there to the user's folder. */
  prefix: string;
  /** The repositories within the user's own. Git cannot tell them in the worktree, which lacks their `.git`. */
  copied: string[];
}

/**
 * Commits the worktree's files on top of its HEAD, as a new branch. No hook runs. `leftOut` has the secret files that
 * git does not track yet, and the changed files that git is told to pass over.
 */
export async function makeBranch(
  { path, gitEntry }: Checkout,
  { name, message, changed, folder, prefix, copied }: BranchJob,
): Promise<{ commit: string; leftOut: string[] }> {
  const isValid = !/^(-|HEAD$)/.test(name) && (await askGit(path, ["check-ref-format", `refs/heads/${name}`]));
  if (!isValid) throw new Error(`Git does not allow "${oneLine(name, 100)}" as the name of a branch.`);
  if (await exists(path, name)) throw new Error(`There is a branch ${name} already. Choose another name.`);
  const index = join(gitEntry, "index.branch");
  const git = async (args: string[], input?: string): Promise<string> =>
    String(await runGit(path, args, { index, input }));
  const records = async (args: string[]): Promise<string[]> =>
    (await git(["ls-files", "-z", ...args])).split("\0").slice(0, -1);
  try {
    if (existsSync(join(gitEntry, "index"))) copyFileSync(join(gitEntry, "index"), index);
    const others = await records([
      "--others",
      "--exclude-standard",
      ...DEFAULT_RULES.map((rule) => `--exclude=${rule}`),
    ]);
    const submodules = (await records(["--stage"])).flatMap((entry) => /^160000.*?\t(.*)/s.exec(entry)?.[1] ?? []);
    const nested = [
      ...[...submodules, ...copied].map((dir) => `${dir}/`),
      ...others.filter((other) => other.endsWith("/")),
    ];
    const inner = nested.find((dir) => changed.some((file) => file.startsWith(dir)));
    if (inner)
      throw new Error(`A branch cannot hold the changes in ${inner}, a repository of its own. Apply them instead.`);
    await git(["add", "--update"]);
    const untracked = others.filter((other) => !nested.some((dir) => other.startsWith(dir)));
    const sides = [path, folder].map((top) => ({ top, secrets: new SecretFiles([top, join(top, prefix)]) }));
    const isSecret = (file: string): boolean => sides.some(({ top, secrets }) => secrets.has(join(top, file)));
    const added = untracked.filter((file) => !isSecret(file));
    await git(["update-index", "--add", "--replace", "-z", "--stdin"], added.map((file) => `${file}\0`).join(""));
    // Any other tag than H marks a file as `assume-unchanged` or `skip-worktree`.
    const passedOver = new Set((await records(["-v"])).flatMap((entry) => (entry[0] === "H" ? [] : entry.slice(2))));
    const tree = (await git(["write-tree"])).trim();
    const [head = "", committed] = (await git(["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n");
    const commit = tree === committed ? head : await commitTree(path, [tree, "-p", head], message);
    await git(["update-ref", `refs/heads/${name}`, commit, ""]);
    return {
      commit,
      leftOut: [...untracked.filter(isSecret), ...changed.filter((file) => passedOver.has(file))].sort(),
    };
  } finally {
    for (const file of [index, `${index}.lock`]) rmSync(file, { force: true });
  }
}
