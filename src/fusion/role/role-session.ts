import type { TurnOutcome } from "../model/agent-state.ts";
import type { Role } from "../model/roles.ts";
import type { ChatSettings } from "../model/settings.ts";
import type {
  Agent,
  AgentClient,
  AgentSettings,
  AgentTraits,
  CommandResult,
  LeadTools,
  OwnCommand,
  PromptPart,
  Steering,
} from "../ports/agent.ts";
import { textPart } from "../ports/agent.ts";
import { AgentFailure, NeedsUser, otherLifetime, PromptRefused } from "../ports/agent-failure.ts";
import { ProgressWatch } from "../progress/watch.ts";
import { recapFor, shorterThan } from "../text/recap.ts";
import { fromFusion } from "../text/strings.ts";
import { messageOf } from "../util/errors.ts";
import { SerialQueue, unlessAborted } from "../util/promises.ts";
import { accessNews, accessOf, checkAccess, READONLY } from "./access.ts";
import { agentSettingsOf, changedSettings, placeOf } from "./agent-spec.ts";
import type { ChatScope } from "./chat-scope.ts";
import { RoleTurn, recordOfSession, type TurnObserver } from "./turn.ts";

const TOO_LONG = /too (long|large|many tokens)|(context|token)[ _](length|limit|size|window)|\b413\b/i;

interface OpenAgent {
  agent: Agent;
  traits: AgentTraits;
  starting?: Promise<void>;
  /** What it was last told. Absent until it has started. */
  settings?: AgentSettings;
  /** Its context holds the conversation so far. */
  remembers: boolean;
}

/** One role's conversation, across as many processes as it takes. It runs one thing at a time. */
export class RoleSession {
  /** While there is a reason, no agent is opened and prompts fail with it. */
  barred: string | undefined;
  readonly watch: ProgressWatch;
  readonly #role: Role;
  readonly #scope: ChatScope;
  readonly #tools: () => LeadTools | undefined;
  /** Opening, closing and configuring, which a prompt must not overtake. Some agents allow a session one process only. */
  readonly #chores = new SerialQueue();
  #open: OpenAgent | undefined;
  #keepsake: object | undefined;
  #turn: RoleTurn | undefined;
  #compaction: { abort: AbortController; ended: Promise<unknown> } | undefined;

  constructor(role: Role, scope: ChatScope, tools: () => LeadTools | undefined = () => undefined) {
    this.#role = role;
    this.#scope = scope;
    this.#tools = tools;
    this.watch = new ProgressWatch(role, scope, (parts) => this.steer(parts));
  }

  get traits(): AgentTraits {
    return this.#open?.traits ?? this.#scope.ports.agents.traits(this.#scope.settings()[`${this.#role}.agent`]);
  }

  get busy(): boolean {
    return this.#scope.recorder.state[this.#role].running || this.#compaction !== undefined;
  }

