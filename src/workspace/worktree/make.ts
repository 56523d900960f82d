import { dirname, join } from "node:path";
import { causeOf, remove } from "../../store/disk.ts";
import type { ChatFolder } from "../../store/layout.ts";
import { perform } from "../../store/work.ts";
import { IgnoreRules } from "../../system/files/ignore-rules.ts";
import { within } from "../../system/files/paths.ts";
import { repositoryOf } from "../../system/files/repository.ts";
import { trackedIgnoredFiles } from "../../system/files/tracked-files.ts";
import { type Entries, hasBytes } from "../snapshots/entry.ts";
import type { Difference } from "../snapshots/reader.ts";
import type { Workspace } from "../workspace.ts";
import { Checkout, checkoutName, gitEntryOf } from "./checkout.ts";
import { copyIgnoreFiles, copyNamed, ignoredAmong, includedAmong, trackedCredentials } from "./ignored-files.ts";
import { type WorktreeRecord, writeWorktreeRecord } from "./record.ts";
import type { SetUpChanges } from "./set-up-changes.ts";
import { Versions } from "./versions.ts";

export interface Plan {
  checkout: Checkout;
  name: string;
  prefix: string;
  /** Of the user's repository. */
  top: string;
}

/** Where the worktree of a chat in `root` would go. Throws if that folder can have none. */
export function planWorktree(root: string, worktreesDir: string, chatId: string): Plan {
  const top = repositoryOf(root);
  if (!top)
    throw new Error(`A worktree needs git, and ${root} is not in a git repository. Run \`git init\` there first.`);
  if (IgnoreRules.ofRoot(root).top.dir !== top)
    throw new Error(
      `A worktree needs git, and the repository in ${top} ignores ${root}. Run \`git init\` there first.`,
    );
  if (within(top, worktreesDir) !== undefined)
    throw new Error(
      `A worktree must lie outside the repository, but Fusion's storage, ${dirname(worktreesDir)}, is in ${top}.`,
    );
  const name = checkoutName(top, chatId);
  return {
    top,
    name,
    prefix: within(top, root) ?? "",
    checkout: new Checkout(join(worktreesDir, name), gitEntryOf(top, name)),
  };
}

/** A worktree that is copied from another one takes over that one's unapplied work. */
export interface Source {
  top: string;
  unapplied?: Difference[];
  nested?: string[];
  fromSetUp?: SetUpChanges;
  /** The user's rules, skills, commands and servers, from `top`. They come along even where git ignores them. */
  setUp: string[];
}

/** Fills `workspace`, whose root is the planned checkout, with the files of `source` as they are now. */
export async function makeWorktree(plan: Plan, chat: ChatFolder, workspace: Workspace, source: Source): Promise<void> {
  const { checkout, name, prefix } = plan;
  checkout.markUnfinished(chat.dir);
  // Git works while the files are listed and copied.
  const added = checkout.add(source.top);
  added.catch(() => {});
  const listing = added.then(() => trackedIgnoredFiles(source.top)).catch(() => []);
  try {
    const { snapshot, ignored, nested } = await workspace.parts.snapshots.copyFrom(chat.id, source.top, added);
    const tracked = [...(await listing), ...(await trackedCredentials(source.top, ignored))];
    workspace.parts.snapshots.tracked.adopt(checkout.path, tracked);
    const carried = [...tracked, ...(await perform(ignoredAmong(source.top, source.setUp, ignored)))];
    for (const base of new Set(["", prefix]))
      for (const name of await perform(includedAmong(source.top, base, ignored))) carried.push(name);
    await perform(copyIgnoreFiles(source.top, checkout.path, ignored, carried));
    await perform(copyNamed(source.top, checkout.path, carried));
    const versions = new Versions(workspace, chat.id);
    const pinned: Entries = new Map();
    for (const path of tracked.filter((each) => workspace.parts.snapshots.tracked.has(join(checkout.path, each)))) {
      const state = await versions.onDisk(workspace, path);
      if (hasBytes(state)) pinned.set(path, state);
    }
    for (const { path, before } of source.unapplied ?? []) pinned.set(path, before);
    const base = await versions.amended(snapshot, pinned);
    const { setUp, aroundSetUp } = source.fromSetUp ?? {};
    for (const kept of Object.values(aroundSetUp ?? {})) workspace.parts.snapshots.refs.keep(chat.id, kept);
    const record: WorktreeRecord = {
      version: 1,
      name,
      prefix,
      gitEntry: checkout.gitEntry,
      madeAt: Date.now(),
      start: await added,
      nested: source.nested ?? nested,
      base,
      setUp,
      aroundSetUp,
      unsettled: [],
    };
    writeWorktreeRecord(chat, record);
  } catch (error) {
    await added.catch(() => {});
    await remove(chat.dir);
    await checkout.erase();
    throw new Error(`The worktree cannot be made: ${causeOf(error).replace(/\.$/, "")}.`, { cause: error });
  }
}
