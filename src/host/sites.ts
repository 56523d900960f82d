import { join } from "node:path";
import { isId } from "../store/disk.ts";
import { ChatFolder } from "../store/layout.ts";
import { realPath, within } from "../system/files/paths.ts";
import { repositoryOf } from "../system/files/repository.ts";
import { Workspace } from "../workspace/workspace.ts";
import { Checkout, gitEntryOf, worktreesDir } from "../workspace/worktree/checkout.ts";
import { readWorktreeRecord, type WorktreeRecord } from "../workspace/worktree/record.ts";
import { Worktree } from "../workspace/worktree/worktree.ts";
import type { HostOptions } from "./options.ts";
import { Site } from "./site.ts";

interface Away {
  site: Site;
  worktree: Worktree;
}

/** The user's own folder, and the worktrees of the chats that have been asked about. */
export class Sites {
  readonly home: Site;
  readonly #away = new Map<string, Away>();
  /** For a folder below its repository's top. A worktree is of the whole repository, and so is what it applies. */
  readonly #tops = new Map<string, Workspace>();

  constructor(options: HostOptions) {
    this.home = new Site(options);
  }

  get all(): Site[] {
    return [this.home, ...[...this.#away.values()].map(({ site }) => site)];
  }

  of(chatId: string): Site {
    return this.#find(chatId)?.site ?? this.home;
  }

  at(path: string): Site {
    const real = this.#away.size > 0 ? realPath(path) : path;
    return this.all.findLast(({ workspace }) => workspace.roots.locate(real)) ?? this.home;
  }

  worktreeOf(chatId: string): Worktree | undefined {
    return this.#find(chatId)?.worktree;
  }

  /** For a worktree that need not have been made yet. */
  add(chatId: string, { name, prefix, gitEntry }: Pick<WorktreeRecord, "name" | "prefix" | "gitEntry">): Away {
    const { options, workspace } = this.home;
    const top = join(worktreesDir(options.globalDir), name);
    const ownTop = repositoryOf(workspace.roots.working);
    const isInPlace = ownTop !== undefined && within(ownTop, workspace.roots.working) === prefix;
    const chat = new ChatFolder(options.stateDir, chatId);
    const nested = (): string[] =>
      (readWorktreeRecord(chat)?.nested ?? []).map((name) => join(ownTop ?? workspace.roots.working, name));
    const site = new Site(
      {
        ...options,
        roots: [join(top, prefix)],
        worktree: { top, origin: options.roots[0], nested },
        headStart: undefined,
        // The window's language servers know only the user's own folder.
        editor: options.editor && { ...options.editor, errors: undefined },
      },
      this.home,
    );
    const checkout = new Checkout(top, isInPlace ? gitEntryOf(ownTop, name) : gitEntry);
    const worktree = new Worktree(chat, checkout, {
      worktree: prefix ? this.#top(top) : site.workspace,
      folder: prefix && isInPlace ? this.#top(ownTop) : workspace,
    });
    this.#away.set(chatId, { site, worktree });
    return { site, worktree };
  }

  /** For a chat that has been deleted, or whose worktree could not be made. */
  async drop(chatId: string): Promise<void> {
    const away = this.#away.get(chatId);
    if (!away) return;
    const { site, worktree } = away;
    this.#away.delete(chatId);
    this.#tops.delete(worktree.checkout.path);
    await Promise.all([site.agents.close(), site.sandboxes.close(), site.workspace.close(), worktree.worktree.close()]);
  }

  /** Call it once the agents have ended. */
  close(): Promise<void>[] {
    return [
      ...this.all.flatMap(({ sandboxes, workspace }) => [sandboxes.close(), workspace.close()]),
      ...[...this.#tops.values()].map((workspace) => workspace.close()),
    ];
  }

  #find(chatId: string): Away | undefined {
    const known = this.#away.get(chatId);
    if (known || !isId(chatId)) return known;
    const record = readWorktreeRecord(new ChatFolder(this.home.options.stateDir, chatId));
    return record && this.add(chatId, record);
  }

  #top(dir: string): Workspace {
    const { stateDir, globalDir } = this.home.options;
    const workspace = this.#tops.get(dir) ?? new Workspace({ roots: [dir], stateDir, globalDir });
    this.#tops.set(dir, workspace);
    return workspace;
  }
}
