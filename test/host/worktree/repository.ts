import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Chat } from "../../../src/fusion/pair/chat.ts";
import { namesIn } from "../../../src/store/disk.ts";
import { contentOf } from "../../../src/workspace/review/file-review.ts";
import { Reviews } from "../../../src/workspace/review/reviews.ts";
import { TestHost } from "../../support/host.ts";
import { type FileTable, tempDir, writeFiles } from "../../support/temp.ts";
import { git, picture } from "../../workspace/project.ts";
import { rethrow } from "../../workspace/review/desk.ts";

const open: TestHost[] = [];

/** Give this to `afterEach`. */
export async function closeHosts() {
  for (const host of open.splice(0)) await host.close();
}

export function repository(files: FileTable): string {
  const root = tempDir(files);
  git(root, "init", "-q", "-b", "main");
  git(root, "add", "-A");
  git(root, "commit", "-q", "--allow-empty", "-m", "Start");
  return root;
}

export function hostIn(root: string, options = {}): TestHost {
  const host = new TestHost({}, { roots: [root], ...options });
  open.push(host);
  return host;
}

/** `null` deletes. */
export function change(dir: string, files: Record<string, string | Uint8Array | null>): void {
  for (const [name, content] of Object.entries(files)) {
    if (content === null) rmSync(join(dir, name), { recursive: true });
    else writeFiles(dir, { [name]: content });
  }
}

/** The modes and bytes of the working files. */
export function workingFiles(dir: string): Record<string, string> {
  return picture(dir, dir, ".git");
}

export function texts(dir: string): Record<string, string> {
  return Object.fromEntries(Object.entries(workingFiles(dir)).map(([name, file]) => [name, file.replace(/^\d+ /, "")]));
}

export const pathOf = (chat: Chat): string => chat.feed.state.worktree.path;

/** Ten numbered lines, some of them replaced. */
export function lines(replaced: Record<number, string> = {}, ending = "\n"): string {
  return Array.from({ length: 10 }, (_, index) => (replaced[index + 1] ?? `line ${index + 1}`) + ending).join("");
}

/** What worktrees have left in the storage and in the repository. */
export function traces(globalDir: string, root: string): string[] {
  const inGit = ["worktrees", "fusion-lock"].filter((name) => existsSync(join(root, ".git", name)));
  return [...namesIn(join(globalDir, "worktrees")), ...inGit];
}

/** A repository with one worktree chat, in which the test plays the agents. */
export async function started(files: FileTable, options = {}) {
  const root = repository(files);
  const test = hostIn(root, options);
  const chat = await test.host.newWorktreeChat();
  const apply = (options = {}) => test.host.worktrees.apply(chat.id, options);
  const undo = (options = {}) => test.host.worktrees.undo(chat.id, options);
  return { root, test, chat, worktree: pathOf(chat), apply, undo };
}

/** The same, with review by hunk. `asAgent` puts what its function writes in the worktree up for review. */
export async function reviewed(files: FileTable) {
  const stateDir = tempDir();
  const reviews = new Reviews(stateDir, rethrow);
  const all = await started(files, { stateDir, reviews });
  const { workspace } = all.test.host.siteOf(all.chat.id);
  const contents = () =>
    new Map(
      Object.keys(texts(all.worktree))
        .map((name) => workspace.absolute(name))
        .map((path) => [path, contentOf(path)]),
    );
  const asAgent = (write: () => void) => {
    const before = contents();
    write();
    for (const [path, after] of contents())
      reviews.offer(path, before.get(path), after, { chat: all.chat.id, turn: "turn", at: Date.now() });
  };
  return { ...all, reviews, asAgent };
}
