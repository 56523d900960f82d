import { isDeepStrictEqual } from "node:util";
import {
  type AssistantMessage,
  clampThinkingLevel,
  type ModelThinkingLevel,
  normalizeContext,
  type SimpleStreamOptions,
  type ToolResultMessage,
  type UserMessage,
} from "@earendil-works/pi-ai";
import { estimateContextTokens } from "@earendil-works/pi-ai/utils/estimate";
import type { Role } from "../../fusion/model/roles.ts";
import { fromFusion } from "../../fusion/text/strings.ts";
import type { ModelRequest } from "../models/attempt.ts";
import type { Endpoint } from "../models/directory.ts";
import { cacheLifetimeMs, isReplayable, keepCacheAlive } from "../models/keep-alive.ts";
import type { Peer } from "../peer.ts";
import { describeRole } from "../prompts.ts";
import { isPairTool } from "../tools/tool.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { compact, contextLimit } from "./compaction.ts";
import { REPAIRS, repairFor } from "./repairs.ts";
import { dropStaleSteps } from "./stale.ts";
import type { ContextStore } from "./store.ts";

/** With a cold cache all of the context is paid for again, so compacting pays at this share of the usual size. */
const COLD_SHARE = 0.5;
/** One step's results may take this share of the limit, which a compaction keeps whole, or half of what is free. */
const STEP_SHARE = 0.3;
const BYTES_PER_TOKEN = 3;
const LEAST_ROOM = 1000;

export interface ModelChoice {
  endpoint: Endpoint;
  thinking: ModelThinkingLevel;
}

export interface Exchange {
  request: ModelRequest;
  answer: AssistantMessage;
}

export interface SessionParts {
  role: Role;
  instructions: string;
  roots: string[];
  store: ContextStore;
  toolbox: Toolbox;
  peer: Peer;
}

/** Turns a stored context into requests, and keeps it small without voiding a warm cache. */
export class RequestBuilder {
  readonly parts: SessionParts;
  private readonly rolePrompt: string;

  constructor(parts: SessionParts) {
    this.parts = parts;
    this.rolePrompt = describeRole(parts.instructions, parts.roots);
  }

  get hasSidekick(): boolean {
    return this.parts.toolbox.declarations.some(({ name }) => isPairTool(name));
  }

  add(message: AssistantMessage | ToolResultMessage): void {
    this.parts.store.append({ type: "message", message });
  }

  addPrompt(content: UserMessage["content"]): void {
    this.parts.store.append({ type: "message", message: { role: "user", content, timestamp: Date.now() } });
  }

  /** Tells of restarted servers and changed tools in the last message, which no model has been sent yet. */
  addServerNews(): void {
    const { store, toolbox } = this.parts;
    const { news, connections } = toolbox.takeNews(store.history.connections);
    if (news.length > 0) store.append({ type: "servers", connections, news: news.map(fromFusion).join("\n") });
    else if (!isDeepStrictEqual(connections, store.history.connections)) store.append({ type: "servers", connections });
  }

  request({ endpoint, thinking }: ModelChoice): ModelRequest {
    const { store, toolbox } = this.parts;
    const { messages, project } = store.history;
    const tools = toolbox.declarations;
    const level = clampThinkingLevel(endpoint.model, thinking);
    const options: SimpleStreamOptions = { sessionId: store.cacheKey, ...(level !== "off" && { reasoning: level }) };
    // Refreshing a short-lived cache costs less than a long-lived one, so only a lead whose requests cannot be replayed
    // gets the long one.
    const long = this.hasSidekick && endpoint.model.promptCache?.long && !isReplayable(endpoint, options);
    return {
      endpoint,
      context: {
        systemPrompt: project ? `${this.rolePrompt}\n\n${project}` : this.rolePrompt,
        tools,
        messages: [...messages],
      },
      options: { ...options, cacheRetention: long ? "long" : "short" },
    };
  }

