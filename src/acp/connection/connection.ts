import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import type { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { promisify, stripVTControlCharacters } from "node:util";
import {
  type AgentCapabilities,
  type AgentRequestMethod,
  type AgentRequestParamsByMethod,
  type AgentRequestResponsesByMethod,
  type ClientApp,
  type ClientCapabilities,
  type ClientConnection,
  type InitializeResponse,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk/unstable";
import manifest from "../../../package.json" with { type: "json" };
import { AgentFailure } from "../../fusion/ports/agent-failure.ts";
import { environmentOf } from "../../system/process/environment.ts";
import { Tail } from "../../system/process/tail.ts";
import { type Exit, ProcessTree, type Program } from "../../system/process/tree.ts";
import { inheritedBy } from "../outside/keys.ts";
import { BUILTIN, commandLineOf, type ResolvedAgent } from "../resolve.ts";
import type { Workbench } from "../workbench.ts";
import type { AgentLog } from "./agent-log.ts";
import { causeOf } from "./failure.ts";
import { FrameTooLarge, MAX_FRAME_BYTES, messageStream } from "./wire.ts";

const STDERR_BYTES = 2000;
const STACK_FRAMES = /^ +at .*:\d+:\d+\)?\r?\n/gm;

/** One agent process and the protocol over its pipes. When either ends, so does the other. */
export class Connection {
  readonly log: AgentLog;
  /** Settles, with the reason in the user's words, once the whole tree has ended. */
  readonly ended: Promise<AgentFailure>;
  readonly #agent: ResolvedAgent;
  readonly #workbench: Workbench;
  readonly #program: Program;
  readonly #tree: ProcessTree;
  readonly #acp: ClientConnection;
  readonly #stderr = new Tail(STDERR_BYTES);
  #hello: InitializeResponse | undefined;
  #prompted = false;

  constructor(agent: ResolvedAgent, program: Program, app: ClientApp, workbench: Workbench, log: AgentLog) {
    this.log = log;
    this.#agent = agent;
    this.#workbench = workbench;
    this.#program = program;
    const env = inheritedBy(agent.profile, workbench.env, agent.program.env, workbench.config().providers);
    this.#tree = workbench.headStart?.take(program) ?? new ProcessTree(program, { ...workbench, env });
    const { stdin, stdout, stderr } = this.#tree.child;
    stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr.add(text);
      log.stderr(text);
    });
    this.#acp = app.connect(messageStream(stdout, stdin as Writable, log));
    this.ended = this.#watch();
  }

  get alive(): boolean {
    return !this.#acp.signal.aborted && this.#tree.child.exitCode === null && this.#tree.child.signalCode === null;
  }

  /** The ids of the agent's processes, with all that it has started. */
  processes(): Promise<number[]> {
    return this.#tree.members();
  }

  /** The agent's answer to `initialize`. */
  get hello(): InitializeResponse | undefined {
    return this.#hello;
  }

  get capabilities(): AgentCapabilities {
    return this.#hello?.agentCapabilities ?? {};
  }

  async initialize(clientCapabilities: ClientCapabilities): Promise<void> {
    const clientInfo = { name: "fusion", title: "Fusion", version: manifest.version };
    const hello = await this.promptly("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo,
      clientCapabilities,
    }).catch((error: unknown) => {
      if (!(error instanceof RequestError)) throw error;
      const advice = this.#agent.profile.refusedHandshake ?? "";
      throw this.#refuse(`refused the handshake (${causeOf(error)}). ${advice}`.trim());
    });
    if (hello?.protocolVersion !== PROTOCOL_VERSION) {
      throw this.#refuse(`speaks ACP version ${hello?.protocolVersion}, and Fusion version ${PROTOCOL_VERSION}.`);
    }
    this.#hello = hello;
    this.log.info("is ready");
  }

  /** Rejects with the agent's `RequestError`, or with an `AgentFailure` if the process has gone. */
  request<Method extends AgentRequestMethod>(
    method: Method,
    params: AgentRequestParamsByMethod[Method],
  ): Promise<AgentRequestResponsesByMethod[Method]>;
  request(method: `_${string}` | "session/set_model", params: object): Promise<unknown>;
  async request(method: string, params: object): Promise<unknown> {
    this.#prompted ||= method === "session/prompt";
    try {
      return await this.#acp.agent.request(method, params);
    } catch (error) {
      throw error instanceof RequestError ? error : await this.end();
    }
  }

  /** A request that involves neither a model nor the user. An agent that leaves it unanswered is ended. */
  readonly promptly = (async (method: `_${string}`, params: object): Promise<unknown> => {
    const { startMs } = this.#workbench.deadlines;
    const silence = `did not answer ${method} within ${startMs / 1000} seconds, so it was ended.`;
    const timer = setTimeout(() => this.#refuse(silence + this.#evidence()), startMs);
    try {
      return await this.request(method, params);
    } finally {
      clearTimeout(timer);
    }
  }) as Connection["request"];

  cancel(sessionId: string): void {
    this.#acp.agent.notify("session/cancel", { sessionId }).catch(() => {});
  }

  end(reason = new AgentFailure(`${this.#agent.label} was ended.`)): Promise<AgentFailure> {
    // A process that has already gone has a better reason of its own.
    this.#acp.close(this.alive ? reason : undefined);
    return this.ended;
  }

  #refuse(what: string): AgentFailure {
    const failure = new AgentFailure(`${this.#agent.label} ${what}`, "choose-agent");
    void this.end(failure);
    return failure;
  }

  async #watch(): Promise<AgentFailure> {
    // A wrapper's children may hold the pipe open after it has gone.
    void this.#tree.exited.then(() => this.#tree.end());
    await this.#acp.closed;
    const { reason } = this.#acp.signal;
    const stderrRead = finished(this.#tree.child.stderr).catch(() => {});
    await this.#tree.end(this.#prompted || this.#agent.name !== BUILTIN);
    if (reason instanceof AgentFailure) return reason;
    const [exit] = await Promise.all([this.#tree.exited, stderrRead]);
    const failure = await this.#explain(reason, exit);
    this.log.info("ended", failure.message);
    return failure;
  }

  async #explain(reason: unknown, exit: Exit): Promise<AgentFailure> {
    const { label } = this.#agent;
    if (reason instanceof FrameTooLarge) {
      return new AgentFailure(`${label} sent a message above the limit of ${MAX_FRAME_BYTES >> 20} MiB and was ended.`);
    }
    if (exit.type === "not-started") return new AgentFailure(this.#whyNotStarted(exit.error), "choose-agent");
    const how = exit.signal ? `signal ${exit.signal}` : `exit code ${exit.code}`;
    if (this.#hello) return new AgentFailure(`${label} ended unexpectedly (${how}).${this.#evidence()}`, "show-log");
    return new AgentFailure(
      `${label} did not start (${how}).${await this.#oldNode()}${this.#evidence()}`,
      "choose-agent",
    );
  }

  #whyNotStarted(error: NodeJS.ErrnoException): string {
    const { label, name, profile } = this.#agent;
    const { cwd, editor } = this.#workbench;
    const machine = editor.remoteName ? `the remote machine ${hostname()} (${editor.remoteName})` : "this machine";
    if (!existsSync(cwd)) return `${label} cannot start, because the folder ${cwd} does not exist on ${machine}.`;
    const problem = error.code === "ENOENT" ? "was not found" : `cannot be run (${error.code})`;
    const install = profile.install ? `Install it with \`${profile.install}\`, or set` : "Set";
    return `${label} did not start: "${this.#program.command}" ${problem} on ${machine}. ${install} "command" for "${name}" in the fusion.agents setting.`;
  }

  async #oldNode(): Promise<string> {
    const needed = this.#agent.profile.node;
    if (!needed) return "";
    const env = environmentOf(this.#workbench.env, this.#program.env);
    const found = await promisify(execFile)("node", ["--version"], { env, timeout: 5000 }).catch(() => undefined);
    const version = found?.stdout.trim();
    if (version && Number.parseInt(version.slice(1), 10) >= needed) return "";
    return ` It needs Node ${needed} or later, and its PATH has ${version ?? "none"}.`;
  }

  /** Failures are stored with a chat, so they quote nothing that a private agent wrote once it could know a session. */
  #evidence(): string {
    const stderr =
      this.log.private && this.#hello
        ? ""
        : stripVTControlCharacters(this.#stderr.read().text).replace(STACK_FRAMES, "").trim();
    return this.log.redact(`\nCommand: ${commandLineOf(this.#program)}${stderr && `\nEnd of its stderr:\n${stderr}`}`);
  }
}
