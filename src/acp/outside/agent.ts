import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type ContentBlock,
  type NewSessionRequest,
  type PromptResponse,
  RequestError,
  type SessionUpdate,
  type StopReason,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { Checkpoint } from "../../fusion/model/agent-state.ts";
import { restartNews } from "../../fusion/model/servers.ts";
import type { AgentSettings, AgentUpdate, PromptPart, Steering, Turn } from "../../fusion/ports/agent.ts";
import { AgentFailure, NeedsUser, PromptRefused } from "../../fusion/ports/agent-failure.ts";
import { fromFusion } from "../../fusion/text/strings.ts";
import { AcpAgent, type Keepsake, type Launch } from "../acp-agent.ts";
import { causeOf, needsSignIn, refusesPrompt, soundsLikeRefusal } from "../connection/failure.ts";
import { sessionRequest } from "../session-request.ts";
import { translate } from "../updates.ts";
import { clientApp, clientCapabilities } from "./client.ts";
import { checkConsent } from "./consent.ts";
import { HeldMessages } from "./held-messages.ts";
import { Instructions } from "./instructions.ts";
import { wiredProgram } from "./launch.ts";
import { Ledger } from "./ledger.ts";
import { withoutPrivateMentions } from "./mentions.ts";
import { Options } from "./options.ts";
import { textOf } from "./quirks.ts";
import { signIn } from "./sign-in.ts";
import { Terminals } from "./terminals.ts";
import { ToolCalls } from "./tool-calls.ts";
import type { Work } from "./work.ts";

const REPLAY_QUIET_MS = 300;
const LATEST_UPDATES = 8;
const MODEL_OUTPUT = new Set(["agent_message_chunk", "agent_thought_chunk", "tool_call"]);
const steeringSchema = z.object({ steering: z.object({ supported: z.literal(true) }) });

function isCall(update: SessionUpdate): update is SessionUpdate & { sessionUpdate: "tool_call" | "tool_call_update" } {
  return update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update";
}

/** Any ACP agent but Fusion's own. What sets one apart from another is data in its profile. */
export class OutsideAgent extends AcpAgent {
  readonly #ledger = new Ledger(this.setup);
  readonly #instructions = new Instructions(this.setup);
  readonly #options = new Options(this.setup, () => this.connection);
  readonly #served = { setup: this.setup, machine: this.machine, calls: () => this.#running?.calls };
  readonly #terminals = new Terminals(this.#served);
  #meta: Record<string, unknown> | undefined;
  /** The running prompt's, or the last one's. */
  #work: Work | undefined;
  /** The core's checkpoint. It names another session while this one is new, or a copy. */
  #stored: Omit<Checkpoint, "agent"> | undefined = this.setup.spec.resume?.checkpoint;
  /** Its session may hold a refused prompt, which would have every later one refused too. */
  #isSpoiled = false;
  /** A turn's first words, kept back while they may be the provider's refusal and not the model's answer. */
  #doubtful: SessionUpdate | undefined;
  /** Where the conversation so far ends, for a later fork. */
  #cursor: string | undefined;
  #latest: SessionUpdate[] = [];
  /** Absent until it is launched, and for an agent that asks in any case. */
  #launchedNotToWrite: boolean | undefined;
  #launchedWithServers: string | undefined;
  /** The MCP servers whose restart its session has yet to hear of. */
  #restarted: string[] = [];
  /** Its processes, MCP servers included, as they were before its first command. */
  #ownProcesses: Promise<number[]> | undefined;

