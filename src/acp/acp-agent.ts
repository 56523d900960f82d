import {
  type ClientApp,
  type ClientCapabilities,
  type ContentBlock,
  RequestError,
  type StopReason,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { Checkpoint } from "../fusion/model/agent-state.ts";
import type {
  Agent,
  AgentSettings,
  CommandResult,
  OwnCommand,
  PromptPart,
  Steering,
  Turn,
} from "../fusion/ports/agent.ts";
import { AgentFailure, PromptRefused } from "../fusion/ports/agent-failure.ts";
import type { ToolServer } from "../mcp/server.ts";
import type { Program } from "../system/process/tree.ts";
import type { Seen } from "./agent-files.ts";
import { AgentLog } from "./connection/agent-log.ts";
import { Connection } from "./connection/connection.ts";
import { causeOf, needsSignIn, refusesPrompt, remedyOf } from "./connection/failure.ts";
import { AgentMachine } from "./machine.ts";
import { runOwnCommand } from "./own-command.ts";
import { AgentServers } from "./servers.ts";
import type { AgentSetup } from "./workbench.ts";

const CUT_SHORT: Partial<Record<StopReason, string>> = {
  max_tokens: "reached its model's limit on output",
  max_turn_requests: "reached its own limit on model calls",
  refusal: "refused to go on",
};
const injected = z.object({ outcome: z.literal("injected") });

/** How one agent's program is started, and what it may ask of Fusion. */
export interface Launch {
  program: Program;
  app: ClientApp;
  capabilities: ClientCapabilities;
}

/** What only the host knows of a session, and so passes from a process that rests to the next. */
export interface Keepsake {
  seen: ReadonlyMap<string, Seen>;
  lacksInstructions?: boolean;
}

/** What the built-in agent and outside agents have in common: one process, with one ACP session in it. */
export abstract class AcpAgent implements Agent {
  protected readonly setup: AgentSetup;
  protected readonly machine: AgentMachine;
  protected readonly servers: AgentServers;
  protected toolServer: ToolServer | undefined;
  /** Empty until the session is open. */
  protected sessionId = "";
  /** Set while the agent works on a prompt. At any other time, what it says is a replay. */
  protected turn: Turn | undefined;
  readonly #log: AgentLog;
  readonly #closing = Promise.withResolvers<void>();
  #connection: Connection | undefined;
  #resumed = false;
  #isClosing = false;

  constructor(setup: AgentSetup) {
    const { agent, spec, workbench } = setup;
    this.setup = setup;
    this.machine = new AgentMachine(workbench, () => this.turn, setup.sandbox);
    const isPrivate = agent.lifetime === "invocation" || spec.contextDir === undefined;
    this.#log = new AgentLog(workbench.log, `${agent.name} (${spec.role})`, isPrivate, workbench.secrets);
    this.servers = new AgentServers(setup, this.#log);
  }

  abstract start(settings: AgentSettings): Promise<boolean>;
  abstract prompt(parts: PromptPart[], turn: Turn): Promise<"done" | "cancelled">;
  abstract steer(parts: PromptPart[]): Steering | undefined;
  abstract configure(changes: Partial<AgentSettings>): Promise<void>;
  abstract compact(turn: Turn): Promise<void>;
  protected abstract launch(): Launch;

  get usable(): boolean {
    return !this.#isClosing && (this.#connection?.alive ?? true);
  }

  /** Settles once `close` has done its work. */
  get closed(): Promise<void> {
    return this.#closing.promise;
  }

  prepare(signal: AbortSignal): Promise<void> {
    return this.servers.prepare(signal);
  }

  runCommand(call: OwnCommand, turn: Turn, show: (output: string) => void): Promise<CommandResult> {
    const { workbench, sandbox } = this.setup;
    // A machine of its own, so that this turn lets the agent do nothing.
    return runOwnCommand(new AgentMachine(workbench, () => turn, sandbox), workbench.cwd, call, turn, show);
  }

  keepsake(): Keepsake | undefined {
    return { seen: this.machine.files.seen };
  }

  close(): Promise<void> {
    if (this.#isClosing) return this.closed;
    this.#isClosing = true;
    const ending = Promise.all([this.#connection?.end(), this.machine.close()]);
    this.#closing.resolve(ending.finally(() => this.toolServer?.close()).then(() => undefined));
    return this.closed;
  }

  protected recall({ seen }: Keepsake): void {
    this.machine.files.recall(seen);
  }

  protected get connection(): Connection {
    if (!this.#connection) throw new AgentFailure(`${this.setup.agent.label} has not been started.`);
    return this.#connection;
  }

  /** Starts the process and opens the session, as far as that is still to do. Resolves to whether it was resumed. */
  protected async openSession(
    resume: () => Promise<string | undefined>,
    create: () => Promise<string>,
  ): Promise<boolean> {
    const { agent, spec } = this.setup;
    if (!this.#connection) await this.#connect();
    if (this.sessionId) return this.#resumed;
    const resumed = await resume().catch((error: unknown) => {
      if (!(error instanceof RequestError) || needsSignIn(error) || remedyOf(error)) throw error;
      this.#log.info("could not continue its session", causeOf(error));
      return undefined;
    });
    const sessionId = resumed ?? (await create());
    if (typeof sessionId !== "string") throw new AgentFailure(`${agent.label} opened no session.`);
    if (agent.lifetime === "invocation") this.#log.hide(sessionId);
    this.sessionId = sessionId;
    this.#resumed = resumed !== undefined;
    if (this.#resumed && spec.keepsake) this.recall(spec.keepsake as Keepsake);
    return this.#resumed;
  }

  /** Runs a request that the turn's signal cancels. */
  protected async during<Result>(turn: Turn, request: () => Promise<Result>): Promise<Result> {
    let timer: NodeJS.Timeout | undefined;
    let killed: Promise<void> | undefined;
    const cancel = (): void => {
      this.connection.cancel(this.sessionId);
      killed = this.machine.killCommands();
      timer = setTimeout(() => {
        this.#log.info("ignored a cancel, and is being ended");
        void this.connection.end();
      }, this.setup.workbench.deadlines.cancelMs);
    };
    turn.signal.throwIfAborted();
    turn.signal.addEventListener("abort", cancel);
    this.turn = turn;
    try {
      return await request();
    } finally {
      this.turn = undefined;
      turn.signal.removeEventListener("abort", cancel);
      clearTimeout(timer);
      await killed;
    }
  }

  protected endingOf(stopReason: StopReason, turn: Turn): "done" | "cancelled" {
    if (turn.signal.aborted || stopReason === "cancelled") return "cancelled";
    turn.accept();
    const why = CUT_SHORT[stopReason];
    if (why) throw new AgentFailure(`${this.setup.agent.label} ${why}.`);
    return "done";
  }

  /** `undefined` if the agent takes no images and there is one. */
  protected blocksOf(parts: PromptPart[]): ContentBlock[] | undefined {
    if (!this.connection.capabilities.promptCapabilities?.image && parts.some(({ type }) => type === "image"))
      return undefined;
    return parts.map((part) =>
      part.type === "text" ? part : { type: "image", mimeType: part.mimeType, data: part.base64 },
    );
  }

  /** The agent is told to refuse when its turn has just ended, rather than begin a turn that nobody watches. */
  protected async sendSteering(prompt: ContentBlock[], id: string): Promise<boolean> {
    const params = { sessionId: this.sessionId, prompt, id, _meta: { steering: { idleBehavior: "promptRequired" } } };
    const response = await this.connection.request("_session/steering", params).catch(() => undefined);
    return injected.safeParse(response).success;
  }

  /** An invocation session has no checkpoints, so nothing can store its id. */
  protected reachCheckpoint(point: Omit<Checkpoint, "agent">): void {
    const { agent, spec } = this.setup;
    if (agent.lifetime === "durable")
      spec.client.update({ type: "checkpoint", checkpoint: { ...point, agent: agent.name } });
  }

  /** The error as the user may read it and the chat may store it. */
  protected failureOf(error: unknown, message = causeOf(error)): AgentFailure {
    const Failure = this.sessionId && refusesPrompt(error) ? PromptRefused : AgentFailure;
    return new Failure(this.#log.redact(message), remedyOf(error));
  }

  async #connect(): Promise<void> {
    const { agent, spec, workbench } = this.setup;
    if (spec.tools && !this.toolServer) {
      this.toolServer = await (await import("../mcp/server.ts")).serveTools(spec.tools);
      this.#log.hide(this.toolServer.token);
    }
    if (this.#isClosing) {
      await this.toolServer?.close();
      throw new AgentFailure(`${agent.label} was ended.`);
    }
    const { program, app, capabilities } = this.launch();
    this.#connection = new Connection(agent, program, app, workbench, this.#log);
    void this.#connection.ended.then(() => this.close()).catch(() => undefined);
    await this.#connection.initialize(capabilities);
  }
}
