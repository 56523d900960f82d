import type { Memento } from "vscode";
import { z } from "zod";
import { type ChangedFile, changesOfTurn } from "../../fusion/changes/scope.ts";
import type { ChatState } from "../../fusion/model/state.ts";
import { digest } from "../../system/digest.ts";
import { type FileReview, openIds } from "../../workspace/review/file-review.ts";
import type { Reviews } from "../../workspace/review/reviews.ts";
import type { Change, Hunk } from "../../workspace/review/weave.ts";
import type { Subject } from "./subject.ts";

/** Keeping more files than this at once can be undone only for those that had hunks. */
const MOST_RECORDED = 500;

type Listed = Pick<ChangedFile, "path" | "after">;

/** What the user has decided about the files of one review. A file is as decided as its hunks are. */
export class Decisions {
  readonly reviews: Reviews;
  readonly #chat: string;
  readonly #absolute: (name: string) => string;
  readonly #turns: Set<string>;
  /** The turns that changed each file. */
  readonly #turnsOf = new Map<string, string[]>();
  /** What came later was not in the diff. */
  readonly #time: { from: number; to: number };
  readonly #isCovered: (path: string, turn: string) => boolean;
  /** The files that were kept whole before there were hunks. */
  readonly #keptEarlier: Set<string>;

  constructor(
    reviews: Reviews,
    { conversationId, handoffId, turnId }: Subject,
    chat: { state: ChatState; absolute(name: string): string },
    memory: Pick<Memento, "get">,
    openedAt: number,
  ) {
    const { state } = chat;
    const handoff = state.handoffs.find(({ id }) => id === handoffId);
    const [from, end] = [handoff?.at ?? 0, handoff?.endedAt ?? Infinity];
    const turns = state.turns.filter(({ id, at }, index) =>
      turnId && !handoff ? id === turnId : at <= end && (state.turns[index + 1]?.at ?? Infinity) > from,
    );
    for (const turn of turns)
      for (const { path } of changesOfTurn(state, turn).flatMap(({ files }) => files))
        this.#turnsOf.set(path, [...(this.#turnsOf.get(path) ?? []), turn.id]);
    this.reviews = reviews;
    this.#chat = conversationId;
    this.#absolute = chat.absolute;
    this.#turns = new Set(turns.map(({ id }) => id));
    this.#time = { from, to: Math.min(end, openedAt) };
    this.#isCovered = reviews.store.coverage();
    this.#keptEarlier = new Set(z.array(z.string()).safeParse(memory.get("kept.v1")).data);
  }

  /** For a file that is not as it was before these changes. */
  stateOf(file: Listed): "open" | "kept" | "reverted" {
    if (this.isOpen(file.path)) return "open";
    const isKeptEarlier = this.#keptEarlier.has(digest(`${file.after} ${file.path}`).slice(0, 16));
    if (!isKeptEarlier && this.#uncovered(file.path).length > 0) return "open";
    const changes = [...(this.lookAt(file.path)?.record.changes.values() ?? [])].filter((each) => this.#has(each));
    return changes.length > 0 && changes.every(({ decided }) => decided?.as === "reverted") ? "reverted" : "kept";
  }

  isOpen(name: string): boolean {
    return this.#openIn(this.lookAt(name)).length > 0;
  }

  lookAt(name: string): FileReview | undefined {
    return this.reviews.look(this.reviews.pathNow(this.#absolute(name)));
  }

  /** All that is left to decide in the file, if that is hunks, and they hold no change from outside this review. */
  hunksIn(review: FileReview): Hunk[] {
    const open = new Set(this.#openIn(review));
    const hunks = review.hunks.filter(({ ids }) => ids.some((id) => open.has(id)));
    return !review.whole && hunks.every(({ ids }) => ids.every((id) => open.has(id))) ? hunks : [];
  }

  keep(names: string[]): void {
    const decision = this.reviews.newDecision();
    for (const name of names) {
      const [path, uncovered] = [this.#absolute(name), this.#uncovered(name)];
      const [[turn], now] = [uncovered, this.reviews.pathNow(path)];
      if (turn && names.length <= MOST_RECORDED)
        this.reviews.offerWhole(now, { chat: this.#chat, turn, at: Math.min(this.#time.to, Date.now()) });
      if (turn) this.reviews.store.cover(this.#chat, path, uncovered);
      this.reviews.keep(now, this.#openIn(this.lookAt(name)), decision);
    }
  }

  #has({ turn, at }: Change): boolean {
    return this.#turns.has(turn) && at >= this.#time.from && at <= this.#time.to;
  }

  #openIn(review: FileReview | undefined): number[] {
    return review ? openIds(review).filter((id) => this.#has(review.record.changes.get(id) as Change)) : [];
  }

  /** The turns in which the file changed with no hunk to show for it, as when its author is unknown. */
  #uncovered(name: string): string[] {
    const turns = this.#turnsOf.get(name) ?? [...this.#turns].slice(-1);
    return turns.filter((turn) => !this.#isCovered(this.#absolute(name), turn));
  }
}
