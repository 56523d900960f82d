import {
  type ContentBlock,
  type PromptResponse,
  RequestError,
  type SessionUpdate,
} from "@agentclientprotocol/sdk/unstable";
import type { PromptPart, SessionSettings, Steering } from "../fusion/ports/agent.ts";
import { BuiltinDialect } from "./builtin/agent.ts";
import { AgentLog } from "./connection/agent-log.ts";
import { Connection } from "./connection/connection.ts";
import { AgentFailure, causeOf, needsSignIn, verdictOf } from "./connection/failure.ts";
import type { SessionContext } from "./context.ts";
import type { Dialect, Live } from "./dialect.ts";
import { OutsideDialect } from "./outside/agent.ts";
import { clientApp } from "./outside/client.ts";
import { Options } from "./outside/options.ts";
import { Terminals } from "./outside/terminals.ts";
import { translate } from "./outside/updates.ts";
import type { Turn } from "./turn.ts";

/** A session in one process, from that process's start until its end. */
export class Link {
  readonly connection: Connection;
  /** Settles once the agent and every command that Fusion ran for it have ended. */
  readonly ended: Promise<void>;
  /** It has the conversation so far. False for a new session. */
  remembers = false;
  readonly #context: SessionContext;
  readonly #dialect: Dialect;
  readonly #options: Options;
  readonly #terminals: Terminals;
  #sessionId: string | undefined;
  #opening: Promise<Live> | undefined;
  #live: Live | undefined;
  #applied: SessionSettings;

