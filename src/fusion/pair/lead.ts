import type { TurnOutcome } from "../model/agent-state.ts";
import type { EventOf } from "../model/events.ts";
import { isPlanning } from "../model/plan-mode.ts";
import type { QuestionEntry } from "../model/state.ts";
import { writesFiles } from "../model/tool-call.ts";
import type { AgentUpdate, LeadTools, ToolReply } from "../ports/agent.ts";
import { textPart } from "../ports/agent.ts";
import { stepOfReply } from "../progress/steps.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import { Interjections } from "../role/interjections.ts";
import { RoleSession } from "../role/role-session.ts";
import { fromFusion } from "../text/strings.ts";
import { messageOf } from "../util/errors.ts";
import { newId } from "../util/ids.ts";
import { unlessAborted } from "../util/promises.ts";
import { messageParts, storeAttachment } from "./attachments.ts";
import type { Message } from "./chat.ts";
import type { FusionController } from "./controller.ts";
import { hasEmbeddedCommands, runEmbeddedCommands } from "./embedded-commands.ts";
import { callsLeadCommand, openingOf, routingAdvice, type Written, withoutRepeats, wordsOf } from "./lead-prompt.ts";
import type { Mail } from "./mail.ts";

const GO_ON = "Go on from where you were cut off.";

/** The lead's work from a message or a wake until its answer. */
interface Stint {
  /** Aborted by a stop, and when the turn ends. */
  abort: AbortController;
  /** How it ends, once it has been stopped. */
  cut?: EventOf<"lead-end">["outcome"];
  ended: Promise<void>;
}

export interface LeadHooks {
  /** The lead's agent is up and thinking. */
  thinking(): void;
  /** A turn has ended. */
  settled(): void;
}

/** Runs the lead's turns, one at a time: for the user's messages, and to wake it with a report. */
export class Lead {
  readonly session: RoleSession;
  readonly #scope: ChatScope;
  readonly #mail: Mail;
  readonly #controller: FusionController;
  readonly #hooks: LeadHooks;
  readonly #urgent: Interjections;
  /** The urgent messages for which a wait has already been cut short. */
  readonly #announced = new Set<string>();
  #turn: Stint | undefined;
  /** After a stop or a failure, queued messages wait for the user to go on. */
  #halted = true;
  #hasTools = false;
  /** The lead's own question, if one was open when the latest urgent message was sent. */
  #repliedTo: QuestionEntry | undefined;

