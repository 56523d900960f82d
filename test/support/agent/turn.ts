import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { PermissionOption, PlanEntry, ToolCall, Usage } from "@agentclientprotocol/sdk/unstable";
import { connectMcp, type McpRequest } from "./mcp-client.ts";
import { type Json, textOf } from "./messages.ts";
import type { Wire } from "./wire.ts";

export interface Session {
  id: string;
  cwd: string;
  mcpServers: Json[];
  /** The earlier turns, kept on disk for `session/load`. */
  history: { prompt: string; reply: string }[];
  mode?: string;
  options: Record<string, string | boolean>;
  mcp: Map<string, Promise<McpRequest>>;
}

export interface ToolHandle {
  id: string;
  update(fields: Partial<ToolCall>): Promise<unknown>;
  /** Asks permission for this call, and fails the call if it is refused. */
  permit(): Promise<boolean>;
  done(output?: string, fields?: Partial<ToolCall>): Promise<unknown>;
  fail(output?: string, fields?: Partial<ToolCall>): Promise<unknown>;
}

/** `size` characters a chunk (default: all), one chunk each `everyMs` (default: a burst). */
export interface Pace {
  size?: number;
  everyMs?: number;
}

const PERMISSION_OPTIONS: PermissionOption[] = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "always", name: "Always allow", kind: "allow_always" },
  { optionId: "reject", name: "Reject", kind: "reject_once" },
];

/** The part of a script that shapes each of its turns. */
export interface TurnOptions {
  data?: Json;
  /** Takes HTTP MCP servers. Default: true. */
  http?: boolean;
  permissionOptions?: PermissionOption[];
  /** `turn.write` asks first. Default: true. */
  asksToWrite?: boolean;
  ignoresCancel?: boolean;
}

/** What a script can see and do during one prompt. After a cancel, the next action throws, which ends the script. */
export class Turn {
  readonly wire: Wire;
  readonly session: Session;
  /** The prompt's content blocks, and their text. */
  readonly prompt: Json[];
  readonly text: string;
  /** From 0, over all of this agent's processes and sessions. */
  readonly index: number;
  readonly data: Json;
  /** Aborts on a cancel, unless the agent ignores those. */
  readonly signal: AbortSignal;
  /** Resolves on a cancel, ignored or not. */
  readonly cancelled: Promise<void>;
  /** Messages that were added to this turn and not yet taken by `steered`. */
  readonly steering: string[] = [];
  /** Merged into the prompt's response. */
  readonly response: Json = {};
  /** All that was said. */
  reply = "";
  readonly #script: TurnOptions;
  readonly #abort = new AbortController();
  readonly #cancel = Promise.withResolvers<void>();

  constructor(wire: Wire, script: TurnOptions, session: Session, prompt: Json[], index: number) {
    this.wire = wire;
    this.#script = script;
    this.session = session;
    this.prompt = prompt;
    this.text = textOf(prompt);
    this.index = index;
    this.data = script.data;
    this.signal = this.#abort.signal;
    this.cancelled = this.#cancel.promise;
  }

  /** It was given Fusion's tools. */
  get isLead(): boolean {
    return this.session.mcpServers.some(({ name }) => name === "fusion");
  }

