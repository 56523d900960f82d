import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { WorktreePort } from "../fusion/ports/worktree.ts";
import { lossText } from "../fusion/text/worktree.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { type ChatStore, lockChat } from "../store/chat-store.ts";
import { isId, namesIn } from "../store/disk.ts";
import { ChatFolder } from "../store/layout.ts";
import { realPath, within } from "../system/files/paths.ts";
import { Checkout, worktreesDir } from "../workspace/worktree/checkout.ts";
import { withFolderLock } from "../workspace/worktree/folder-lock.ts";
import type { Worktree } from "../workspace/worktree/worktree.ts";
import type { Sites } from "./sites.ts";

/** A removal was refused, because these files' changes, or these commits, are nowhere else. */
export class UnappliedWork extends Error {
  constructor(paths: string[], commits: string[]) {
    super(lossText(paths, commits));
  }
}

/** Makes and removes the worktrees of a host's chats, and tidies up after a process that was killed. */
export class WorktreeKeeper {
  /** Never rejects. */
  readonly tidied: Promise<void>;
  readonly #sites: Sites;
  readonly #store: ChatStore;
  readonly #refreshing = new Map<string, { abort: AbortController; ended: Promise<void> }>();

  constructor(sites: Sites, store: ChatStore) {
    this.#sites = sites;
    this.#store = store;
    this.tidied = this.#tidy().catch((error) => this.#log(error));
  }

