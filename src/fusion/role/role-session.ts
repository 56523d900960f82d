import type { TurnOutcome } from "../model/agent-state.ts";
import type { Role } from "../model/roles.ts";
import type { ChatSettings } from "../model/settings.ts";
import type {
  AgentSession,
  AgentTraits,
  LeadTools,
  PromptPart,
  SessionClient,
  SessionSettings,
  Steering,
} from "../ports/agent.ts";
import { recapFor } from "../text/recap.ts";
import { cannotEnforceReadonly, messageOf } from "../util/errors.ts";
import { unlessAborted } from "../util/promises.ts";
import type { ChatScope } from "./chat-scope.ts";
import { RoleTurn, recordOfSession, type TurnObserver } from "./turn.ts";

const NOT_STEERED: Steering = { queued: Promise.resolve(false), delivered: Promise.resolve(false) };

/** One role's place in a chat: it opens the role's session on need, and runs one thing at a time in it. */
export class RoleSession {
  readonly #role: Role;
  readonly #scope: ChatScope;
  readonly #tools: () => LeadTools | undefined;
  #open: { session: AgentSession; traits: AgentTraits; applied: SessionSettings } | undefined;
  #turn: RoleTurn | undefined;
  #compaction: AbortController | undefined;
  /** Closing, configuring and compacting, which a prompt must not overtake. */
  #chores: Promise<unknown> = Promise.resolve();
  #recapDue = false;
  #barred: string | undefined;

  constructor(role: Role, scope: ChatScope, tools: () => LeadTools | undefined = () => undefined) {
    this.#role = role;
    this.#scope = scope;
    this.#tools = tools;
  }

  get traits(): AgentTraits {
    return this.#open?.traits ?? this.#scope.ports.agents.traits(this.#scope.settings()[`${this.#role}.agent`]);
  }

  get busy(): boolean {
    return this.#scope.recorder.state[this.#role].running || this.#compaction !== undefined;
  }