  constructor(context: SessionContext) {
    const { agent, spec, workbench, toolServer } = context;
    this.#context = context;
    this.#applied = context.settings;
    this.#dialect = agent.gated ? new BuiltinDialect(context) : new OutsideDialect(context);
    this.#terminals = new Terminals(context);
    const app = clientApp(context, this.#terminals).onNotification("session/update", ({ params }) => {
      // Another id is a subagent's, or that of the session which this one was forked from.
      if (params.sessionId === (this.#sessionId ?? params.sessionId)) this.#receive(params.update);
    });
    this.#dialect.listen(app);
    const isPrivate = agent.lifetime === "invocation" || spec.contextDir === undefined;
    const log = new AgentLog(workbench.log, `${agent.name} (${spec.role})`, isPrivate);
    if (toolServer) log.hide(toolServer.token);
    this.connection = new Connection(agent, this.#dialect.program, app, workbench, log);
    this.#options = new Options(context, this.connection);
    this.ended = this.connection.ended.then(() => this.#terminals.killAll());
  }

  get usable(): boolean {
    return this.connection.alive && !this.#dialect.stale;
  }

  get isOpen(): boolean {
    return this.#live !== undefined && this.connection.alive;
  }

  /** Opens the session, once. After a failure it may be called again, as after a sign-in. */
  open(): Promise<Live> {
    this.#opening ??= this.#open().catch((error: unknown) => {
      this.#opening = undefined;
      throw error;
    });
    return this.#opening;
  }

  /** Tells the agent whatever differs from what it was last told. */
  async apply(settings: SessionSettings): Promise<void> {
    const live = await this.open();
    const changed = Object.entries(settings).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(this.#applied[key as keyof SessionSettings]),
    );
    await this.#dialect.configure(live, Object.fromEntries(changed));
    this.#applied = settings;
  }

  prompt(live: Live, parts: PromptPart[], turn: Turn): Promise<PromptResponse> {
    const blocks = this.#blocksOf(parts);
    return this.#cancellable(live, turn, () => this.#dialect.prompt(live, blocks, turn));
  }

  compact(live: Live, turn: Turn): Promise<void> {
    return this.#cancellable(live, turn, () => this.#dialect.compact(live, turn));
  }

  steer(parts: PromptPart[], turn: Turn): Steering | undefined {
    return this.#live && this.#takes(parts) ? this.#dialect.steer(this.#live, this.#blocksOf(parts), turn) : undefined;
  }

  async end(): Promise<void> {
    await this.connection.end();
    await this.ended;
  }

  async #open(): Promise<Live> {
    const { connection } = this;
    const options = this.#options;
    if (!connection.hello) await connection.initialize(this.#dialect.capabilities);
    if (this.#sessionId === undefined) {
      this.#applied = this.#context.settings;
      const resumed = await this.#dialect.resume(connection, options).catch((error: unknown) => {
        if (!(error instanceof RequestError) || needsSignIn(error) || verdictOf(error).remedy) throw error;
        connection.log.info("could not continue its session", causeOf(error));
        return undefined;
      });
      this.remembers = resumed !== undefined;
      this.#sessionId = resumed ?? (await this.#dialect.create(connection, options));
      if (typeof this.#sessionId !== "string")
        throw new AgentFailure(`${this.#context.agent.label} opened no session.`);
      if (this.#context.agent.lifetime === "invocation") connection.log.hide(this.#sessionId);
    }
    options.sessionId = this.#sessionId;
    const live = { connection, options, sessionId: this.#sessionId };
    await this.#dialect.opened(live);
    this.#live = live;
    return live;
  }

  async #cancellable<Result>({ sessionId }: Live, turn: Turn, run: () => Promise<Result>): Promise<Result> {
    let timer: NodeJS.Timeout | undefined;
    let killed: Promise<void> | undefined;
    const cancel = (): void => {
      this.connection.cancel(sessionId);
      killed = this.#terminals.killAll();
      timer = setTimeout(() => {
        this.connection.log.info("ignored a cancel, and is being ended");
        void this.connection.end();
      }, this.#context.workbench.deadlines.cancelMs);
    };
    turn.signal.throwIfAborted();
    turn.signal.addEventListener("abort", cancel);
    turn.sent = true;
    try {
      return await run();
    } finally {
      turn.signal.removeEventListener("abort", cancel);
      clearTimeout(timer);
      await killed;
    }
  }

  #takes(parts: PromptPart[]): boolean {
    return this.connection.capabilities.promptCapabilities?.image || parts.every(({ type }) => type === "text");
  }

  #blocksOf(parts: PromptPart[]): ContentBlock[] {
    if (!this.#takes(parts)) throw new AgentFailure(`${this.#context.agent.label} takes no images.`, "choose-agent");
    return parts.map((part) =>
      part.type === "text" ? part : { type: "image", mimeType: part.mimeType, data: part.base64 },
    );
  }

  #receive(update: SessionUpdate): void {
    const { agent, spec } = this.#context;
    const turn = this.#context.turn?.sent ? this.#context.turn : undefined;
    this.#dialect.observe(update);
    switch (update.sessionUpdate) {
      case "available_commands_update":
        return this.#options.learnCommands(
          update.availableCommands.map(({ name, description, input }) => ({
            name,
            description,
            ...(input && { hint: input.hint }),
          })),
        );
      case "current_mode_update":
        return this.#options.learnMode(update.currentModeId);
      case "config_option_update":
        return this.#options.learn(update);
      case "tool_call":
      case "tool_call_update":
        if (!turn) return;
        this.#accept(turn);
        turn.calls.apply(update);
        for (const item of update.content ?? []) if (item.type === "terminal") this.#terminals.show(item.terminalId);
        return;
    }
    const translated = agent.profile.isNoise?.(update) ? undefined : translate(update);
    if (!translated) return;
    if (translated.type !== "context" && translated.type !== "notice") {
      if (!turn) return;
      this.#accept(turn);
      if (update.sessionUpdate === "compaction_update") {
        if (turn.compactions.has(update.compactionId)) return;
        turn.compactions.add(update.compactionId);
      }
    }
    spec.client.update(translated);
  }

  #accept(turn: Turn): void {
    if (turn.accepted || !this.#live) return;
    turn.accepted = true;
    this.#dialect.accepted(this.#live);
  }
}
