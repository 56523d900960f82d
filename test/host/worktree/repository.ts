import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Chat } from "../../../src/fusion/pair/chat.ts";
import { namesIn } from "../../../src/store/disk.ts";
import { TestHost } from "../../support/host.ts";
import { type FileTable, tempDir, writeFiles } from "../../support/temp.ts";
import { git, picture } from "../../workspace/project.ts";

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
export async function started(files: FileTable) {
  const root = repository(files);
  const test = hostIn(root);
  const chat = await test.host.newWorktreeChat();
  const apply = (options = {}) => test.host.worktrees.apply(chat.id, options);
  const undo = (options = {}) => test.host.worktrees.undo(chat.id, options);
  return { root, test, chat, worktree: pathOf(chat), apply, undo };
}
