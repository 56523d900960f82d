import type { Steering } from "../../fusion/ports/agent.ts";
import type { ToolCalls } from "./tool-calls.ts";

interface Held {
  roundsBefore: number;
  settle(delivered: boolean): void;
}

/** The steering messages of one prompt. An outside agent says when it has queued one, but not when it has read it. */
export class HeldMessages {
  /** The agent may still hold a message that was reported as not delivered. */
  stray = false;
  readonly #calls: ToolCalls;
  readonly #over = Promise.withResolvers<false>();
  #held: Held[] = [];
  #isOver = false;

  constructor(calls: ToolCalls) {
    this.#calls = calls;
  }

  add(send: () => Promise<boolean>): Steering {
    const { promise, resolve: settle } = Promise.withResolvers<boolean>();
    const queued = (this.#isOver ? Promise.resolve(false) : send()).then((injected) => {
      this.stray ||= injected && this.#isOver;
      if (injected && !this.#isOver) this.#held.push({ roundsBefore: this.#calls.rounds, settle });
      else settle(false);
      return injected && !this.#isOver;
    });
    return { queued, delivered: Promise.race([promise, this.#over.promise]) };
  }

  /** If a tool boundary has passed, the model has read what was held for it. */
  modelSpoke(): void {
    this.#deliver(({ roundsBefore }) => roundsBefore < this.#calls.rounds);
  }

  /** An agent ends a turn by itself only once it has nothing left to read. */
  end(byItself: boolean): void {
    this.#deliver(() => byItself);
    this.stray ||= this.#held.length > 0;
    this.#isOver = true;
    this.#over.resolve(false);
  }

  #deliver(isRead: (held: Held) => boolean): void {
    for (const { settle } of this.#held.filter(isRead)) settle(true);
    this.#held = this.#held.filter((held) => !isRead(held));
  }
}
