import { EventEmitter, once } from "node:events";
import type { ModelRequest, Reply } from "../../test/support/model/server.ts";

const SILENCE_MS = 120_000;

/** One model's side of a conversation, for a script that reads from top to bottom. */
export class Speaker {
  readonly #waiting: { request: ModelRequest; reply(reply: Reply): void }[] = [];
  readonly #events = new EventEmitter();

  /** The server's end. */
  ask(request: ModelRequest): Promise<Reply> {
    return new Promise((reply) => {
      this.#waiting.push({ request, reply });
      this.#events.emit("request");
    });
  }

  /** The request that is waiting for an answer, once there is one. */
  async request(): Promise<ModelRequest> {
    for (;;) {
      const [first] = this.#waiting;
      if (first) return first.request;
      await once(this.#events, "request", { signal: AbortSignal.timeout(SILENCE_MS) });
    }
  }

  /** A message that reaches an agent just as it finishes makes it call its model once more than the script expects. */
  async acknowledgeUntil(ended: Promise<void>): Promise<void> {
    const acknowledge = (): void => this.#waiting.shift()?.reply({ text: "Noted." });
    this.#events.on("request", acknowledge);
    acknowledge();
    await ended.finally(() => this.#events.off("request", acknowledge));
  }

  async answer(reply: Reply): Promise<void> {
    await this.request();
    this.#waiting.shift()?.reply(reply);
  }
}
