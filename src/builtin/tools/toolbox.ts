import { randomUUID } from "node:crypto";
import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import type { Tool, ToolCall, ToolResultMessage } from "@earendil-works/pi-ai";
import type { Role } from "../../fusion/model/roles.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { resultOf } from "../context/history.ts";
import type { Peer } from "../peer.ts";
import { DENIAL } from "../protocol.ts";
import { bash } from "./bash.ts";
import { edit, write } from "./edit.ts";
import { fetch } from "./fetch.ts";
import { ask, todo } from "./lead.ts";
import type { McpTools } from "./mcp.ts";
import { read } from "./read.ts";
import { contentOf, withFittingImages } from "./result.ts";
import { find, grep, ls } from "./search.ts";
import { type Act, type Action, type AgentTool, isPairTool, type Outcome, type Workplace } from "./tool.ts";

const WORK_TOOLS = [read, bash, edit, write, grep, find, ls, fetch];
const OWN_TOOLS: Record<Role, AgentTool[]> = { lead: [...WORK_TOOLS, todo, ask], sidekick: WORK_TOOLS };
const LOOKING_TOOLS = new Set([read, grep, find, ls].map(({ declaration }) => declaration.name));

/** Such calls change nothing, so they can run side by side. */
export function onlyLooks({ name }: ToolCall): boolean {
  return LOOKING_TOOLS.has(name);
}

/** A denial has the host's mark, since it speaks for the user. */
function failureOf(error: unknown): Outcome {
  const isDenial = error instanceof Error && "data" in error && error.data === DENIAL;
  return isDenial ? { text: "", notes: [error.message], failed: true } : { text: messageOf(error), failed: true };
}

/** A session's tools, and the path of one call through permission, execution and the client's view of it. */
export class Toolbox {
  private readonly workplace: Workplace;
  private readonly peer: Peer;
  private servers: McpServer[] = [];
  private connecting: Promise<void> | undefined;
  private readonly ownTools: AgentTool[];
  private mcp: McpTools | undefined;

  constructor(role: Role, workplace: Workplace, peer: Peer) {
    this.ownTools = OWN_TOOLS[role];
    this.workplace = workplace;
    this.peer = peer;
  }

  /** Starts the MCP servers ahead of the next prompt, which meets any failure again and reports it. */
  useServers(servers: McpServer[]): void {
    this.servers = servers;
    this.connecting = undefined;
    this.startServers().catch(() => undefined);
  }

  /** Connects to the MCP servers, once that has worked, and takes in the tools of any that answered late. */
  async connect(): Promise<void> {
    await this.startServers();
    await this.mcp?.settle();
  }

  private async startServers(): Promise<void> {
    if (this.servers.length === 0 && !this.mcp) return;
    this.connecting ??= import("./mcp.ts").then(({ McpTools }) => {
      this.mcp ??= new McpTools(this.workplace, this.peer.askAboutServers);
      return this.mcp.connect(this.servers);
    });
    await this.connecting.catch((error: unknown) => {
      this.connecting = undefined;
      throw error;
    });
  }

  /** What the model has yet to hear of its servers, and what to give as `known` the next time. */
  takeNews(known: Record<string, string>): { news: string[]; connections: Record<string, string> } {
    return { news: this.mcp?.takeNews(known) ?? [], connections: this.mcp?.usedConnections ?? {} };
  }

  /** For when nothing is cached: the declarations catch up with the servers. */
  declareAfresh(): void {
    this.mcp?.declareAfresh();
  }

  retryServers(): void {
    this.mcp?.retry();
  }

  /** Returns false unless the provider's refusal is about a tool of the user's servers. */
  dropRefusedTool(refusal: string): boolean {
    const dropped = this.mcp?.dropRefused(refusal, this.declarations) ?? false;
    this.reportProblems();
    return dropped;
  }

  /** Tells the user, once, of the servers and tools that cannot be used. */
  reportProblems(): void {
    for (const text of this.mcp?.problems.splice(0) ?? []) this.peer.tell({ type: "notice", level: "warning", text });
  }

  private get tools(): AgentTool[] {
    return [...this.ownTools, ...(this.mcp?.declared ?? [])];
  }

  get declarations(): Tool[] {
    return this.tools.map((tool) => tool.declaration);
  }

  /** Never rejects: whatever goes wrong is the call's result. `room` is the most bytes of text that it should have. */
  async call(call: ToolCall, room: number, signal: AbortSignal): Promise<ToolResultMessage> {
    const outcome = await this.perform(call, room, signal);
    // The lead's tools answer in the host's own words.
    const told = isPairTool(call.name) ? { ...outcome, ready: true } : outcome;
    return resultOf(call, contentOf(told, room, this.workplace.outputs), outcome.failed ?? false);
  }

  /** What the call would do. It changes nothing. */
  plan(call: ToolCall, tool = this.toolFor(call)): Action {
    try {
      if (!tool) {
        const names = this.declarations.map(({ name }) => name);
        const offered = names.filter(
          (name) => !name.startsWith("mcp__") || isPairTool(name) || name.includes(call.name),
        );
        throw new Error(`There is no tool "${call.name}". There are ${offered.join(", ")}.`);
      }
      return tool.plan(call, this.workplace);
    } catch (error) {
      return { title: call.name, kind: "other", free: true, run: () => Promise.reject(error) };
    }
  }

  private toolFor(call: ToolCall): AgentTool | undefined {
    return this.ownTools.find(({ declaration }) => declaration.name === call.name) ?? this.mcp?.find(call.name);
  }

  private async perform(asked: ToolCall, room: number, signal: AbortSignal): Promise<Outcome> {
    if (signal.aborted) return { text: "interrupted", failed: true };
    const { peer } = this;
    const tool = this.toolFor(asked);
    const { free, run, serverTool, locations = [], ...described } = this.plan(asked, tool);
    // Some providers number their calls from zero in every answer.
    const call = { ...described, locations, id: randomUUID() };
    const act: Act = (method, params) => peer.act(method, { ...params, call: { ...call, serverTool } } as never);
    if (!tool?.ofPair) peer.tell({ type: "tool", call: { ...call, status: "pending" } });

    let outcome: Outcome;
    try {
      if (tool?.ofPair) await peer.caughtUp(signal);
      else if (!free) await act("_fusion/permit", {});
      signal.throwIfAborted();
      outcome = await withFittingImages(await run(signal, act, room));
    } catch (error) {
      outcome = signal.aborted ? { text: "interrupted", failed: true } : failureOf(error);
    }
    const { failed, text, notes = [], shown = [text, ...notes].filter(Boolean).join("\n"), exitCode } = outcome;
    const result = failed ? { status: "failed" as const, diffs: [] } : { status: "done" as const };
    if (!tool?.ofPair)
      peer.tell({ type: "tool", call: { ...call, ...result, exitCode, ...(shown !== null && { output: shown }) } });
    return outcome;
  }
}
