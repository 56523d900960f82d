import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type ClientApp,
  type ClientCapabilities,
  type ContentBlock,
  type NewSessionRequest,
  type PromptResponse,
  RequestError,
  type SessionUpdate,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { SessionSettings, Steering } from "../../fusion/ports/agent.ts";
import type { Program } from "../../system/process/tree.ts";
import type { Connection } from "../connection/connection.ts";
import { AgentFailure } from "../connection/failure.ts";
import { reachCheckpoint, type SessionContext } from "../context.ts";
import { type Dialect, type Live, sendSteering } from "../dialect.ts";
import type { Turn } from "../turn.ts";
import { workplaceFor } from "../workplace.ts";
import { clientCapabilities } from "./client.ts";
import { HeldMessages } from "./held-messages.ts";
import { type Launch, launchFor } from "./launch.ts";
import { Ledger } from "./ledger.ts";
import type { Options } from "./options.ts";

const REPLAY_QUIET_MS = 300;
const LATEST_UPDATES = 8;
const SHRUNK = 0.7;
const MODEL_OUTPUT = new Set(["agent_message_chunk", "agent_thought_chunk", "tool_call"]);
const steeringSchema = z.object({ steering: z.object({ supported: z.literal(true) }) });

export class OutsideDialect implements Dialect {
  readonly program: Program;
  readonly capabilities: ClientCapabilities;
  readonly #context: SessionContext;
  readonly #launch: Launch;
  readonly #ledger: Ledger;
  #held: HeldMessages | undefined;
  /** The role's policy must come with the next prompt, since the agent has no other way to take it. */
  #owesInstructions = false;
  #instructionsInPrompt = false;
  /** Where the conversation so far ends, for a later fork. */
  #cursor: string | undefined;
  #updates = 0;
  #latest: SessionUpdate[] = [];
  #contextUsed = 0;

  constructor(context: SessionContext) {
    this.#context = context;
    this.#launch = launchFor(context);
    this.#ledger = new Ledger(context);
    this.program = this.#launch.program;
    this.capabilities = clientCapabilities(context.agent.profile, context.workbench);
  }

  get stale(): boolean {
    return this.#held?.stray || JSON.stringify(launchFor(this.#context)) !== JSON.stringify(this.#launch);
  }

  listen(app: ClientApp): void {
    const { agent, spec } = this.#context;
    const { retries } = agent.profile;
    if (!retries) return;
    app.onNotification(retries.method, z.unknown(), ({ params }) => {
      const cause = retries.describe(params);
      const text = `${agent.label} (the ${spec.role}) could not call its model: ${cause}.`;
      if (cause) spec.client.update({ type: "notice", level: "warning", text });
    });
  }