  cancel(): void {
    this.#cancel.resolve();
    if (!this.#script.ignoresCancel) this.#abort.abort();
  }

  /** Sends any `session/update`. */
  update(update: Json): Promise<unknown> {
    this.signal.throwIfAborted();
    return this.wire.notify("session/update", { sessionId: this.session.id, update });
  }

  /** Sends any request to the client, such as `fs/read_text_file` or `elicitation/create`, with the session's id. */
  request(method: string, params: object = {}): Promise<Json> {
    this.signal.throwIfAborted();
    return this.wire.request(method, { sessionId: this.session.id, ...params });
  }

  say(text: string, pace: Pace = {}): Promise<void> {
    return this.#inChunks(text, pace, false);
  }

  think(text: string, pace: Pace = {}): Promise<void> {
    return this.#inChunks(text, pace, true);
  }

  /** `chunk` gets the time at which its text leaves, in fractional milliseconds since the epoch. The pace does not drift. */
  async stream(
    count: number,
    chunk: (index: number, sentAt: number) => string,
    { everyMs = 0, thought = false } = {},
  ): Promise<void> {
    const start = performance.now();
    for (let index = 0; index < count; index++) {
      const early = start + index * everyMs - performance.now();
      if (early > 0) await this.sleep(early);
      // Writes to a pipe need not yield, and a burst must still hear a cancel.
      else if (index % 256 === 255) await new Promise(setImmediate);
      const text = chunk(index, performance.timeOrigin + performance.now());
      if (!thought) this.reply += text;
      const sessionUpdate = thought ? "agent_thought_chunk" : "agent_message_chunk";
      await this.update({ sessionUpdate, content: { type: "text", text } });
    }
  }

  #inChunks(text: string, { size = text.length, everyMs }: Pace, thought: boolean): Promise<void> {
    const characters = [...text];
    const chunk = (index: number) => characters.slice(index * size, (index + 1) * size).join("");
    return this.stream(Math.ceil(characters.length / size), chunk, { everyMs, thought });
  }

  /** A plain string is a pending step. */
  plan(steps: (string | Partial<PlanEntry>)[]): Promise<unknown> {
    const entries = steps.map((step) => ({
      priority: "medium",
      status: "pending",
      ...(typeof step === "string" ? { content: step } : step),
    }));
    return this.update({ sessionUpdate: "plan", entries });
  }

  /** Sets the tokens in the prompt's response; with `context`, also sends a `usage_update`. */
  async usage(
    tokens: Partial<Usage>,
    context?: { used: number; size: number; cost?: { amount: number; currency: string } },
  ): Promise<void> {
    const totalTokens = Object.values(tokens).reduce((sum: number, count) => sum + Number(count), 0);
    this.response.usage = { inputTokens: 0, outputTokens: 0, totalTokens, ...tokens };
    if (context) await this.update({ sessionUpdate: "usage_update", ...context });
  }

  /** Announces a tool call, and does nothing else. */
  tool(fields: Partial<ToolCall> & { title: string }): ToolHandle {
    const call = { toolCallId: randomUUID(), kind: "other", status: "in_progress", ...fields };
    void this.update({ sessionUpdate: "tool_call", ...call });
    const update = (changed: object) =>
      this.update({ sessionUpdate: "tool_call_update", toolCallId: call.toolCallId, ...changed });
    const end = (status: string) => (text?: string, more?: object) =>
      update({ status, ...(text && { content: [{ type: "content", content: { type: "text", text } }] }), ...more });
    const permit = async () => {
      const options = this.#script.permissionOptions ?? PERMISSION_OPTIONS;
      const { outcome } = await this.request("session/request_permission", { toolCall: call, options });
      const allowed = options.some(({ optionId, kind }) => optionId === outcome.optionId && kind.startsWith("allow"));
      await (allowed ? update({ status: "in_progress" }) : end("failed")("Permission was refused."));
      return allowed;
    };
    return { id: call.toolCallId, update, permit, done: end("completed"), fail: end("failed") };
  }

  /** Reads from the disk, as a tool call. */
  async read(name: string): Promise<string> {
    const path = resolve(this.session.cwd, name);
    const call = this.tool({ title: `Read ${name}`, kind: "read", locations: [{ path }] });
    const text = readFileSync(path, "utf8");
    await call.done(text);
    return text;
  }

  /** Writes to the disk, as a tool call with a diff. False if that was refused. */
  async write(name: string, newText: string, { ask = this.#script.asksToWrite ?? true } = {}): Promise<boolean> {
    const path = resolve(this.session.cwd, name);
    const oldText = existsSync(path) ? readFileSync(path, "utf8") : null;
    const call = this.tool({
      title: `Write ${name}`,
      kind: "edit",
      status: "pending",
      locations: [{ path }],
      content: [{ type: "diff", path, oldText, newText }],
    });
    if (ask && !(await call.permit())) return false;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, newText);
    await call.done();
    return true;
  }

