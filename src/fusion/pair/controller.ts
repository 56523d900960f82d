import type { HandoffStatus, Report } from "../model/events.ts";
import { elapsedMs } from "../model/state.ts";
import type { SidekickCall, ToolReply } from "../ports/agent.ts";
import { checkCanBeReadonly } from "../role/access.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import type { RoleSession } from "../role/role-session.ts";
import { fromFusion } from "../text/strings.ts";
import { messageOf } from "../util/errors.ts";
import { escalateIfStuck } from "./escalation.ts";
import { type Dispatch, Handoff } from "./handoff.ts";
import type { Mail } from "./mail.ts";
import { needsLead } from "./sidekick-first.ts";

interface Running {
  handoff: Handoff;
  /** Resolves once the report is recorded and has gone to its owner. */
  ended: Promise<void>;
  wakes: boolean;
}

/** Why a wait ends without a report. A lead that is `gone` is handed nothing, since it would never see it. */
type Release = "time" | "user" | "gone";

export interface ControllerHooks {
  /** How long a call of the lead's may block. */
  blockSeconds(): number;
  /** True, once for each message, when the user has written and the lead should stop waiting. */
  userHasWritten(): boolean;
  /** What the lead must hear with the report of the handoff that has just ended. */
  warning(): string | undefined;
  /** A handoff has ended and no waiter took its report, or the gate has emptied. */
  settled(): void;
}

/** The pair's rules: one handoff at a time, and exactly one owner for each report. */
export class FusionController {
  readonly #scope: ChatScope;
  readonly #session: RoleSession;
  readonly #mail: Mail;
  readonly #hooks: ControllerHooks;
  #running: Running | undefined;
  #waiter: ((release?: Release) => void) | undefined;
  #gate: Promise<unknown> = Promise.resolve();
  #atGate = 0;
  /** Rises with every stop, which turns back the dispatches still at the gate. */
  #stops = 0;
  /** The message of the lead's last dispatch, while no reply to it has arrived. */
  #unanswered: string | undefined;

  constructor(scope: ChatScope, session: RoleSession, mail: Mail, hooks: ControllerHooks) {
    this.#scope = scope;
    this.#session = session;
    this.#mail = mail;
    this.#hooks = hooks;
  }

  get busy(): boolean {
    return this.#running !== undefined || this.#atGate > 0;
  }