  /** What the session's settings are, or would be under `settings`. */
  wanted(settings: ChatSettings = this.#scope.settings()): SessionSettings {
    const { state } = this.#scope.recorder;
    const isSidekick = this.#role === "sidekick";
    const stronger = isSidekick && state.escalated ? settings["sidekick.strongerModel"] : null;
    const restricted = isSidekick && (settings["sidekick.tools"] === "readonly" || state.lead.planning);
    return {
      model: stronger ?? settings[`${this.#role}.model`],
      thinking: settings[`${this.#role}.thinking`],
      readonly: restricted || (this.#scope.ports.readonly && this.traits.enforcesReadonly),
      options: { ...state[this.#role].picked },
    };
  }

  /** Throws if the agent is unknown, or could not be kept from writing although it must be. */
  check(): void {
    const { label, enforcesReadonly } = this.traits;
    if (this.wanted().readonly && !enforcesReadonly) throw new Error(cannotEnforceReadonly(label));
  }

  warm(): void {
    // A failure shows when the role is needed.
    this.#chore(async () => this.#session().warm()).catch(() => undefined);
  }

  async prompt(parts: PromptPart[], signal: AbortSignal, observer: TurnObserver): Promise<TurnOutcome> {
    const { tracker, budget } = this.#scope;
    const turn = new RoleTurn(this.#role, this.#scope, signal, observer);
    try {
      this.check();
      const session = await unlessAborted(
        this.configure().then(() => this.#session()),
        signal,
      );
      // An outside agent writes straight to disk, so the snapshot must come first.
      if (session && !this.traits.gated) await unlessAborted(tracker.ready(), signal);
      if (!session || !(await budget.allows(this.#role, signal))) return { type: "cancelled" };
      const recap = this.#recapDue ? this.#recap() : "";
      this.#turn = turn;
      const outcome = await session.prompt(recap ? [{ type: "text", text: recap }, ...parts] : parts, signal);
      if (outcome.type === "done" || outcome.accepted) turn.confirm();
      return outcome;
    } catch (error) {
      return { type: "failed", message: messageOf(error), accepted: false, remedy: "choose-agent" };
    } finally {
      this.#turn = undefined;
      if (turn.accepted) this.#recapDue = false;
      turn.end();
    }
  }

  /** The agent has shown that it has the running prompt. */
  confirm(): void {
    this.#turn?.confirm();
  }

  steer(parts: PromptPart[]): Steering {
    return this.#turn && !this.#turn.signal.aborted && this.#open ? this.#open.session.steer(parts) : NOT_STEERED;
  }

  /** Brings an open session in line with `wanted`. Rejects if the agent refuses. */
  configure(wanted?: SessionSettings): Promise<void> {
    return this.#chore(async () => {
      const open = this.#open;
      if (!open) return;
      const settings = wanted ?? this.wanted();
      const changed = Object.entries(settings).filter(
        ([key, value]) => JSON.stringify(value) !== JSON.stringify(open.applied[key as keyof SessionSettings]),
      );
      if (changed.length > 0) await open.session.configure(Object.fromEntries(changed));
      open.applied = settings;
    });
  }

  /** Resolves to false if it was stopped. */
  async compact(): Promise<boolean> {
    const compaction = new AbortController();
    this.#compaction = compaction;
    try {
      await this.#chore(() => this.#session().compact(compaction.signal));
    } catch (error) {
      if (!compaction.signal.aborted) throw error;
    } finally {
      this.#compaction = undefined;
    }
    return !compaction.signal.aborted;
  }

  stopCompacting(): void {
    this.#compaction?.abort();
  }

  /** Ends the process. The next prompt opens a session from the role's checkpoint, if it has one. */
  vacate(): Promise<void> {
    const closing = this.#open?.session.close();
    this.#open = undefined;
    return this.#chore(async () => closing);
  }

  /** While there is a reason, no session is opened and prompts fail with it. */
  bar(reason: string | undefined): void {
    this.#barred = reason;
  }

  get barred(): string | undefined {
    return this.#barred;
  }

  #chore<Result>(run: () => Promise<Result>): Promise<Result> {
    const result = this.#chores.then(run);
    this.#chores = result.catch(() => undefined);
    return result;
  }

  #session(): AgentSession {
    if (this.#barred) throw new Error(this.#barred);
    if (this.#open) return this.#open.session;
    this.check();
    const { ports, recorder } = this.#scope;
    const { traits } = this;
    const role = this.#role;
    const { checkpoint, forkedFrom } = recorder.state[role];
    const invocation = traits.lifetime === "invocation";
    if (role === "lead" && invocation && !recorder.state.ephemeral) {
      throw new Error(`${traits.label} is an invocation agent, so it cannot lead a stored chat. Start a new chat.`);
    }
    if (role === "sidekick") recorder.sidekickIsSecret = invocation;
    const dirOf = (chat?: string): string | undefined =>
      recorder.state.ephemeral || invocation ? undefined : ports.journal.contextDir(role, chat);
    const origin = forkedFrom && dirOf(forkedFrom);
    // A fork must never continue its origin's session, so one that cannot be copied starts from the transcript.
    const resume =
      checkpoint && (origin || !forkedFrom)
        ? { checkpoint, ...(origin && { fork: { contextDir: origin } }) }
        : undefined;
    const tools = this.#tools();
    const applied = this.wanted();
    const session = ports.agents.open({
      ...applied,
      agent: this.#scope.settings()[`${role}.agent`],
      role,
      instructions: role === "sidekick" || tools ? ports.prompts[role] : "",
      tools,
      contextDir: dirOf(),
      resume,
      client: this.#client(() => this.#open?.session === session),
    });
    this.#recapDue = !resume && recapFor(recorder.state, role) !== "";
    this.#open = { session, traits, applied };
    return session;
  }

  #recap(): string {
    const { recorder } = this.#scope;
    const recap = recapFor(recorder.state, this.#role);
    const text = `The ${this.#role} starts a fresh session from the transcript, without its earlier tool output.`;
    if (recap) recorder.emit({ type: "notice", level: "info", text });
    return recap;
  }

  #client(isCurrent: () => boolean): SessionClient {
    const { ports, budget, inquiries, recorder } = this.#scope;
    const isReadonly = (): boolean => ports.readonly || this.wanted().readonly;
    const workSignal = (): AbortSignal | undefined => (this.#turn ?? this.#compaction)?.signal;
    return {
      update: (update) => {
        if (this.#turn) this.#turn.record(update);
        // What a closing session still spends is real; the rest would speak for its successor.
        else if (isCurrent() || update.type === "usage") recordOfSession(this.#scope, this.#role, update);
      },
      permit: async (request, signal) => this.#turn?.permit(request, signal, isReadonly) ?? false,
      ask: (question, signal) => inquiries.ask(this.#role, question, AbortSignal.any([signal, workSignal() ?? signal])),
      mayCallModel: async () => {
        const signal = workSignal();
        if (signal) return budget.allows(this.#role, signal);
        // Between turns, a call only keeps the lead's cache warm for the wake that is to come.
        return this.#role === "lead" && recorder.state.handoff !== undefined && !budget.reached;
      },
      recap: () => this.#recap(),
    };
  }
}
