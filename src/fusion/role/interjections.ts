import type { PromptPart, Steering } from "../ports/agent.ts";
import type { RoleSession } from "./role-session.ts";

const NOT_STEERED: Steering = { queued: Promise.resolve(false), delivered: Promise.resolve(false) };

interface Interjection {
  id: string;
  parts: PromptPart[];
  /** Set while the agent holds it. */
  steering?: Promise<void>;
}

export interface InterjectionHooks {
  /** The agent has answered an offer, whether or not it holds the message now. */
  offered?(): void;
  delivered(id: string): void;
}

/** Messages that should reach a role within its running turn: the user's to the lead, and updates to the sidekick. */
export class Interjections {
  readonly #session: RoleSession;
  readonly #hooks: InterjectionHooks;
  #pending: Interjection[] = [];

  constructor(session: RoleSession, hooks: InterjectionHooks) {
    this.#session = session;
    this.#hooks = hooks;
  }

  get ids(): string[] {
    return this.#pending.map(({ id }) => id);
  }

  add(id: string, parts: PromptPart[]): void {
    this.#pending.push({ id, parts });
    this.offer();
  }

  /** Steers with each message that the agent does not hold. One that it refused while starting may pass later. */
  offer(): void {
    for (const message of this.#pending) {
      if (message.steering !== undefined) continue;
      const { queued, delivered } = this.#session.steer(message.parts) ?? NOT_STEERED;
      void queued.then(() => this.#hooks.offered?.());
      message.steering = delivered.then((arrived) => {
        message.steering = undefined;
        if (!arrived) return;
        this.#pending = this.#pending.filter((other) => other !== message);
        this.#hooks.delivered(message.id);
      });
    }
  }

  /** False, changing nothing, if the agent already holds it. */
  withdraw(id: string): boolean {
    if (this.#pending.some((message) => message.id === id && message.steering !== undefined)) return false;
    this.#pending = this.#pending.filter((message) => message.id !== id);
    return true;
  }

  /** After a turn: resolves once it is known of each message whether it arrived. */
  settled(): Promise<unknown> {
    return Promise.all(this.#pending.map(({ steering }) => steering));
  }

  /** Removes and returns those that have not arrived. */
  takeRest(): Pick<Interjection, "id" | "parts">[] {
    return this.#pending.splice(0);
  }
}