  /** Between turns, a process is given up if it holds a message that was refused or not delivered, or has outdated rules. */
  override get usable(): boolean {
    const hasOutdatedRules =
      this.#launchedNotToWrite !== undefined && this.#launchedNotToWrite !== this.setup.spec.client.mustNotWrite();
    return (
      super.usable &&
      (this.turn !== undefined ||
        !(this.#isSpoiled || this.#work?.held.stray || hasOutdatedRules || this.#hasOutdatedServers))
    );
  }

  /** Other servers take a new process, which is not worth a session that it could not continue. */
  get #hasOutdatedServers(): boolean {
    if (this.#launchedWithServers === undefined || this.#launchedWithServers === this.servers.key) return false;
    if (!this.#work) return true;
    const { loadSession, sessionCapabilities } = this.connection.capabilities;
    return this.setup.agent.lifetime === "durable" && Boolean(loadSession || sessionCapabilities?.resume);
  }

  async start(settings: AgentSettings): Promise<boolean> {
    checkConsent(this.setup);
    return this.#explained(async () => {
      // The rules are read while the process starts.
      const gathered = this.#instructions.gather();
      gathered.catch(() => undefined);
      await this.servers.ready();
      const resumed = await this.openSession(
        () => gathered.then(() => this.#resume()),
        () => this.#create(),
      );
      if (resumed) this.#restarted = this.servers.running;
      await this.#options.start(this.sessionId, settings);
      this.#ledger.useModel(this.#options.model ?? settings.model ?? undefined);
      return resumed;
    });
  }

  prompt(parts: PromptPart[], turn: Turn): Promise<"done" | "cancelled"> {
    return this.#explained(async () => {
      const blocks = this.blocksOf(parts);
      if (!blocks) throw new PromptRefused(`${this.setup.agent.label} takes no images.`, "choose-agent");
      return this.endingOf(await this.during(turn, () => this.#converse(blocks, turn)), turn);
    });
  }

  steer(parts: PromptPart[]): Steering | undefined {
    const work = this.#running;
    const blocks = work && steeringSchema.safeParse(this.connection.hello?._meta).success && this.blocksOf(parts);
    return blocks
      ? work.held.add(() => this.sendSteering(withoutPrivateMentions(blocks, this.setup), randomUUID()))
      : undefined;
  }

  configure(changes: Partial<AgentSettings>): Promise<void> {
    return this.#explained(async () => {
      await this.#options.change(changes);
      await this.#options.keepAsking();
      const model = this.#options.model ?? changes.model;
      if (model) this.#ledger.useModel(model);
    });
  }

  async compact(turn: Turn): Promise<void> {
    const { agent, spec } = this.setup;
    const { compact } = agent.profile;
    const command = this.#options.compactCommand;
    if (!command) throw new AgentFailure(`${agent.label} offers no command that shortens its context.`);
    const keep = spec.role === "sidekick" && compact?.takesAdvice ? " Keep every brief word for word." : "";
    if ((await this.prompt([{ type: "text", text: `/${command}${keep}` }], turn)) === "cancelled") return;
    this.#instructions.missing();
    if (this.#work?.compactions.size === 0) spec.client.update({ type: "compacted" });
  }

  override keepsake(): Keepsake | undefined {
    const { loadSession, sessionCapabilities } = this.connection.capabilities;
    if (!loadSession && !sessionCapabilities?.resume) return undefined;
    return { seen: this.machine.files.seen, lacksInstructions: this.#instructions.areDue };
  }

  async isOccupied(): Promise<boolean> {
    const own = await this.#ownProcesses;
    return own !== undefined && this.usable && (await this.connection.processes()).some((pid) => !own.includes(pid));
  }

  protected override recall(keepsake: Keepsake): void {
    super.recall(keepsake);
    if (keepsake.lacksInstructions) this.#instructions.missing();
  }

  protected launch(): Launch {
    const { program, meta } = wiredProgram(this.setup, this.toolServer, this.servers.selection);
    this.#launchedWithServers = this.servers.key;
    this.#meta = meta;
    if (this.setup.agent.profile.hasSavedApprovals) this.#launchedNotToWrite = this.setup.spec.client.mustNotWrite();
    const app = clientApp(this.#served, this.#terminals, () => this.#running).onNotification(
      "session/update",
      ({ params }) => {
        // Another id is a subagent's, or that of the session which this one was forked from.
        if (params.sessionId === (this.sessionId || params.sessionId)) this.#receive(params.update);
      },
    );
    return { program, app, capabilities: clientCapabilities(this.setup.agent.profile, this.setup.workbench) };
  }

  get #running(): Work | undefined {
    return this.turn && this.#work;
  }

  async #resume(): Promise<string | undefined> {
    const { connection } = this;
    const {
      agent,
      spec: { resume },
    } = this.setup;
    if (!resume) return undefined;
    const { loadSession, sessionCapabilities } = connection.capabilities;
    const { sessionId, at, cost = 0, spoiled } = resume.checkpoint;
    if (resume.fork || spoiled) {
      // Without a place, the copy would hold whatever was said after the checkpoint.
      if (!sessionCapabilities?.fork || at === undefined) return undefined;
      return this.#adopt(await connection.promptly("session/fork", { ...this.#opening(), sessionId, cursorId: at }));
    }
    if (!sessionCapabilities?.resume && !loadSession) return undefined;
    const method = sessionCapabilities?.resume ? "session/resume" : "session/load";
    this.#options.learn(await connection.promptly(method, { ...this.#opening(), sessionId }));
    this.#ledger.resumeFrom(cost);
    for (let seen: unknown; agent.profile.replaysLate && seen !== this.#latest; await sleep(REPLAY_QUIET_MS)) {
      seen = this.#latest;
    }
    return sessionId;
  }

