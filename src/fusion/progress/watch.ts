import type { TurnOutcome } from "../model/agent-state.ts";
import type { ChatEvent } from "../model/events.ts";
import type { Choice } from "../model/questions.ts";
import type { Role } from "../model/roles.ts";
import type { HandoffEntry } from "../model/state.ts";
import { isOpenCall } from "../model/tool-call.ts";
import { type PromptPart, type Steering, textPart } from "../ports/agent.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import { fromFusion, oneLine } from "../text/strings.ts";
import { FRUITLESS, fruitlessHandoffs } from "./fruitless-handoffs.ts";
import { Repetition } from "./repetition.ts";
import { type Step, stepOfCall } from "./steps.ts";

const WEIGHT_BEFORE_WARNING = 3 * FRUITLESS;
const WEIGHT_BEFORE_PAUSE = 5 * FRUITLESS;
/** After this many steps with something new, another loop gets a warning of its own. */
const NEWS_THAT_FORGIVES = 10;
const ADVICE = "Do something different, or end your turn and say what blocks you. If it goes on, you will be paused.";
const CHOICES: Choice[] = [
  { id: "continue", label: "Continue" },
  { id: "stop", label: "Stop", declines: true },
];

/** Why a prompt was cancelled. Cancelling is the one way to hold any agent, or to reach one that cannot be steered. */
interface Interruption {
  type: "warn" | "pause";
  loop: string;
}

interface WatchedPrompt {
  abort: AbortController;
  interruption?: Interruption;
}

/** Watches one role for loops. It warns the role once, and then pauses it until the user has decided. */
export class ProgressWatch {
  readonly #role: Role;
  readonly #scope: ChatScope;
  readonly #steer: (parts: PromptPart[]) => Steering | undefined;
  /** The calls that have been counted, since an agent may report a call's end twice. */
  readonly #counted = new Set<string>();
  #repetition = new Repetition();
  #warning: "none" | "sent" | "heard" = "none";
  /** The key of the first entry since the user last had a say. */
  #since: number;
  #prompt: WatchedPrompt | undefined;