  /** Copies the user's folder for a new chat, or for a fork the worktree of its origin. `use` must store the chat. */
  async make<Result>(chatId: string, originId: string | undefined, use: () => Result): Promise<Result> {
    const { options, workspace, conventions } = this.#sites.home;
    const { makeWorktree, planWorktree } = await import("../workspace/worktree/make.ts");
    const plan = planWorktree(workspace.roots.working, worktreesDir(options.globalDir), chatId);
    const origin = originId && this.#sites.worktreeOf(originId);
    const source =
      origin && !origin.problem
        ? {
            top: origin.checkout.path,
            unapplied: (await origin.changes()).changes,
            nested: origin.record.nested,
            fromSetUp: origin.record,
          }
        : { top: plan.top };
    const setUp = conventions
      .projectPaths()
      .flatMap((path) => within(plan.top, join(realPath(dirname(path)), basename(path))) ?? []);
    const { worktree } = this.#sites.add(chatId, { ...plan, gitEntry: plan.checkout.gitEntry });
    try {
      await makeWorktree(plan, worktree.chat, worktree.worktree, { ...source, setUp });
    } catch (error) {
      await this.#sites.drop(chatId);
      await workspace.release(chatId);
      throw error;
    }
    const result = use();
    worktree.checkout.finish();
    const abort = new AbortController();
    const ended = worktree.checkout.refreshIndex(abort.signal).catch((error) => this.#log(error));
    this.#refreshing.set(chatId, { abort, ended });
    return result;
  }

  portOf(chatId: string): WorktreePort | undefined {
    const worktree = this.#sites.worktreeOf(chatId);
    if (!worktree) return undefined;
    const { options, workspace } = this.#sites.home;
    const [path] = this.#sites.of(chatId).options.roots;
    worktree.followMove();
    return {
      path,
      problem: () => worktree.problem,
      hasUnapplied: async () => (await worktree.unapplied()).length > 0,
      setUp: async (run, ranCommandAt) => {
        const { setUpOf } = await import("../workspace/worktree/set-up.ts");
        const top = { own: worktree.folder.roots.working, copy: worktree.checkout.path };
        const setUp = setUpOf(options.config().worktreeSetup, { own: workspace.roots.working, copy: path }, top);
        if (setUp.commands.length === 0) return;
        const { touches, roots } = this.#sites.of(chatId).workspace;
        const watch = touches.watch();
        const isSetUps = (name: string): boolean => {
          const { writes, strays } = watch.trailOf(roots.nameOf(worktree.worktree.absolute(name)));
          return writes.length === 0 && strays.length > 0 && strays.every(ranCommandAt);
        };
        try {
          const before = await worktree.worktree.parts.snapshots.take(chatId);
          await run(setUp);
          await this.exclusively(worktree, () => worktree.disregard(before, isSetUps));
        } finally {
          watch.end();
        }
      },
    };
  }

  /** Runs `work` under the folder's lock, on a worktree that git knows and whose last change of files is complete. */
  exclusively<Result>(worktree: Worktree, work: () => Promise<Result>): Promise<Result> {
    return withFolderLock(worktree.folder.roots.working, worktree.chat.stateDir, async () => {
      await worktree.reconnect().catch((error) => this.#log(error));
      await worktree.recover();
      return work();
    });
  }

  async refuseLoss(worktree: Worktree): Promise<void> {
    const [paths, commits] = await Promise.all([worktree.unapplied({ ignoredToo: true }), worktree.strayCommits()]);
    if (paths.length + commits.length > 0) throw new UnappliedWork(paths, commits);
  }

  /** The caller holds the chat and the folder's lock, and has ended the chat's processes. */
  async remove(worktree: Worktree, force: boolean): Promise<void> {
    if (!force) await this.refuseLoss(worktree);
    const { id } = worktree.chat;
    await Promise.all([this.#stopRefreshing(id), this.#sites.of(id).sandboxes.close()]);
    await worktree.remove();
    this.#sites.home.options.reviews?.forget(id, realPath(worktree.checkout.path));
    await this.#sites.of(id).workspace.parts.snapshots.forgetScans();
  }

  /** Deletes a chat that this host does not have open, with its worktree and snapshots. */
  async deleteChat(id: string, force: boolean): Promise<void> {
    const worktree = this.#sites.worktreeOf(id);
    if (worktree && existsSync(worktree.chat.worktree)) {
      const lock = await lockChat(worktree.chat);
      await this.exclusively(worktree, () => this.remove(worktree, force)).finally(() => lock.release());
    }
    const { workspace } = this.#sites.of(id);
    await this.#store.delete(id);
    await workspace.release(id);
    await this.#sites.drop(id);
  }

  /** For a chat without a message. It stays if its worktree has changes, or if another window has it open. */
  async deleteUnused(id: string): Promise<void> {
    await this.deleteChat(id, false).catch((error) => this.#log(error));
  }

  async close(): Promise<void> {
    await this.tidied;
    await Promise.all([...this.#refreshing.keys()].map((id) => this.#stopRefreshing(id)));
  }

  async #stopRefreshing(id: string): Promise<void> {
    const refreshing = this.#refreshing.get(id);
    this.#refreshing.delete(id);
    refreshing?.abort.abort();
    await refreshing?.ended;
  }

  async #tidy(): Promise<void> {
    const { globalDir, stateDir } = this.#sites.home.options;
    const dir = worktreesDir(globalDir);
    const names = namesIn(dir);
    if (names.length === 0) return;
    await Checkout.removeAbandoned(dir);
    const ids = names.map((name) => name.slice(name.lastIndexOf("-") + 1)).filter(isId);
    const own = ids.filter((id) => existsSync(new ChatFolder(stateDir, id).journal));
    const untitled = own.length > 0 ? (await this.#store.list()).filter(({ title }) => !title) : [];
    for (const id of own)
      await this.#tidyChat(
        id,
        untitled.some((chat) => chat.id === id),
      ).catch((error) => this.#log(error));
  }

  async #tidyChat(id: string, isUntitled: boolean): Promise<void> {
    const worktree = this.#sites.worktreeOf(id);
    if (!worktree || worktree.problem) return;
    if (worktree.record.pending || worktree.checkout.isForgotten) await this.exclusively(worktree, async () => {});
    if (isUntitled && (await this.#store.read(id)).every(({ type }) => type !== "user" && type !== "applied"))
      await this.deleteUnused(id);
  }

  #log(error: unknown): void {
    this.#sites.home.options.log.info(`Worktrees: ${messageOf(error)}`);
  }
}
