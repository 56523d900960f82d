import { posix } from "node:path";
import type { ChangeSet } from "../fusion/model/changes.ts";
import { isBusy } from "../fusion/model/state.ts";
import { canUndo, standingApply } from "../fusion/model/worktree.ts";
import type { Chat } from "../fusion/pair/chat.ts";
import type { ChatWorktree } from "../fusion/pair/worktree.ts";
import { oneLine, plural } from "../fusion/text/strings.ts";
import { notInBranchText, requestToSettle } from "../fusion/text/worktree.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { newId } from "../fusion/util/ids.ts";
import { realPath, within } from "../system/files/paths.ts";
import { repositoryOf } from "../system/files/repository.ts";
import { handOver } from "../workspace/review/hand-over.ts";
import { takeNews } from "../workspace/review/news.ts";
import type { ApplyOptions, Outcome } from "../workspace/worktree/apply.ts";
import { freeBranchName } from "../workspace/worktree/branch.ts";
import type { Worktree } from "../workspace/worktree/worktree.ts";
import type { Sites } from "./sites.ts";
import type { WorktreeKeeper } from "./worktree-keeper.ts";

export type { Outcome };

const NAMES_LENGTH = 1000;

interface Chats {
  readonly chats: ReadonlyMap<string, Chat>;
  openChat(id: string): Promise<Chat>;
}

interface Held {
  chat: Chat;
  log: ChatWorktree;
  worktree: Worktree;
}

/** What the user does with the work of a chat in a worktree. The chat need not be open, and must not be running. */
export class Worktrees {
  readonly #host: Chats;
  readonly #sites: Sites;
  readonly #keeper: WorktreeKeeper;

  constructor(host: Chats, sites: Sites, keeper: WorktreeKeeper) {
    this.#host = host;
    this.#sites = sites;
    this.#keeper = keeper;
  }

  /** The files whose changes would be lost with this chat. None if it has no worktree. */
  async unapplied(id: string): Promise<string[]> {
    return (await this.#sites.worktreeOf(id)?.unapplied({ ignoredToo: true })) ?? [];
  }

  /** The commits that would be lost with this chat. */
  async strayCommits(id: string): Promise<string[]> {
    return (await this.#sites.worktreeOf(id)?.strayCommits()) ?? [];
  }

  /** The files that an apply would bring, and those of the set-up, which it would not: each with its content's id. */
  async preview(id: string): Promise<Record<"brought" | "setUp", Map<string, string>>> {
    const worktree = this.#sites.worktreeOf(id);
    const { changes = [] } = (await worktree?.changes().catch(() => undefined)) ?? {};
    return {
      brought: new Map(changes.map(({ path, after }) => [path, after.id])),
      setUp: new Map(Object.entries(worktree?.record.setUp ?? {})),
    };
  }

  /** Where a path of an `Outcome` lies in the user's folder. */
  pathInFolder(id: string, path: string): string {
    return this.#of(id).folder.absolute(path);
  }

  /** Merges the work into the user's folder. A conflict changes nothing, unless `markers` is set. */
  apply(id: string, { markers = false } = {}): Promise<Outcome> {
    return this.#merging(id, async (held) => {
      const { apply } = await import("../workspace/worktree/apply.ts");
      const outcome = await apply(held.worktree, { markers, record: this.#recorder(held, false) });
      const conflicts = oneLine(outcome.conflicts.map(({ path }) => path).join(", "), NAMES_LENGTH);
      const theirs = conflicts && ` They settle the conflicts there themselves: ${conflicts}`;
      if (!outcome.applied) return outcome;
      held.log.tellLead(`The user applied the work so far to their folder.${theirs}`);
      await this.#reviewInFolder(held.worktree, outcome.applied.changes, outcome.conflicts);
      this.#endReview(held);
      return outcome;
    });
  }

  /** Undoes the entry `entryId`, by default the newest apply that stands. What the user wrote since is kept. */
  undo(id: string, { markers = false, entryId }: { markers?: boolean; entryId?: string } = {}): Promise<Outcome> {
    return this.#merging(id, async (held) => {
      const { applies } = held.chat.feed.state;
      const undone = entryId ? applies.find((each) => each.id === entryId) : standingApply(applies);
      if (!undone) throw new Error("This chat has no apply to undo.");
      if (!canUndo(applies, undone.id))
        throw new Error("That has been undone, or a later apply has to be undone first.");
      const { undo } = await import("../workspace/worktree/apply.ts");
      const outcome = await undo(held.worktree, undone, { markers, record: this.#recorder(held, !undone.isUndo) });
      const news = undone.isUndo
        ? "applied the work to their folder again"
        : "undid their last apply. The worktree keeps that work";
      if (outcome.applied) held.log.tellLead(`The user ${news}.`);
      return outcome;
    });
  }

  /** Puts both sides of each conflict into the worktree. Resolves to the message that asks the lead to settle them, if any. */
  handBack(id: string): Promise<string | undefined> {
    return this.#merging(id, async ({ worktree }) => {
      const conflicts = await (await import("../workspace/worktree/apply.ts")).handBack(worktree);
      const named = (path: string): string => posix.relative(`/${worktree.record.prefix}`, `/${path}`);
      const shown = conflicts.map(({ path, reason, beside }) => ({
        path: named(path),
        reason,
        beside: beside && named(beside),
      }));
      return shown.length > 0 ? requestToSettle(shown) : undefined;
    });
  }