  /** Runs a shell command, as a tool call. `undefined` if that was refused. */
  async run(command: string, { ask = true } = {}): Promise<{ exitCode: number; output: string } | undefined> {
    const call = this.tool({ title: command, kind: "execute", status: "pending", rawInput: { command } });
    if (ask && !(await call.permit())) return undefined;
    const { cwd } = this.session;
    const child = spawn(command, { cwd, shell: true, signal: this.signal, stdio: ["ignore", "pipe", "pipe"] });
    let output = "";
    for (const pipe of [child.stdout, child.stderr]) pipe.setEncoding("utf8").on("data", (text) => (output += text));
    const [exitCode] = await once(child, "close");
    await (exitCode === 0 ? call.done : call.fail)(output, { rawOutput: { exitCode } });
    return { exitCode, output };
  }

  /** Runs a command in the client's terminal, and returns the answer to `terminal/output`. */
  async terminal(command: string, args: string[] = [], more: object = {}): Promise<Json> {
    const { terminalId } = await this.request("terminal/create", { command, args, ...more });
    const content = [{ type: "terminal" as const, terminalId }];
    const call = this.tool({ title: [command, ...args].join(" "), kind: "execute", content });
    const { exitCode } = await this.request("terminal/wait_for_exit", { terminalId });
    const output = await this.request("terminal/output", { terminalId });
    await (exitCode === 0 ? call.done : call.fail)();
    await this.request("terminal/release", { terminalId });
    return output;
  }

  /** Asks the user to fill in a form of these JSON Schema properties. */
  elicit(message: string, properties: object, required: string[] = []): Promise<Json> {
    const requestedSchema = { type: "object", properties, required };
    return this.request("elicitation/create", { mode: "form", message, requestedSchema });
  }

  /** Sends any request to one of the session's MCP servers. */
  async mcp(method: string, params: object = {}, { server = "fusion", signal = this.signal } = {}): Promise<Json> {
    const { mcpServers, mcp } = this.session;
    const found = mcpServers.find(({ name, url }) => name === server && (!url || this.#script.http !== false));
    if (!found) throw new Error(`This session has no MCP server "${server}" that the agent can use.`);
    const connection = mcp.get(server) ?? connectMcp(found);
    mcp.set(server, connection);
    return (await connection)(method, params, AbortSignal.any([signal, this.signal]));
  }

  /** Calls one of Fusion's tools and returns its text. Aborting `signal` gives up on the call, which then rejects. */
  async call(name: string, input: object = {}, signal?: AbortSignal): Promise<string> {
    const call = this.tool({ title: `mcp__fusion__${name}`, rawInput: input });
    const result = await this.mcp("tools/call", { name, arguments: input }, { signal }).catch(async (error) => {
      await call.fail(error.message);
      throw error;
    });
    const text = textOf(result.content);
    this.wire.record({ type: "tool-reply", name, text, isError: result.isError === true });
    await (result.isError ? call.fail : call.done)(text);
    return text;
  }

  sidekick(message: string, { block = true } = {}): Promise<string> {
    return this.call("sidekick", { message, block });
  }

  sleep(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.signal });
  }

  /** Works until it is cancelled. */
  async hang(): Promise<never> {
    for (;;) await this.sleep(60_000);
  }

  /** Waits until the test calls `agent.open(name)`. Meanwhile `agent.reached(name)` resolves. */
  async gate(name: string): Promise<void> {
    writeFileSync(resolve(this.wire.dir, `reached-${name}`), "");
    while (!this.wire.isOpen(name)) await this.sleep(5);
  }

  /** Waits for the next message that is added to this turn. */
  async steered(): Promise<string> {
    while (this.steering.length === 0) await this.sleep(5);
    return this.steering.shift() as string;
  }

  /** Leaves a value for `agent.notes()`. */
  note(value: unknown): void {
    this.wire.record({ type: "note", value });
  }
}
