import type * as vscode from "vscode";
import type { ChangeSet } from "../../fusion/model/changes.ts";
import type { Conversation } from "../../fusion/pair/chat.ts";
import type { Host } from "../../host/contract.ts";
import { realPath } from "../../system/files/paths.ts";
import type { Reviews } from "../../workspace/review/reviews.ts";
import { type Editor, isRun } from "../context.ts";
import { OPEN_REVIEW } from "../review/open-review.ts";
import { snapshotOf } from "../review/snapshots.ts";
import { subjectSchema } from "../review/subject.ts";

/** Tells which chat a comment in a document belongs to. */
export class Owners {
  readonly #editor: Editor;
  readonly #host: Host;
  readonly #reviews: Reviews;

  constructor(editor: Editor, host: Host, reviews: Reviews) {
    this.#editor = editor;
    this.#host = host;
    this.#reviews = reviews;
  }

  /**
   * The chat whose hunk is on these lines. Failing that, one that changed the file: the one under review, the one last
   * focused, or the last to change it. `undefined` if none did.
   */
  async of(uri: vscode.Uri, lines?: vscode.Range): Promise<string | undefined> {
    const snapshot = snapshotOf(uri);
    if (!snapshot && uri.scheme !== "file") return undefined;
    const path = realPath(uri.fsPath);
    const review = this.#reviews.has(path) ? this.#reviews.look(path) : undefined;
    const hunks = snapshot || !lines ? [] : (review?.hunks ?? []);
    const hunk = hunks.find(
      ({ start, end }) => lines && start <= lines.end.line && Math.max(start, end - 1) >= lines.start.line,
    );
    const recorded = [...(review?.record.changes.values() ?? [])].sort((a, b) => b.at - a.at).map(({ chat }) => chat);
    const known = await this.#conversations(lines !== undefined);
    const changers = known.filter((each) => recorded.includes(each.id) || this.#changesTo(path, each).length > 0);
    const hasVersion = (each: Conversation): boolean =>
      this.#changesTo(path, each).some(({ before, after }) => snapshot === before || snapshot === after);
    const ids = [hunk?.chat, snapshot && changers.find(hasVersion)?.id, ...changers.map(({ id }) => id), ...recorded];
    // The run of a document takes no messages.
    return ids.find((id) => id && !isRun(known.find((each) => each.id === id)));
  }

  /** Only a comment that is being added is reason to open a chat. */
  async #conversations(mayOpen: boolean): Promise<Conversation[]> {
    const { context, current, open } = this.#editor;
    const id = subjectSchema.safeParse(context.workspaceState.get(OPEN_REVIEW)).data?.conversationId;
    const reviewed = id && mayOpen ? await this.#editor.find(id).catch(() => undefined) : undefined;
    const lastTurnAt = ({ feed }: Conversation): number => feed.state.turns.at(-1)?.at ?? 0;
    return [...new Set([reviewed, current, ...open.sort((a, b) => lastTurnAt(b) - lastTurnAt(a))])].flatMap(
      (each) => each ?? [],
    );
  }

  #changesTo(path: string, { id, feed: { state } }: Conversation): ChangeSet[] {
    const name = this.#host.siteOf(id).workspace.roots.nameOf(path);
    const sets = [...state.turns, ...state.handoffs.map(({ report }) => report?.evidence)].flatMap(
      (each) => each?.changes ?? [],
    );
    return sets.filter(({ files }) => files.some((file) => file.path === name));
  }
}