  async #create(): Promise<string> {
    const response = await this.connection.promptly("session/new", this.#opening());
    this.#instructions.missing();
    return this.#adopt(response);
  }

  /** Takes in a new session, and names it, since an agent that finds it unnamed spends a model call on a title. */
  async #adopt(response: { sessionId: string }): Promise<string> {
    const { sessionId } = response;
    this.#options.learn(response);
    if (this.connection.capabilities.sessionCapabilities?.title) {
      const title = `Fusion ${this.setup.spec.role}, ${new Date().toLocaleString()}`;
      await this.connection.promptly("session/set_title", { sessionId, title }).catch(() => {});
    }
    return sessionId;
  }

  #opening(): NewSessionRequest {
    const { capabilities } = this.connection;
    return {
      ...sessionRequest(this.setup, this.toolServer, this.servers.selection.servers, capabilities),
      ...this.#instructions.opening(capabilities),
      ...(this.#meta && { _meta: this.#meta }),
    };
  }

  async #converse(blocks: ContentBlock[], turn: Turn): Promise<StopReason> {
    const { connection, sessionId } = this;
    const [first] = blocks;
    const isCommand = first?.type === "text" && this.#options.hasCommand(/^\/(\S+)/.exec(first.text)?.[1] ?? "");
    const instructions = isCommand ? [] : this.#instructions.take();
    const news: ContentBlock[] =
      isCommand || this.#restarted.length === 0
        ? []
        : [{ type: "text", text: `\n\n${fromFusion(restartNews(this.#restarted.splice(0)))}` }];
    const calls = new ToolCalls(this.setup);
    const held = new HeldMessages(calls);
    this.#work = { turn, calls, held, compactions: new Set() };
    this.#cursor = undefined;
    this.#latest = [];
    this.#ledger.beginTurn();
    let response: PromptResponse | undefined;
    let finished = false;
    try {
      response = await connection.request("session/prompt", {
        sessionId,
        prompt: withoutPrivateMentions([...instructions, ...blocks, ...news], this.setup),
      });
      const failure = this.setup.agent.profile.failureIn?.(this.#latest);
      if (failure) throw new RequestError(RequestError.internalError().code, failure);
      finished = response.stopReason !== "cancelled";
      // A wrapper has died, and the program below it is being ended.
      if (!finished && !connection.alive) throw await connection.end();
      // The only way to refuse a call of Codex also cancels its turn.
      return !finished && calls.anyDenied && !turn.signal.aborted ? "end_turn" : response.stopReason;
    } catch (error) {
      if (refusesPrompt(error) && !turn.signal.aborted) this.#leaveRefused(turn);
      throw error;
    } finally {
      this.#showDoubtful();
      held.end(finished);
      if (response || turn.accepted) await this.#ledger.endTurn(response, { whole: finished, usedTools: calls.any });
      const { costSoFar: cost } = this.#ledger;
      if (finished || turn.accepted) this.#checkpoint({ at: this.#cursor, ...(cost > 0 && { cost }) });
      else if (instructions.length > 0) this.#instructions.missing();
    }
  }

  /** Agents keep what their provider has refused, so the next process goes on from before it. */
  #leaveRefused(turn: Turn): void {
    this.#doubtful = undefined;
    if (turn.accepted) {
      // The cause may be a tool's result, which a copy that ends here would hold.
      this.#cursor = undefined;
      return;
    }
    this.#isSpoiled = true;
    if (!this.#stored) return;
    // If going back has not helped, the cause may lie earlier, and only the transcript is free of it.
    const { at, ...session } = this.#stored;
    this.reachCheckpoint({ ...session, ...(!session.spoiled && { at }), spoiled: true });
  }

  #checkpoint(place: { at?: string; cost?: number }): void {
    this.#stored = { sessionId: this.sessionId, ...place };
    this.reachCheckpoint(this.#stored);
  }

  /** Sees every update, replays too. */
  #receive(update: SessionUpdate): void {
    const work = this.#running;
    this.#latest = [...this.#latest.slice(-LATEST_UPDATES), update];
    this.#ledger.observe(update);
    this.#options.observe(update);
    if (MODEL_OUTPUT.has(update.sessionUpdate)) work?.held.modelSpoke();
    if (update.sessionUpdate === "usage_update") this.#instructions.observeSize(update.used);
    if (update.sessionUpdate === "cursor_update" && update.capabilities?.fork && update.anchor?.position === "after") {
      this.#cursor = update.cursorId;
    }
    const translated = this.setup.agent.profile.isNoise?.(update) ? undefined : translate(update);
    if (translated?.type === "context" || translated?.type === "notice")
      return this.setup.spec.client.update(translated);
    if (!work || !(translated || isCall(update))) return;
    this.#showDoubtful();
    if (!work.turn.accepted && soundsLikeRefusal(textOf(update))) this.#doubtful = update;
    else this.#show(update, work, translated);
  }

  #showDoubtful(): void {
    const update = this.#doubtful;
    this.#doubtful = undefined;
    if (update && this.#work) this.#show(update, this.#work, translate(update));
  }

  #show(update: SessionUpdate, work: Work, translated: AgentUpdate | undefined): void {
    // From its first output on, a new session can be found again after a crash.
    if (this.#stored?.sessionId !== this.sessionId) this.#checkpoint({});
    work.turn.accept();
    if (isCall(update)) {
      if (update.kind === "execute") this.#ownProcesses ??= this.connection.processes();
      work.calls.apply(update);
      for (const item of update.content ?? []) if (item.type === "terminal") this.#terminals.show(item.terminalId);
    } else if (update.sessionUpdate === "compaction_update") {
      if (work.compactions.has(update.compactionId)) return;
      work.compactions.add(update.compactionId);
    }
    if (translated) this.setup.spec.client.update(translated);
  }

  /** An agent may demand a sign-in at any step. */
  async #explained<Result>(step: () => Promise<Result>): Promise<Result> {
    const { agent, spec } = this.setup;
    const before = this.#work;
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof RequestError)) throw this.failureOf(error);
      const failure = this.failureOf(error, `${agent.label} (the ${spec.role}) failed: ${causeOf(error)}`);
      if (!needsSignIn(error)) throw failure;
      const hadEffects = this.#work !== before && this.#work?.calls.any;
      throw new NeedsUser(failure.message, "sign-in", async (signal) => {
        await signIn(this.setup, this.connection, error, signal);
        if (hadEffects) throw new AgentFailure("You are signed in again. Send a message to go on.");
      });
    }
  }
}