  constructor(scope: ChatScope, mail: Mail, controller: FusionController, hooks: LeadHooks) {
    this.#scope = scope;
    this.#mail = mail;
    this.#controller = controller;
    this.#hooks = hooks;
    this.session = new RoleSession("lead", scope, () => {
      this.#hasTools = this.#paired;
      return this.#hasTools ? this.#tools() : undefined;
    });
    this.#urgent = new Interjections(this.session, {
      // The wait ends only once the agent holds the message, so that both reach the same model call.
      offered: () => {
        if (controller.hasWaiter && this.announceUrgent()) controller.releaseWaiter("user");
        const asked = this.#repliedTo;
        if (asked?.question.byMessage)
          scope.inquiries.answer(asked.id, { choice: asked.question.byMessage, inMessage: true });
      },
      delivered: (id) => this.#steered(id),
    });
  }

  get busy(): boolean {
    return this.#turn !== undefined;
  }

  send({ text, attachments = [], delivery = "steer" }: Message): void {
    const { recorder } = this.#scope;
    const written = { id: newId(), text, attachments: attachments.map((each) => storeAttachment(recorder, each)) };
    this.#halted = false;
    if (!this.#turn) return this.#begin("user", [...recorder.state.queued, written]);
    recorder.emit({ type: "queued", ...written });
    if (delivery === "queue") return;
    this.#repliedTo = recorder.state.questions.find(({ question }) => question.byMessage);
    this.#urgent.add(written.id, messageParts(recorder, text, attachments));
  }

  withdraw(id: string): void {
    if (!this.#urgent.withdraw(id)) throw new Error("That message is already on its way to the lead.");
    this.#scope.recorder.emit({ type: "withdrawn", id });
  }

  retry(): void {
    if (this.#turn) throw new Error("The lead is already working.");
    const { state } = this.#scope.recorder;
    const last = state.turns.at(-1);
    if (!last) throw new Error("There is nothing to retry.");
    // A turn has one set of changes, so more work after it has changed files is a turn of its own.
    if (!last.changes || last.changes.files.length > 0) return this.send({ text: GO_ON });
    this.#halted = false;
    this.#begin("user", state.queued, last.id);
  }

  /** Starts a turn if one is due and none runs. */
  resume(): void {
    if (this.#turn) return;
    const { queued } = this.#scope.recorder.state;
    if (queued.length > 0 && !this.#halted) this.#begin("user", queued);
    else if (this.#mail.wakeDue) this.#begin("wake", []);
  }

  async stop(outcome: EventOf<"lead-end">["outcome"]): Promise<void> {
    this.#halted = true;
    const turn = this.#turn;
    if (!turn) return;
    if (!turn.cut || turn.cut.type === "cancelled") turn.cut = outcome;
    this.#scope.recorder.emit({ type: "stopping", role: "lead" });
    turn.abort.abort();
    await turn.ended;
  }

  /** True once for each message that the lead should stop waiting for. */
  announceUrgent(): boolean {
    const fresh = this.#urgent.ids.filter((id) => !this.#announced.has(id));
    for (const id of fresh) this.#announced.add(id);
    return fresh.length > 0;
  }

  /** Once the lead has its tools it keeps them, because another list would void its cache. */
  get #paired(): boolean {
    return this.#scope.recorder.state.paired || this.#scope.settings().enabled;
  }

  #begin(cause: "user" | "wake", messages: Written[], retried?: string): void {
    const { recorder, tracker, settings } = this.#scope;
    const ended = Promise.withResolvers<void>();
    const turn: Stint = { abort: new AbortController(), ended: ended.promise };
    this.#turn = turn;
    for (const { id, text, attachments } of messages)
      recorder.emit({ type: "user", id, text, attachments, to: "lead" });
    const turnId = messages.at(-1)?.id ?? retried;
    const saved = turnId === undefined ? Promise.resolve() : tracker.beginTurn(turnId);
    if (this.#hasTools !== this.#paired) this.session.vacate().catch(() => undefined);
    const mayDelegate = cause === "user" && settings().enabled;
    if (mayDelegate && this.#adviseOnce("guidance")) this.#mail.note(this.#scope.ports.prompts.guidance);
    recorder.emit({ type: "lead-start", cause, paired: this.#paired });
    void this.#run(turn, cause, saved)
      .catch((error) => ({ type: "failed", message: messageOf(error) }) as const)
      .then(async (outcome) => {
        const stopped = turn.abort.signal.aborted;
        turn.abort.abort();
        await this.#urgent.settled();
        this.#urgent.takeRest();
        this.#announced.clear();
        this.#turn = undefined;
        this.#halted ||= outcome.type === "failed" && !stopped;
        recorder.emit({ type: "lead-end", outcome: turn.cut ?? this.#returnRefused(outcome) });
        if (outcome.type === "done") this.#scope.budget.warnIfBlind("lead");
        ended.resolve();
        this.#hooks.settled();
      });
  }

  async #run(
    { abort: { signal } }: Stint,
    cause: "user" | "wake",
    saved: Promise<void>,
  ): ReturnType<RoleSession["prompt"]> {
    const { recorder } = this.#scope;
    const { state } = recorder;
    for (const message of withoutRepeats(state.unheard).filter(hasEmbeddedCommands)) {
      await unlessAborted(saved, signal);
      await runEmbeddedCommands(this.#scope, this.session, message, signal);
    }
    const unheard = [...state.unheard];
    const messages = withoutRepeats(unheard);
    const last = messages.at(-1);
    const request = last?.text ?? "";
    // The agent knows its own commands only at the very start of a prompt.
    const isCommand = cause === "user" && last !== undefined && callsLeadCommand(state, openingOf(last));
    const letter = isCommand ? undefined : this.#mail.collect();
    const [words = [], advice = []] =
      (await unlessAborted(
        Promise.all([
          wordsOf(this.#scope, messages),
          isCommand ? [] : routingAdvice(this.#scope, request, signal),
          saved,
        ]),
        signal,
      )) ?? [];
    const parts = [...textPart(letter?.text ?? ""), ...(letter?.attachments ?? []), ...words, ...advice];
    let thinking = false;
    return this.session.prompt(parts.length > 0 ? parts : textPart(fromFusion(GO_ON)), signal, {
      sent: () => this.#urgent.offer(),
      accepted: () => {
        letter?.delivered();
        for (const { id } of unheard) recorder.emit({ type: "heard", id });
      },
      update: (update) => {
        if (!thinking) this.#hooks.thinking();
        thinking = true;
        this.#observe(update);
      },
    });
  }

  /** A refused message would ride with every later one, and have that refused too. */
  #returnRefused(outcome: TurnOutcome): TurnOutcome {
    if (outcome.type !== "failed" || !outcome.refused) return outcome;
    const { recorder } = this.#scope;
    const { unheard } = recorder.state;
    for (const { id } of unheard) recorder.emit({ type: "withdrawn", id, refused: true });
    const { refused: _, ...failure } = outcome;
    return unheard.length > 0 ? { ...outcome, message: `${outcome.message} Your message was not sent.` } : failure;
  }

  #observe(update: AgentUpdate): void {
    if (update.type !== "tool") return;
    this.#urgent.offer();
    const edits = writesFiles(update.call) && !isPlanning(this.#scope.recorder.state);
    if (!edits || !this.#scope.settings().enabled || !this.#adviseOnce("reminder")) return;
    const { reminder } = this.#scope.ports.prompts;
    const steering = this.session.steer(textPart(fromFusion(reminder)));
    void Promise.resolve(steering?.delivered).then((delivered) => delivered || this.#mail.note(reminder));
  }

  #adviseOnce(topic: "guidance" | "reminder"): boolean {
    const { recorder, settings } = this.#scope;
    if (!settings().reminders || recorder.state.advised[topic]) return false;
    recorder.emit({ type: "advised", topic });
    return true;
  }

  #steered(id: string): void {
    const { recorder, tracker } = this.#scope;
    const message = recorder.state.queued.find((queued) => queued.id === id);
    if (!message) return;
    recorder.emit({ ...message, type: "user", to: "lead" });
    recorder.emit({ type: "heard", id: message.id });
    void tracker.beginTurn(message.id);
  }

  #tools(): LeadTools {
    const { prompts } = this.#scope.ports;
    const { watch } = this.session;
    const during = async (
      tool: string,
      run: (signal: AbortSignal) => Promise<ToolReply>,
      gone: AbortSignal,
    ): Promise<ToolReply> => {
      const signal = this.#turn?.abort.signal;
      if (!signal || signal.aborted) return { text: "Your turn has been stopped.", isError: true };
      this.session.confirm();
      this.#urgent.offer();
      if (tool === "sidekick" && !watch.allowsHandoff()) return { text: "You have been paused.", isError: true };
      const reply = await run(AbortSignal.any([signal, gone]));
      watch.saw(stepOfReply(tool, reply, this.#controller.busy));
      return reply;
    };
    return {
      descriptions: {
        sidekick: prompts["tool-sidekick"],
        read_sidekick: prompts["tool-read"],
        stop_sidekick: prompts["tool-stop"],
      },
      sidekick: (input, gone) => during("sidekick", (signal) => this.#controller.sidekick(input, signal), gone),
      read: (input, gone) => during("read_sidekick", (signal) => this.#controller.read(input, signal), gone),
      stop: (gone) => during("stop_sidekick", (signal) => this.#controller.stopForLead(signal), gone),
    };
  }
}