  suggestBranch(id: string, title: string): Promise<string> {
    return freeBranchName(this.#of(id).folder.roots.working, title);
  }

  /** Commits the worktree's files to a new branch. */
  makeBranch(id: string, wanted?: string): Promise<{ branch: string; leftOut: string[] }> {
    return this.#holding(id, async ({ chat, log, worktree }) => {
      await this.#save([worktree.checkout.path]);
      const title = chat.feed.state.title || "Work from a chat";
      const branch = wanted ?? (await this.suggestBranch(id, title));
      const leftOut = await worktree.makeBranch(
        branch,
        `${chat.feed.state.title ? this.#sites.of(id).workspace.secrets.mask(title) : title}\n`,
      );
      log.note({ branch });
      this.#endReview({ chat, log, worktree });
      log.tellLead(`The user saved the work so far as the branch ${branch}.`);
      chat.notify("info", `The work is saved as the branch ${branch}.`);
      if (leftOut.length > 0) chat.notify("warning", notInBranchText(leftOut));
      return { branch, leftOut };
    });
  }

  /** Removes the worktree and keeps the chat. Without `force`, unapplied work makes it reject with `UnappliedWork`. */
  discard(id: string, { force = false } = {}): Promise<void> {
    return this.#holding(id, async ({ chat, log, worktree }) => {
      const wasThere = !worktree.problem;
      if (!force) await this.#keeper.refuseLoss(worktree);
      await log.vacate();
      await this.#keeper.remove(worktree, force);
      if (wasThere) chat.notify("info", "The worktree was discarded.");
    });
  }

  /** A file with a conflict is reviewed by settling that. */
  async #reviewInFolder(worktree: Worktree, changes: ChangeSet, conflicts: Outcome["conflicts"]): Promise<void> {
    const { reviews } = this.#sites.home.options;
    const files = changes.files.filter(({ path }) => conflicts.every((conflict) => conflict.path !== path));
    if (reviews) await handOver(reviews, worktree, { ...changes, files }).catch(reviews.report);
  }

  /** Work that the user has taken no longer waits to be kept in the worktree. */
  #endReview({ chat: { id }, log, worktree }: Held): void {
    const { reviews } = this.#sites.home.options;
    const news = reviews && takeNews(reviews, this.#sites.of(id).workspace, id);
    if (news) log.tellOfRevert(news);
    reviews?.forget(id, realPath(worktree.checkout.path));
  }

  #of(id: string): Worktree {
    const worktree = this.#sites.worktreeOf(id);
    if (!worktree) throw new Error("This chat has no worktree: it works in your folder itself.");
    return worktree;
  }

  /** A chat that is opened for it is closed within the lock, so that the process whose turn is next can open it. */
  async #holding<Result>(id: string, work: (held: Held) => Promise<Result>): Promise<Result> {
    await this.#keeper.tidied;
    const worktree = this.#of(id);
    return this.#keeper.exclusively(worktree, async () => {
      const wasOpen = this.#host.chats.has(id);
      const chat = await this.#host.openChat(id);
      const log = chat.worktree as ChatWorktree;
      if (isBusy(chat.feed.state)) throw new Error("This chat is still running. Stop it, or wait until it is done.");
      try {
        await chat.idle();
        return await work({ chat, log, worktree });
      } finally {
        await log.refresh();
        if (!wasOpen) await chat.close();
      }
    });
  }

  #merging<Result>(id: string, work: (held: Held) => Promise<Result>): Promise<Result> {
    return this.#holding(id, async (held) => {
      const { working } = this.#sites.home.workspace.roots;
      const [top, { prefix }] = [repositoryOf(working), held.worktree.record];
      if (within(top ?? working, working) !== prefix)
        throw new Error(`This chat began in ${prefix || "the top"} of a repository, and ${working} is not that.`);
      await this.#save([held.worktree.folder.roots.working, held.worktree.checkout.path]);
      return work(held);
    });
  }

  async #save(roots: string[]): Promise<void> {
    await this.#sites.home.options.beforeTurn?.(roots).catch((error) => {
      throw new Error(`Nothing was changed, because these files could not be saved: ${messageOf(error)}`);
    });
  }

  #recorder({ log }: Held, isUndo: boolean): ApplyOptions["record"] {
    return ({ changes, bases }, step) => {
      const files = plural(changes.files.length, "file");
      const label = isUndo ? `Undid applying ${files}` : `Applied ${files}`;
      const entry = step === "begun" ? { label, isUndo } : { label: `Failed, and undone: ${label}`, isUndo: !isUndo };
      log.applied({ id: newId(), changes, bases, ...entry });
    };
  }
}
