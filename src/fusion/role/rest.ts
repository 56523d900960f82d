import { isRunning } from "../model/job.ts";
import type { ChatScope } from "./chat-scope.ts";
import type { RoleSession } from "./role-session.ts";

export const REST_AFTER_MS = 3 * 60_000;

/** Ends the processes of a chat in which nothing has happened for a while. Its next message starts them again. */
export class Rest {
  readonly #scope: ChatScope;
  readonly #sessions: RoleSession[];
  readonly #isBusy: () => boolean;
  #stirredAt = 0;
  #cancelTimer: (() => void) | undefined;
  #isClosed = false;

  constructor(scope: ChatScope, sessions: RoleSession[], isBusy: () => boolean) {
    this.#scope = scope;
    this.#sessions = sessions;
    this.#isBusy = isBusy;
    scope.recorder.feed.subscribe(() => this.stir());
  }

  /** Starts the wait anew. Cheap to call for every chunk and keystroke. */
  stir(): void {
    const { clock, rest } = this.#scope.ports;
    if (!rest || this.#isClosed) return;
    this.#stirredAt = clock.now();
    if (!this.#cancelTimer) this.#wait(REST_AFTER_MS);
  }

  close(): void {
    this.#isClosed = true;
    this.#cancelTimer?.();
  }

  #wait(ms: number): void {
    const { clock } = this.#scope.ports;
    this.#cancelTimer = clock.after(ms, () => {
      this.#cancelTimer = undefined;
      const left = this.#stirredAt + REST_AFTER_MS - clock.now();
      if (left > 0) this.#wait(Math.min(left, REST_AFTER_MS));
      else void this.#rest();
    });
  }

  async #rest(): Promise<void> {
    const occupied = await Promise.all(this.#sessions.map((session) => session.isOccupied()));
    if (this.#cancelTimer || this.#isClosed) return;
    if (this.#isLive || occupied.includes(true)) return this.stir();
    // Whatever could not be ended now is ended with the chat.
    await Promise.allSettled([...this.#sessions.map((session) => session.rest()), this.#scope.ports.rest?.()]);
  }

  get #isLive(): boolean {
    const { questions, jobs } = this.#scope.recorder.state;
    return this.#isBusy() || this.#sessions.some(({ busy }) => busy) || questions.length > 0 || jobs.some(isRunning);
  }
}
