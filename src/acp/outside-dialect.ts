import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  ClientCapabilities,
  ContentBlock,
  NewSessionRequest,
  PromptResponse,
  SessionUpdate,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { SessionSettings, Steering } from "../fusion/agent.ts";
import { unlessAborted } from "../fusion/runtime.ts";
import { clientCapabilities } from "./client/app.ts";
import type { Connection } from "./connection.ts";
import { reachCheckpoint, type SessionContext } from "./context.ts";
import { type Dialect, type Live, sendSteering } from "./dialect.ts";
import { AgentFailure } from "./failure.ts";
import { type Launch, launchFor } from "./launch.ts";
import { Ledger } from "./ledger.ts";
import type { Options } from "./options.ts";
import type { Program } from "./process/tree.ts";
import type { Turn } from "./turn.ts";
import { workplaceFor } from "./workplace.ts";

const REPLAY_QUIET_MS = 300;
const steeringSchema = z.object({ steering: z.object({ supported: z.literal(true) }) });

/** A message that the agent holds for its next tool boundary. */
interface Held {
  roundsBefore: number;
  settle(delivered: boolean): void;
}

export class OutsideDialect implements Dialect {
  readonly program: Program;
  readonly capabilities: ClientCapabilities;
  readonly #context: SessionContext;
  readonly #launch: Launch;
  readonly #ledger: Ledger;
  #held: Held[] = [];
  /** It may still hold a message that was reported as not delivered. */
  #holdsStray = false;
  /** The role's policy must come with the next prompt, since the agent has no other way to take it. */
  #owesInstructions = false;
  #instructionsInPrompt = false;
  /** Where the conversation so far ends, for a later fork. */
  #cursor: string | undefined;
  #updates = 0;

  constructor(context: SessionContext) {
    this.#context = context;
    this.#launch = launchFor(context);
    this.#ledger = new Ledger(context);
    this.program = this.#launch.program;
    this.capabilities = clientCapabilities(context.agent.profile, context.services);
  }

  get stale(): boolean {
    return this.#holdsStray || JSON.stringify(launchFor(this.#context)) !== JSON.stringify(this.#launch);
  }

  listen(): void {}

  async resume(connection: Connection, options: Options): Promise<string | undefined> {
    const { resume, agent } = this.#context;
    if (!resume) return undefined;
    const { loadSession, sessionCapabilities } = connection.capabilities;
    const { sessionId, at } = resume.checkpoint;
    if (resume.fork) {
      // Without a place, the copy would hold whatever was said after the checkpoint.
      if (!sessionCapabilities?.fork || at === undefined) return undefined;
      const copy = await connection.promptly("session/fork", { ...this.#opening(connection), sessionId, cursorId: at });
      options.learn(copy);
      return copy.sessionId;
    }
    if (!sessionCapabilities?.resume && !loadSession) return undefined;
    const method = sessionCapabilities?.resume ? "session/resume" : "session/load";
    options.learn(await connection.promptly(method, { ...this.#opening(connection), sessionId }));
    for (let seen = -1; agent.profile.replaysLate && seen !== this.#updates; await sleep(REPLAY_QUIET_MS)) {
      seen = this.#updates;
    }
    return sessionId;
  }

  async create(connection: Connection, options: Options): Promise<string> {
    const response = await connection.promptly("session/new", this.#opening(connection));
    this.#owesInstructions = this.#instructionsInPrompt;
    options.learn(response);
    return response.sessionId;
  }

  async opened({ options }: Live): Promise<void> {
    await options.start();
    this.#ledger.useModel(options.model);
  }

  observe(update: SessionUpdate): void {
    const { turn } = this.#context;
    this.#updates++;
    this.#ledger.observe(update);
    if (update.sessionUpdate === "cursor_update") {
      if (update.capabilities?.fork && update.anchor?.position === "after") this.#cursor = update.cursorId;
    } else if (update.sessionUpdate === "compaction_update") {
      if (update.status === "completed") this.#owesInstructions = this.#instructionsInPrompt;
    } else if (turn && ["agent_message_chunk", "agent_thought_chunk", "tool_call"].includes(update.sessionUpdate)) {
      // The model speaks after a tool boundary, so it has read what was held for that boundary.
      this.#deliver(({ roundsBefore }) => roundsBefore < turn.calls.rounds);
    }
  }

  accepted({ sessionId }: Live): void {
    const { resume } = this.#context;
    if (resume?.fork || resume?.checkpoint.sessionId !== sessionId) reachCheckpoint(this.#context, sessionId);
  }

  async prompt(live: Live, blocks: ContentBlock[], turn: Turn): Promise<PromptResponse> {
    const { connection, sessionId, options } = live;
    const [first] = blocks;
    const isCommand = first?.type === "text" && options.hasCommand(/^\/(\S+)/.exec(first.text)?.[1] ?? "");
    const instructs = this.#owesInstructions && !isCommand;
    const text = `<instructions>\n${this.#context.spec.instructions}\n</instructions>\n\n`;
    const prompt: ContentBlock[] = instructs ? [{ type: "text", text }, ...blocks] : blocks;
    if (instructs) this.#owesInstructions = false;
    this.#cursor = undefined;
    this.#ledger.useModel(options.model);
    let response: PromptResponse | undefined;
    try {
      response = await connection.request("session/prompt", { sessionId, prompt });
      return response;
    } finally {
      const whole = response !== undefined && response.stopReason !== "cancelled";
      this.#deliver(() => whole);
      for (const { settle } of this.#held) settle(false);
      this.#holdsStray ||= this.#held.splice(0).length > 0;
      if (response || turn.accepted) await this.#ledger.endTurn(response, { whole, usedTools: turn.calls.any });
      if (whole || turn.accepted) reachCheckpoint(this.#context, sessionId, this.#cursor);
      else this.#owesInstructions ||= instructs;
    }
  }

  steer(live: Live, blocks: ContentBlock[], turn: Turn): Steering {
    const advertised = steeringSchema.safeParse(live.connection.hello?._meta).success;
    const { promise, resolve: settle } = Promise.withResolvers<boolean>();
    const queued = Promise.resolve(
      (advertised || this.#context.agent.profile.steers) && sendSteering(live, blocks, randomUUID()),
    ).then((held) => {
      if (!held) settle(false);
      else if (turn.over.aborted) this.#holdsStray = true;
      else this.#held.push({ roundsBefore: turn.calls.rounds, settle });
      return held === true && !turn.over.aborted;
    });
    return { queued, delivered: unlessAborted(promise, turn.over).then(Boolean) };
  }

  async configure({ options }: Live, settings: Partial<SessionSettings>): Promise<void> {
    await options.change(settings);
    await options.keepAsking();
    this.#ledger.useModel(options.model);
  }

  async compact(live: Live, turn: Turn): Promise<void> {
    const { agent, spec } = this.#context;
    const command = ["compact", "compress"].find((name) => live.options.hasCommand(name));
    if (!command) throw new AgentFailure(`${agent.label} offers no command that shortens its context.`);
    const keep = spec.role === "sidekick" && agent.profile.compactTakesAdvice ? " Keep every brief word for word." : "";
    const { stopReason } = await this.prompt(live, [{ type: "text", text: `/${command}${keep}` }], turn);
    if (stopReason === "cancelled") return;
    this.#owesInstructions = this.#instructionsInPrompt;
    if (!turn.compacted) spec.client.update({ type: "compacted" });
  }

  #deliver(isDelivered: (held: Held) => boolean): void {
    for (const { settle } of this.#held.filter(isDelivered)) settle(true);
    this.#held = this.#held.filter((held) => !isDelivered(held));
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
