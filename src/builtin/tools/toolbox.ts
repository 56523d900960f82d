import { randomUUID } from "node:crypto";
import type { McpServer, ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { Tool, ToolCall, ToolResultMessage } from "@earendil-works/pi-ai";
import { messageOf } from "../../fusion/util/errors.ts";
import { resultOf } from "../context/history.ts";
import type { Peer } from "../peer.ts";
import { bash } from "./bash.ts";
import { edit, write } from "./edit.ts";
import type { McpTools } from "./mcp.ts";
import { read } from "./read.ts";
import { find, grep, ls } from "./search.ts";
import { type Action, type AgentTool, isPairTool, type Outcome, PAIR_SERVER, type Workplace } from "./tool.ts";

const OWN_TOOLS = [read, bash, edit, write, grep, find, ls];
const READONLY = "This session is read-only, so that tool is not available.";

function textContent(text: string): ToolCallContent[] {
  return text ? [{ type: "content", content: { type: "text", text } }] : [];
}

/** A session's tools, and the path of one call through permission, execution and the client's view of it. */
export class Toolbox {
  readonly = false;
  private readonly workplace: Workplace;
  private readonly peer: Peer;
  private readonly servers: McpServer[];
  private readonly connections = new Map<"ours" | "theirs", Promise<McpTools>>();
  private tools: AgentTool[] = OWN_TOOLS;

  constructor(workplace: Workplace, servers: McpServer[], peer: Peer) {
    this.workplace = workplace;
    this.servers = servers;
    this.peer = peer;
  }

  /** Connects to the MCP servers that are needed by now. Under `readonly` the user's own are not even started. */
  async connect(): Promise<void> {
    const groups = await Promise.all([this.group("ours"), this.readonly ? undefined : this.group("theirs")]);
    this.tools = [...OWN_TOOLS, ...groups.flatMap((group) => group?.tools ?? [])];
  }

  /** Tells the user, once, of the servers that failed. */
  async reportProblems(): Promise<void> {
    const problems = this.readonly ? [] : ((await this.group("theirs"))?.problems.splice(0) ?? []);
    for (const text of problems) this.peer.tell({ type: "notice", level: "warning", text });
  }

  get declarations(): Tool[] {
    return this.tools.filter((tool) => tool.harmless || !this.readonly).map((tool) => tool.declaration);
  }

  /** Never rejects: whatever goes wrong is the call's result. `onRun` is called once nothing waits for the user. */
  async call(call: ToolCall, signal: AbortSignal, onRun: () => void): Promise<ToolResultMessage> {
    const { text, images = [], failed = false } = await this.perform(call, signal, onRun);
    return resultOf(call, [{ type: "text", text }, ...images], failed);
  }

  private group(name: "ours" | "theirs"): Promise<McpTools> | undefined {
    const servers = this.servers.filter((server) => (server.name === PAIR_SERVER) === (name === "ours"));
    if (servers.length > 0 && !this.connections.has(name)) {
      const connecting = import("./mcp.ts").then((mcp) => mcp.connectMcpServers(servers, this.workplace));
      this.connections.set(name, connecting);
      connecting.catch(() => this.connections.delete(name));
    }
    return this.connections.get(name);
  }

  private plan(call: ToolCall, tool: AgentTool | undefined): Action {
    try {
      if (!tool) throw new Error(`There is no tool "${call.name}".`);
      if (this.readonly && !tool.harmless) throw new Error(READONLY);
      return tool.plan(call, this.workplace);
    } catch (error) {
      return { title: call.name, kind: "other", free: true, run: () => Promise.reject(error) };
    }
  }

  private async perform(call: ToolCall, signal: AbortSignal, onRun: () => void): Promise<Outcome> {
    if (signal.aborted) return { text: "interrupted", failed: true };
    const tool = this.tools.find(({ declaration }) => declaration.name === call.name);
    const action = this.plan(call, tool);
    // The handoff itself stands for a call of the lead's tools. A name alone could be another server's.
    const hidden = tool?.harmless === true && isPairTool(call.name);
    // Some providers number their calls from zero in every answer.
    const toolCallId = randomUUID();
    const diff: ToolCallContent[] = action.diff ? [{ type: "diff", ...action.diff }] : [];
    const { title, kind, locations = [], command } = action;
    const described = {
      toolCallId,
      name: call.name,
      title,
      kind,
      locations,
      content: diff,
      ...(command !== undefined && { rawInput: { command } }),
    };
    const update = (change: Omit<ToolCallUpdate, "toolCallId">): void => {
      if (!hidden) this.peer.show({ sessionUpdate: "tool_call_update", toolCallId, ...change });
    };
    if (!hidden) this.peer.show({ sessionUpdate: "tool_call", status: "pending", ...described });

    let outcome: Outcome;
    try {
      if (hidden) await this.peer.caughtUp(signal);
      else if (!action.free && !(await this.peer.permit(described, signal))) {
        throw new Error("Permission for this call was denied.");
      }
      signal.throwIfAborted();
      if (this.readonly && tool?.harmless === false) throw new Error(READONLY);
      update({ status: "in_progress" });
      onRun();
      outcome = await action.run(signal, (output) => update({ content: textContent(output) }));
    } catch (error) {
      outcome = { text: signal.aborted ? "interrupted" : messageOf(error), failed: true };
    }
    update({
      status: outcome.failed ? "failed" : "completed",
      content: [...(outcome.failed ? [] : diff), ...textContent(outcome.shown ?? outcome.text)],
      ...(outcome.exitCode !== undefined && { rawOutput: { exitCode: outcome.exitCode } }),
    });
    return outcome;
  }
}