  constructor(role: Role, scope: ChatScope, steer: (parts: PromptPart[]) => Steering | undefined) {
    this.#role = role;
    this.#scope = scope;
    this.#steer = steer;
    this.#since = scope.recorder.state.nextKey;
    scope.recorder.feed.subscribe((event) => this.#observe(event));
  }

  /** Runs `prompt` to its end, which takes a further prompt after each interruption. */
  async during(
    first: PromptPart[],
    signal: AbortSignal,
    prompt: (parts: PromptPart[], signal: AbortSignal) => Promise<TurnOutcome>,
  ): Promise<TurnOutcome> {
    // Each brief is a new task, while a lead's loop can span many wakes.
    if (this.#role === "sidekick") this.#forget();
    for (let parts = first; ; ) {
      const running: WatchedPrompt = { abort: new AbortController() };
      this.#prompt = running;
      this.#counted.clear();
      const outcome = await prompt(parts, AbortSignal.any([signal, running.abort.signal]));
      this.#prompt = undefined;
      if (!running.interruption || signal.aborted) return outcome;
      const { type, loop } = running.interruption;
      if (type === "warn") this.#warned(loop);
      else if (!(await this.#userLetsGoOn(loop, signal))) return { type: "cancelled" };
      const text = `You were paused for making no progress. ${loop} The user lets you go on.`;
      parts = textPart(fromFusion(type === "warn" ? warningOf(loop) : text));
    }
  }

  saw(step: Step): void {
    const loop = this.#repetition.add(step);
    if (this.#repetition.news >= NEWS_THAT_FORGIVES) this.#warning = "none";
    // The calls of one answer were all made before the warning could be heard.
    if (!loop || this.#warning === "sent") return;
    if (this.#warning === "heard") this.#interrupt({ type: "pause", loop });
    else this.#warn(loop);
  }

  /** The warning that goes to the lead with the report of the handoff that has just ended, if one is due. */
  handoffWarning(): string | undefined {
    const isDue = (handoffs: HandoffEntry[]): boolean => this.#fruitless(handoffs).weight >= WEIGHT_BEFORE_WARNING;
    const { handoffs } = this.#scope.recorder.state;
    return isDue(handoffs) && !isDue(handoffs.slice(0, -1)) ? warningOf(this.#handoffLoop) : undefined;
  }

  /** False, having paused the lead, if too many handoffs have come to nothing. */
  allowsHandoff(): boolean {
    if (this.#fruitless().weight < WEIGHT_BEFORE_PAUSE) return true;
    this.#interrupt({ type: "pause", loop: this.#handoffLoop });
    return false;
  }

  #fruitless(handoffs = this.#scope.recorder.state.handoffs): { count: number; weight: number } {
    return fruitlessHandoffs(handoffs, this.#since);
  }

  get #handoffLoop(): string {
    const { reason, check } = this.#scope.recorder.state.handoffs.at(-1)?.report ?? {};
    const why = reason ?? (check?.result === "failed" ? `The check “${check.command}” failed.` : undefined);
    return `${this.#fruitless().count} handoffs in a row came to nothing.${why ? ` The last: ${oneLine(why, 300)}` : ""}`;
  }

  #observe(event: ChatEvent): void {
    if ((this.#role === "lead" && event.type === "user") || this.#isUsersWord(event)) this.#forget();
    if (event.type !== "tool" || event.role !== this.#role || event.call.check) return;
    const { call } = event;
    if (isOpenCall(call) || call.status === "cancelled" || this.#counted.has(call.id)) return;
    this.#counted.add(call.id);
    this.saw(stepOfCall(call));
  }

  #isUsersWord(event: ChatEvent): boolean {
    return this.#role === "lead" ? event.type === "queued" : event.type === "handoff-update" && event.by === "user";
  }

  #forget(): void {
    this.#repetition = new Repetition();
    this.#warning = "none";
    this.#since = this.#scope.recorder.state.nextKey;
  }

  #warn(loop: string): void {
    const prompt = this.#prompt;
    const steering = this.#steer(textPart(fromFusion(warningOf(loop))));
    if (!steering) return this.#interrupt({ type: "warn", loop });
    this.#warning = "sent";
    void steering.delivered.then((delivered) => {
      if (this.#warning !== "sent") return;
      if (delivered) this.#warned(loop);
      else this.#warning = "none";
    });
    void steering.queued.then((queued) => {
      if (!queued && this.#prompt === prompt) this.#interrupt({ type: "warn", loop });
    });
  }

  #warned(loop: string): void {
    this.#warning = "heard";
    this.#repetition.restart();
    const text = `The ${this.#role} was told that it is making no progress. ${loop}`;
    this.#scope.recorder.emit({ type: "notice", level: "info", role: this.#role, text });
  }

  #interrupt(interruption: Interruption): void {
    if (!this.#prompt) return;
    this.#prompt.interruption ??= interruption;
    this.#prompt.abort.abort();
  }

  /** Writing to the role is an answer too. On false, the chat is being stopped. */
  async #userLetsGoOn(loop: string, signal: AbortSignal): Promise<boolean> {
    const { inquiries, ports, recorder, halt } = this.#scope;
    const title = `The ${this.#role} is making no progress.`;
    if (!ports.attended) {
      this.#forget();
      // What an invocation agent did must not be stored, and the reason is.
      halt(this.#role === "sidekick" && recorder.sidekickIsSecret ? title : `${title} ${loop}`);
      return false;
    }
    const written = new AbortController();
    const unsubscribe = recorder.feed.subscribe((event) => this.#isUsersWord(event) && written.abort());
    const question = { kind: "progress", title, detail: `${loop} It is paused.`, choices: CHOICES } as const;
    const answer = await inquiries.ask(this.#role, question, AbortSignal.any([signal, written.signal]));
    unsubscribe();
    this.#forget();
    if (signal.aborted) return false;
    if (answer || written.signal.aborted) return true;
    halt();
    return false;
  }
}

function warningOf(loop: string): string {
  return `You are making no progress. ${loop} ${ADVICE}`;
}