  /**
   * Shrinks the context before a model call. That voids the provider's cache, so it waits until the cache has expired,
   * the saving outweighs the loss, or the context is full.
   */
  async tidy(choice: ModelChoice, signal: AbortSignal): Promise<void> {
    const warm = this.isWarm(choice);
    if (!warm || this.parts.store.history.messages.at(-1)?.role === "user") await this.refreshProject(warm);
    dropStaleSteps(this.parts.store, warm, choice.endpoint.model.cost);
    const limit = contextLimit(choice.endpoint.model.contextWindow);
    // Right after a compaction nothing is cached either, and there is nothing more to gain.
    const early = !warm && this.parts.store.history.cached !== undefined;
    if (this.size(choice) > limit * (early ? COLD_SHARE : 1)) await this.compact(choice, "full", signal);
  }

  /** Returns false if there was nothing to compact. */
  async compact(choice: ModelChoice, reason: "asked" | "full" | "overflow", signal: AbortSignal): Promise<boolean> {
    const { store, role, peer } = this.parts;
    const warm = reason !== "overflow" && this.isWarm(choice);
    const job = { store, role, request: this.request(choice), warm, midTurn: reason !== "asked" };
    if (!(await compact(job, peer, signal))) return false;
    await this.refreshProject(false);
    this.reportSize(choice);
    return true;
  }

  /** Returns false if neither a tool nor anything in the context explains the provider's refusal. */
  repair(refusal: string): boolean {
    const { store, peer, toolbox } = this.parts;
    if (toolbox.dropRefusedTool(refusal)) return true;
    const repair = repairFor(refusal, store.history.messages);
    if (!repair) return false;
    store.append({ type: "repaired", repair });
    peer.tell({ type: "notice", level: "warning", text: REPAIRS[repair].notice });
    return true;
  }

  /** Keeps the latest request in the provider's cache until `over` aborts. `signal` also cuts a refresh short. */
  keepAlive({ request, answer }: Exchange, over: AbortSignal, signal: AbortSignal): Promise<void> {
    const { store, peer } = this.parts;
    const promptTokens = answer.usage.input + answer.usage.cacheRead + answer.usage.cacheWrite;
    const sentAt = store.history.cached?.at ?? answer.timestamp;
    const onRefresh = (at: number): void => store.append({ type: "refreshed", at });
    return keepCacheAlive({ request, sentAt, promptTokens, over, onRefresh }, peer, signal);
  }

  /** The bytes of text for each of `count` tool results. More would be compacted away before the model saw them. */
  roomForResults(choice: ModelChoice, count: number): number {
    const limit = contextLimit(choice.endpoint.model.contextWindow);
    const tokens = Math.max(limit * STEP_SHARE, (limit - this.size(choice)) / 2);
    return Math.max(LEAST_ROOM, Math.floor((tokens * BYTES_PER_TOKEN) / count));
  }

  reportSize(choice: ModelChoice): void {
    this.parts.peer.tell({ type: "context", used: this.size(choice), size: choice.endpoint.model.contextWindow });
  }

  checkpoint(): void {
    const { store, peer } = this.parts;
    const at = store.position;
    if (at) peer.tell({ type: "checkpoint", checkpoint: { agent: "builtin", sessionId: store.id, at } });
  }

  private size(choice: ModelChoice): number {
    return estimateContextTokens(normalizeContext(this.request(choice).context)).tokens;
  }

  private isWarm(choice: ModelChoice): boolean {
    const { cached } = this.parts.store.history;
    return cached?.model === choice.endpoint.name && Date.now() - cached.at < cacheLifetimeMs(this.request(choice));
  }

  /** A warm cache is given up only when the user has switched something on or off. */
  private async refreshProject(warm: boolean): Promise<void> {
    const { store, peer, toolbox } = this.parts;
    if (!warm) toolbox.declareAfresh();
    const { project = "", switches: before } = store.history;
    const { text = project, switches } = await peer.rules("_fusion/rules", warm ? { unlessSwitches: before } : {});
    if (text !== project || switches !== before) store.append({ type: "project", text, ...(switches && { switches }) });
  }
}