  /** The lead's `sidekick` tool. */
  async sidekick({ message, block, ...terms }: SidekickCall, signal: AbortSignal): Promise<ToolReply> {
    if (!message.trim()) return { text: "The message is empty. Say what the sidekick should do.", isError: true };
    // An agent whose call timed out sends it again; the job must not run twice.
    const repeated = message === this.#unanswered && (this.busy || this.#scope.recorder.state.unread.length > 0);
    this.#unanswered = message;
    const stops = this.#stops;
    try {
      const did = await (repeated
        ? this.#gate.then(() => "repeated")
        : this.dispatch({ ...terms, text: message, by: "lead" }));
      if (block || !this.#running) return await this.#wait(Number.POSITIVE_INFINITY, signal);
      const { number } = this.#running.handoff.entry;
      const news = did === "updated" ? `Update accepted for handoff ${number}.` : `Handoff ${number} started.`;
      return this.#reply(`${news} Its report will wake you.`, signal);
    } catch (error) {
      this.#unanswered = undefined;
      const text = messageOf(error);
      if (stops === this.#stops) {
        this.#scope.recorder.emit({ type: "notice", level: "warning", text: `A handoff was refused. ${text}` });
      }
      return { text, isError: true };
    }
  }

  /** The lead's `read_sidekick` tool. */
  async read(
    { block, timeoutSeconds }: { block: boolean; timeoutSeconds?: number },
    signal: AbortSignal,
  ): Promise<ToolReply> {
    await this.#gate;
    if (this.#scope.recorder.state.unread.length > 0) return this.#reply(this.#progress(), signal);
    const page = this.#running || signal.aborted ? "" : this.#mail.readOn();
    return page ? { text: page } : this.#wait(block ? (timeoutSeconds ?? Number.POSITIVE_INFINITY) : 0, signal);
  }

  /** The lead's `stop_sidekick` tool. */
  async stopForLead(signal: AbortSignal): Promise<ToolReply> {
    await this.stop("stopped", "You stopped it.");
    return this.#reply(this.#progress(), signal);
  }

  /** Starts a handoff, or updates the running one. Rejects, having done neither, if that is refused or stopped. */
  dispatch(dispatch: Dispatch): Promise<"started" | "updated"> {
    const stops = this.#stops;
    this.#atGate++;
    const passing = this.#gate.then(async () => {
      if (this.#running && !this.#running.handoff.takesUpdates) await this.#running.ended;
      if (stops !== this.#stops) throw new Error("The work was stopped before this message reached the sidekick.");
      this.check();
      if (dispatch.readonly) checkCanBeReadonly(this.#session.traits);
      if (!this.#running) return this.#start(dispatch);
      this.#running.handoff.update(dispatch);
      return "updated";
    });
    const leave = (): void => {
      this.#atGate--;
      if (!this.busy) this.#hooks.settled();
    };
    this.#gate = passing.then(leave, leave);
    return passing;
  }

  /** Passes news of the user's to the running handoff, and starts none. False if none takes updates. */
  inform(text: string): boolean {
    const handoff = this.#running?.handoff;
    if (!handoff?.takesUpdates) return false;
    handoff.update({ text, by: "user" });
    return true;
  }

  /** Throws if the sidekick can take no work. */
  check(): void {
    if (!this.#scope.settings().enabled) throw new Error("The sidekick is switched off, so the lead works alone.");
    this.#session.check();
  }

  /** Cancels the running handoff. Its report goes to a waiter or with the lead's next prompt, but wakes nobody. */
  async stop(status: HandoffStatus, reason: string): Promise<void> {
    this.#stops++;
    this.#unanswered = undefined;
    const running = this.#running;
    if (running) running.wakes = false;
    running?.handoff.cancel(status, reason);
    await Promise.all([running?.ended, this.#gate, running && this.#scope.jobs.stopStarted(running.handoff.entry.id)]);
  }

  releaseWaiter(release: Release): void {
    this.#waiter?.(release);
  }

  get hasWaiter(): boolean {
    return this.#waiter !== undefined;
  }

  #start(dispatch: Dispatch): "started" {
    escalateIfStuck(this.#scope);
    const handoff = new Handoff(this.#scope, this.#session, dispatch);
    const running: Running = {
      handoff,
      wakes: true,
      ended: handoff.report.then((report) => this.#end(running, report)),
    };
    this.#running = running;
    return "started";
  }

  #end({ handoff, wakes }: Running, report: Report): void {
    const { first } = handoff;
    this.#running = undefined;
    this.#scope.recorder.emit({ type: "handoff-end", id: handoff.entry.id, report });
    this.#scope.budget.warnIfBlind("sidekick");
    const warning = this.#hooks.warning();
    if (warning) this.#mail.note(warning);
    if (wakes && !handoff.wasGivenBack && (!first || needsLead(report))) {
      if (first) this.#mail.note(this.#scope.ports.prompts.review);
      this.#mail.wakeFor(handoff.entry.id, first ? handoff.attachments : []);
    }
    this.#waiter?.();
    this.#hooks.settled();
  }

  #wait(seconds: number, signal: AbortSignal): Promise<ToolReply> | ToolReply {
    const limit = Math.min(seconds, this.#hooks.blockSeconds());
    if (!this.#running || limit <= 0 || signal.aborted) return this.#reply(this.#progress(), signal);
    if (this.#hooks.userHasWritten()) return this.#reply(this.#progress("user"), signal);
    // The newer call owns the report: the older may be one that its agent has given up on without a word.
    this.#waiter?.("gone");
    const { ports, recorder } = this.#scope;
    const reply = Promise.withResolvers<ToolReply>();
    const waiter = (release?: Release): void => {
      this.#waiter = undefined;
      cancelTimer?.();
      signal.removeEventListener("abort", onAbort);
      recorder.emit({ type: "lead-waiting", waiting: false });
      const progress = this.#progress(release);
      reply.resolve(release === "gone" ? { text: progress } : this.#reply(progress, signal));
    };
    const onAbort = (): void => waiter("gone");
    const cancelTimer = Number.isFinite(limit) ? ports.clock.after(limit * 1000, () => waiter("time")) : undefined;
    signal.addEventListener("abort", onAbort);
    this.#waiter = waiter;
    recorder.emit({ type: "lead-waiting", waiting: true });
    return reply.promise;
  }

  /** Hands over the mail in the same step as it is taken, so that no report can have two owners. */
  #reply(news: string, signal: AbortSignal): ToolReply {
    if (signal.aborted) return { text: news };
    this.#unanswered = undefined;
    const letter = this.#mail.collect({ inReply: true });
    letter.delivered();
    return { text: [letter.text, news && fromFusion(news)].filter(Boolean).join("\n\n") };
  }

  #progress(release?: Release): string {
    const { ports, recorder } = this.#scope;
    const entry = this.#running?.handoff.entry;
    if (!entry) return recorder.state.unread.length > 0 ? "" : "No handoff is running, and you have had every report.";
    const seconds = Math.round(elapsedMs(entry, ports.clock.now()) / 1000);
    const next =
      release === "user"
        ? "The user has written to you; if the message does not follow, end your turn to get it."
        : "Do not poll: end your turn, and its report will wake you.";
    return `Handoff ${entry.number} is still running (${seconds} s so far). ${next}`;
  }
}
