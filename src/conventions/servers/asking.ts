import type { User } from "./user.ts";

/** What a window or a run knows of its questions about servers, for all of its chats and worktrees. */
export class Asking {
  /** The servers to sign in to with the next message. */
  readonly toSignIn = new Set<string>();
  /** The questions that got "Not now", by the server's name. */
  readonly #postponed = new Map<string, Set<string>>();
  readonly #open = new Map<string, { answered: AbortController; isYes: boolean }>();

  isPostponed(name: string, question: string): boolean {
    return this.#postponed.get(name)?.has(question) ?? false;
  }

  /** A question that a stop has withdrawn comes again with the next message. */
  postpone(name: string, question: string, user: User): void {
    if (!user.signal.aborted) this.#postponed.set(name, new Set(this.#postponed.get(name)).add(question));
  }

  resume(name: string): void {
    this.#postponed.delete(name);
  }

  /** Each chat that needs the answer shows the question. The first answer holds for all, and withdraws the others. */
  async once(topic: string[], user: User, ask: (user: User) => Promise<boolean>): Promise<boolean> {
    const key = JSON.stringify(topic);
    const open = this.#open.get(key) ?? { answered: new AbortController(), isYes: false };
    this.#open.set(key, open);
    const signal = AbortSignal.any([user.signal, open.answered.signal]);
    const isYes = await ask({ ...user, signal });
    if (signal.aborted) return open.isYes;
    this.#open.delete(key);
    open.isYes = isYes;
    open.answered.abort();
    return isYes;
  }
}
