import { ROLES, type Role } from "../model/roles.ts";
import { formatDollars, hasUnpricedSpend, tokenCount } from "../model/usage.ts";
import { unlessAborted } from "../util/promises.ts";
import type { Inquiries } from "./inquiries.ts";
import type { Recorder } from "./recorder.ts";

/** Holds both roles back once the chat has cost its budget, until the user says what to do. */
export class Budget {
  readonly #recorder: Recorder;
  readonly #inquiries: Inquiries;
  readonly #stopChat: () => void;
  readonly #warned = new Set<Role>();
  #asking: Promise<void> | undefined;

  constructor(recorder: Recorder, inquiries: Inquiries, stopChat: () => void) {
    this.#recorder = recorder;
    this.#inquiries = inquiries;
    this.#stopChat = stopChat;
  }

  get reached(): boolean {
    return this.#spent() >= this.#limit();
  }

  /** False when the work must not go on; `signal` has then been aborted, or is about to be. */
  async allows(role: Role, signal: AbortSignal): Promise<boolean> {
    while (!signal.aborted && this.reached) {
      this.#asking ??= this.#ask(role, signal).finally(() => {
        this.#asking = undefined;
      });
      await unlessAborted(this.#asking, signal);
    }
    return !signal.aborted;
  }

  /** Says once for each role that the budget cannot see what it spends. */
  warnIfBlind(role: Role): void {
    if (this.#limit() === Number.POSITIVE_INFINITY || !this.#isBlindTo(role) || this.#warned.has(role)) return;
    this.#warned.add(role);
    this.#recorder.emit({ type: "notice", level: "warning", text: blindness(role) });
  }

  #isBlindTo(role: Role): boolean {
    const { spend, spans } = this.#recorder.state[role];
    const reportsNothing = spans.some(({ end }) => end !== undefined) && spend.cost === null && tokenCount(spend) === 0;
    return hasUnpricedSpend(spend) || reportsNothing;
  }

  #spent(): number {
    return ROLES.reduce((sum, role) => sum + (this.#recorder.state[role].spend.cost ?? 0), 0);
  }

  #limit(): number {
    const { budgetRaisedTo, settings } = this.#recorder.state;
    return budgetRaisedTo ?? settings?.budget ?? Number.POSITIVE_INFINITY;
  }

  async #ask(role: Role, signal: AbortSignal): Promise<void> {
    const step = this.#recorder.state.settings?.budget ?? 0;
    const title = `This chat has cost ${formatDollars(this.#spent())}, which reaches its budget of ${formatDollars(this.#limit())}.`;
    const detail = ["Both roles are paused.", ...ROLES.filter((each) => this.#isBlindTo(each)).map(blindness)].join(
      " ",
    );
    const choices = [
      { id: "continue", label: `Allow ${formatDollars(step)} more` },
      { id: "stop", label: "Stop", declines: true },
    ];
    const raised = new AbortController();
    const unsubscribe = this.#recorder.feed.subscribe(() => this.reached || raised.abort());
    const question = { kind: "budget", title, detail, choices } as const;
    const answer = await this.#inquiries.ask(role, question, AbortSignal.any([signal, raised.signal]));
    unsubscribe();
    if (signal.aborted || !this.reached) return;
    if (answer) return this.#recorder.emit({ type: "budget-raised", limit: this.#spent() + step });
    this.#recorder.emit({ type: "notice", level: "warning", text: `${title} Raise it with /budget to go on.` });
    this.#stopChat();
  }
}

function blindness(role: Role): string {
  return `The ${role}'s cost is unknown, so the budget does not count it.`;
}