  async resume(connection: Connection, options: Options): Promise<string | undefined> {
    const { resume, agent } = this.#context;
    if (!resume) return undefined;
    const { loadSession, sessionCapabilities } = connection.capabilities;
    const { sessionId, at, cost = 0 } = resume.checkpoint;
    if (resume.fork) {
      // Without a place, the copy would hold whatever was said after the checkpoint.
      if (!sessionCapabilities?.fork || at === undefined) return undefined;
      const copy = await connection.promptly("session/fork", { ...this.#opening(connection), sessionId, cursorId: at });
      options.learn(copy);
      await this.#name(connection, copy.sessionId);
      return copy.sessionId;
    }
    if (!sessionCapabilities?.resume && !loadSession) return undefined;
    const method = sessionCapabilities?.resume ? "session/resume" : "session/load";
    options.learn(await connection.promptly(method, { ...this.#opening(connection), sessionId }));
    this.#ledger.resumeFrom(cost);
    for (let seen = -1; agent.profile.replaysLate && seen !== this.#updates; await sleep(REPLAY_QUIET_MS)) {
      seen = this.#updates;
    }
    return sessionId;
  }

  async create(connection: Connection, options: Options): Promise<string> {
    const response = await connection.promptly("session/new", this.#opening(connection));
    this.#owesInstructions = this.#instructionsInPrompt;
    options.learn(response);
    await this.#name(connection, response.sessionId);
    return response.sessionId;
  }

  async opened({ options }: Live): Promise<void> {
    await options.start();
    this.#ledger.useModel(options.model ?? this.#context.settings.model ?? undefined);
  }

  observe(update: SessionUpdate): void {
    this.#updates++;
    this.#ledger.observe(update);
    this.#latest = [...this.#latest.slice(-LATEST_UPDATES), update];
    if (MODEL_OUTPUT.has(update.sessionUpdate)) this.#held?.modelSpoke();
    if (update.sessionUpdate === "cursor_update" && update.capabilities?.fork && update.anchor?.position === "after") {
      this.#cursor = update.cursorId;
    }
    if (update.sessionUpdate === "usage_update") {
      // The context has been compacted, and the instructions in it with the rest.
      if (update.used < this.#contextUsed * SHRUNK) this.#owesInstructions = this.#instructionsInPrompt;
      this.#contextUsed = update.used;
    }
  }

  accepted({ sessionId }: Live): void {
    const { resume } = this.#context;
    if (resume?.fork || resume?.checkpoint.sessionId !== sessionId) reachCheckpoint(this.#context, { sessionId });
  }

  async prompt(live: Live, blocks: ContentBlock[], turn: Turn): Promise<PromptResponse> {
    const { connection, sessionId, options } = live;
    const { agent, spec } = this.#context;
    const [first] = blocks;
    const isCommand = first?.type === "text" && options.hasCommand(/^\/(\S+)/.exec(first.text)?.[1] ?? "");
    const instructs = this.#owesInstructions && !isCommand;
    const instructions = { type: "text", text: `<instructions>\n${spec.instructions}\n</instructions>\n\n` } as const;
    if (instructs) this.#owesInstructions = false;
    const held = new HeldMessages(turn.calls);
    this.#held = held;
    this.#cursor = undefined;
    this.#latest = [];
    this.#ledger.beginTurn();
    let response: PromptResponse | undefined;
    let finished = false;
    try {
      response = await connection.request("session/prompt", {
        sessionId,
        prompt: instructs ? [instructions, ...blocks] : blocks,
      });
      const failure = agent.profile.failureIn?.(this.#latest);
      if (failure) throw new RequestError(RequestError.internalError().code, failure);
      finished = response.stopReason !== "cancelled";
      // A wrapper has died, and the program below it is being ended.
      if (!finished && !connection.alive) throw await connection.end();
      // The only way to refuse a call of Codex also cancels its turn.
      const refused = !finished && turn.calls.anyDenied && !turn.signal.aborted;
      return refused ? { ...response, stopReason: "end_turn" } : response;
    } finally {
      held.end(finished);
      if (response || turn.accepted)
        await this.#ledger.endTurn(response, { whole: finished, usedTools: turn.calls.any });
      if (finished || turn.accepted) this.#checkpoint(sessionId);
      else this.#owesInstructions ||= instructs;
    }
  }

  steer(live: Live, blocks: ContentBlock[]): Steering | undefined {
    const steers = steeringSchema.safeParse(live.connection.hello?._meta).success;
    return steers ? this.#held?.add(() => sendSteering(live, blocks, randomUUID())) : undefined;
  }

  async configure({ options }: Live, settings: Partial<SessionSettings>): Promise<void> {
    await options.change(settings);
    await options.keepAsking();
    this.#ledger.useModel(options.model ?? this.#context.settings.model ?? undefined);
  }

  async compact(live: Live, turn: Turn): Promise<void> {
    const { agent, spec } = this.#context;
    const { compact } = agent.profile;
    const command = compact?.command ?? ["compact", "compress"].find((name) => live.options.hasCommand(name));
    if (!command) throw new AgentFailure(`${agent.label} offers no command that shortens its context.`);
    const keep = spec.role === "sidekick" && compact?.takesAdvice ? " Keep every brief word for word." : "";
    const { stopReason } = await this.prompt(live, [{ type: "text", text: `/${command}${keep}` }], turn);
    if (stopReason === "cancelled") return;
    this.#owesInstructions = this.#instructionsInPrompt;
    if (turn.compactions.size === 0) spec.client.update({ type: "compacted" });
  }

  #checkpoint(sessionId: string): void {
    const { costSoFar: cost } = this.#ledger;
    reachCheckpoint(this.#context, { sessionId, ...(this.#cursor && { at: this.#cursor }), ...(cost > 0 && { cost }) });
  }

  /** An agent that finds its session unnamed spends a model call on a title. */
  async #name(connection: Connection, sessionId: string): Promise<void> {
    if (!connection.capabilities.sessionCapabilities?.title) return;
    const title = `Fusion ${this.#context.spec.role}, ${new Date().toLocaleString()}`;
    await connection.promptly("session/set_title", { sessionId, title }).catch(() => {});
  }

  #opening({ capabilities }: Connection): NewSessionRequest {
    const { agent, spec } = this.#context;
    const text = agent.profile.wired?.includes("instructions") ? "" : spec.instructions;
    const inSystemPrompt = text !== "" && Boolean(capabilities.sessionCapabilities?.systemPrompt);
    this.#instructionsInPrompt = text !== "" && !inSystemPrompt;
    return {
      ...workplaceFor(this.#context, capabilities),
      ...(inSystemPrompt && { systemPrompt: { mode: "append", content: [{ type: "text", text }] } }),
      ...(this.#launch.meta && { _meta: this.#launch.meta }),
    };
  }
}