  /** What the agent's settings are, or would be under `settings`. */
  wanted(settings: ChatSettings = this.#scope.settings()): AgentSettings {
    return agentSettingsOf(this.#scope, this.#role, settings);
  }

  /** Throws if the agent is unknown, or could not be kept from writing although it must be. */
  check(): void {
    checkAccess(this.#scope, this.#role, this.traits);
  }

  /** Starts a durable agent ahead of need. Does nothing for an invocation agent. */
  async start(): Promise<void> {
    if (this.traits.lifetime !== "durable") return;
    if (this.#turn) await this.#open?.starting;
    else await this.#start(await this.#usableAgent());
  }

  /** As `start`, but a failure shows only later, when the role is needed. */
  warm(): void {
    this.start().catch(() => undefined);
  }

  /** Never rejects. Aborting `signal` cancels the turn, during start-up too. */
  prompt(first: PromptPart[], signal: AbortSignal, observer: TurnObserver): Promise<TurnOutcome> {
    return this.watch.during(first, signal, (parts, cancel) =>
      this.#prompt(parts, cancel, parts === first ? observer : { ...observer, accepted: undefined }),
    );
  }

  async #prompt(given: PromptPart[], signal: AbortSignal, observer: TurnObserver): Promise<TurnOutcome> {
    if (!this.#open?.remembers) this.#scope.ports.repository?.prepare();
    if (this.#compaction) await unlessAborted(this.#compaction.ended, signal);
    const settingUp = this.#scope.setUpWorktree?.(this.#role, signal);
    const news = settingUp && (await settingUp);
    const parts = news ? [...given, ...textPart(fromFusion(news))] : given;
    return this.#attempt(parts, signal, observer);
  }

  /** Only the agent knows its model's window, so a recap is cut for as long as the prompt is refused as too long. */
  async #attempt(
    parts: PromptPart[],
    signal: AbortSignal,
    observer: TurnObserver,
    recapLength?: number,
  ): Promise<TurnOutcome> {
    const { tracker, budget, ports } = this.#scope;
    if (signal.aborted) return { type: "cancelled" };
    const turn = new RoleTurn(this.#role, this.#scope, signal, observer);
    let recap = "";
    try {
      return await this.#run(turn, async (open) => {
        // An agent that writes straight to disk must not begin before the snapshot is taken.
        if (!open.traits.actsThroughFusion) await unlessAborted(tracker.ready(), signal);
        const repository = open.remembers ? undefined : ports.repository;
        const note = repository && (await unlessAborted(repository.describe(), signal));
        if (signal.aborted || !(await budget.allows(this.#role, signal))) return { type: "cancelled" };
        recap = open.remembers ? "" : this.#recap(recapLength);
        const prompt = [...textPart(recap), ...parts, ...textPart(note ? fromFusion(note) : "")];
        return { type: await this.#send(open, prompt, turn, observer) };
      });
    } catch (error) {
      if (signal.aborted) return { type: "cancelled" };
      const refused = error instanceof PromptRefused && !turn.accepted;
      const shorter = refused && TOO_LONG.test(error.message) && shorterThan(recap);
      if (shorter) return this.#attempt(parts, signal, observer, shorter);
      const remedy = error instanceof AgentFailure ? error.remedy : "choose-agent";
      return { type: "failed", message: messageOf(error), ...(remedy && { remedy }), ...(refused && { refused }) };
    }
  }

  /** Between prompts. The agent need not have started. */
  async runCommand(call: OwnCommand, turn: RoleTurn, show: (output: string) => void): Promise<CommandResult> {
    return (this.#open ?? (await this.#usableAgent(turn.signal))).agent.runCommand(call, turn, show);
  }

  /** The agent has shown that it has the running prompt. */
  confirm(): void {
    this.#turn?.accept();
  }

  /** `undefined` if the agent cannot be steered, or not now. */
  steer(parts: PromptPart[]): Steering | undefined {
    return this.#turn?.signal.aborted === false && !this.#compaction ? this.#open?.agent.steer(parts) : undefined;
  }

  /** Brings a running agent in line with `wanted`; any other gets its settings as it starts. Rejects if it refuses. */
  configure(wanted?: AgentSettings): Promise<void> {
    return this.#chores.run(async () => {
      const open = this.#open;
      if (!open?.settings || !open.agent.usable) return;
      const settings = wanted ?? this.wanted();
      await open.agent.configure(changedSettings(open.settings, settings));
      open.settings = settings;
    });
  }

  /** Resolves to false if it was stopped. */
  async compact(): Promise<boolean> {
    const abort = new AbortController();
    const turn = new RoleTurn(this.#role, this.#scope, abort.signal, {});
    const compacting = this.#run(turn, async ({ agent, remembers }) => {
      if (!remembers) throw new Error("There is nothing to compact yet.");
      await agent.compact(turn);
    });
    this.#compaction = { abort, ended: compacting.catch(() => undefined) };
    try {
      await compacting;
    } catch (error) {
      if (!abort.signal.aborted) throw error;
    } finally {
      this.#compaction = undefined;
    }
    return !abort.signal.aborted;
  }

  stopCompacting(): void {
    this.#compaction?.abort.abort();
  }

  /** Ends the process. The next prompt starts another from the role's checkpoint, if it has one. */
  vacate(): Promise<void> {
    const closing = this.#open?.agent.close();
    this.#open = undefined;
    return this.#chores.run(() => closing);
  }

  async isOccupied(): Promise<boolean> {
    return (await this.#open?.agent.isOccupied?.()) ?? false;
  }

  /** As `vacate`, unless that would lose anything of the context. */
  async rest(): Promise<void> {
    const open = this.#open;
    if (open?.traits.lifetime !== "durable") return;
    if (open.remembers && open.agent.usable) {
      const { contextDir, resume } = placeOf(this.#scope, this.#role, open.traits);
      this.#keepsake = contextDir && resume ? open.agent.keepsake?.() : undefined;
      if (!this.#keepsake) return;
    }
    await this.vacate();
  }

  /** Does the work on a started agent. The user is asked once for each thing that the agent needs first. */
  async #run<Result>(turn: RoleTurn, work: (open: OpenAgent) => Promise<Result>): Promise<Result> {
    const { signal } = turn;
    const obtained = new Set<NeedsUser["need"]>();
    this.#turn = turn;
    try {
      for (;;) {
        try {
          const open = await unlessAborted(this.#ready(signal), signal);
          if (!open) throw signal.reason;
          return await work(open);
        } catch (error) {
          if (!(error instanceof NeedsUser) || obtained.has(error.need) || signal.aborted) throw error;
          obtained.add(error.need);
          await error.obtain(signal);
        }
      }
    } finally {
      // A start that was cancelled or has failed leaves nothing worth keeping.
      if (this.#open && !this.#open.settings) await this.vacate();
      this.#turn = undefined;
      turn.end();
    }
  }

  async #ready(signal: AbortSignal): Promise<OpenAgent> {
    this.check();
    let open = await this.#usableAgent(signal);
    if (open.agent.prepare) open = await open.agent.prepare(signal).then(() => this.#usableAgent(signal));
    await this.#start(open);
    await this.configure();
    return open;
  }

  async #send(
    open: OpenAgent,
    parts: PromptPart[],
    turn: RoleTurn,
    observer: TurnObserver,
  ): Promise<"done" | "cancelled"> {
    const { recorder } = this.#scope;
    const role = this.#role;
    const access = accessOf(this.#scope, role);
    const told = open.remembers ? recorder.state[role].toldAccess : "full";
    const news = access === told ? "" : fromFusion(accessNews(this.#scope, access));
    const jobs = this.#scope.jobs.newsFor(this.#role);
    const prompt = [...parts, ...textPart(news), ...textPart(jobs.text)];
    // Until the prompt is known to have arrived, the context could say either.
    if (news) recorder.emit({ type: "access-told", role, access: null });
    const prompting = open.agent.prompt(prompt, turn);
    observer.sent?.();
    const ending = await prompting.finally(() => {
      if (!turn.accepted) return;
      open.remembers = true;
      if (access !== recorder.state[role].toldAccess) recorder.emit({ type: "access-told", role, access });
      jobs.delivered();
    });
    // An agent may forget a prompt that was cancelled before it answered. If that was its first, the recap brings it.
    turn.accept();
    return ending;
  }

  #recap(length: number | undefined): string {
    const { recorder } = this.#scope;
    const recap = recapFor(recorder.state, this.#role, length);
    const text = `The ${this.#role} starts a fresh session from the transcript, without its earlier tool output.`;
    if (recap && length === undefined) recorder.emit({ type: "notice", level: "info", text });
    return recap;
  }

  #start(open: OpenAgent): Promise<void> {
    const settings = this.wanted();
    open.starting ??= open.agent.start(settings).then(
      (remembers) => {
        Object.assign(open, { settings, remembers });
        this.#keepsake = undefined;
      },
      (error: unknown) => {
        open.starting = undefined;
        throw error;
      },
    );
    return open.starting;
  }

  #usableAgent(signal?: AbortSignal): Promise<OpenAgent> {
    return this.#chores.run(async () => {
      if (this.#open && !this.#open.agent.usable) await this.#open.agent.close();
      signal?.throwIfAborted();
      if (this.barred) throw new Error(this.barred);
      if (!this.#open?.agent.usable) this.#open = this.#openAgent();
      return this.#open;
    });
  }

  #openAgent(): OpenAgent {
    const { ports, recorder, settings } = this.#scope;
    const role = this.#role;
    const name = settings()[`${role}.agent`];
    const traits = ports.agents.traits(name);
    if (this.#open && this.#open.traits.lifetime !== traits.lifetime) throw otherLifetime(name);
    const place = placeOf(this.#scope, role, traits);
    if (role === "sidekick") recorder.sidekickIsSecret = traits.lifetime === "invocation";
    const tools = this.#tools();
    const keepsake = this.#keepsake;
    this.#scope.stir();
    const instructions = role === "sidekick" || tools ? ports.prompts[role] : "";
    const client = this.#client(() => this.#open?.agent === agent);
    const agent = ports.agents.open({ ...place, agent: name, role, instructions, tools, keepsake, client });
    return { agent, traits, remembers: false };
  }

  #client(isCurrent: () => boolean): AgentClient {
    const { budget, inquiries, jobs, ports, recorder } = this.#scope;
    const role = this.#role;
    return {
      update: (update) => {
        if (this.#turn && !this.#compaction) this.#turn.record(update);
        // What a closing agent still spends is real; the rest would speak for its successor.
        else if (isCurrent() || update.type === "usage") recordOfSession(this.#scope, role, update);
      },
      attended: ports.attended,
      ask: (question, withdrawn) =>
        inquiries.ask(role, question, AbortSignal.any([withdrawn, this.#turn?.signal].filter((each) => !!each))),
      jobs: {
        adopt: (call, process) => jobs.adopt(role, call, process),
        takeNews: () => jobs.takeNews(role),
        attend: async (request) => {
          if (request.action === "stop" && accessOf(this.#scope, role) !== "full") throw new Error(READONLY);
          return jobs.attend(role, request, this.#turn?.signal ?? AbortSignal.abort());
        },
      },
      mustNotWrite: () => {
        const access = accessOf(this.#scope, role);
        return access === "readonly" || (access === "plan" && !recorder.state[role].planning);
      },
      mayCallModel: async () => {
        // A call while the role waits, for the user or between turns, would only keep its cache warm.
        if (recorder.state.questions.some((open) => open.role === role && open.question.kind === "permission"))
          return false;
        if (this.#turn) return budget.allows(role, this.#turn.signal);
        return role === "lead" && recorder.state.handoff !== undefined && !budget.reached;
      },
    };
  }
}
