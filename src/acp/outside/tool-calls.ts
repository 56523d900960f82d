import type { ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { ToolCall } from "../../fusion/model/tool-call.ts";
import { isOpenCall } from "../../fusion/model/tool-call.ts";
import { Tail } from "../../system/process/tail.ts";
import type { AgentSetup } from "../workbench.ts";
import { mergeCall } from "./tool-call.ts";

export const MAX_OUTPUT_BYTES = 1024 * 1024;

const piece = z.object({ data: z.string() }).optional();
/** How Claude and Codex stream the output of a command that they run themselves. */
const streamSchema = z
  .object({
    terminal_output: piece,
    terminal_output_delta: piece,
    terminal_exit: z.object({ exit_code: z.int().nullish() }).optional(),
  })
  .catch({});

interface TrackedCall {
  call: ToolCall;
  /** A call of one of Fusion's own tools. */
  own: boolean;
  name?: string | undefined;
  terminalId?: string;
  streamed?: Tail;
}

/** The tool calls of one turn, each told to the core whole whenever it changes. */
export class ToolCalls {
  readonly #setup: AgentSetup;
  readonly #entries = new Map<string, TrackedCall>();
  readonly #open = new Set<string>();
  /** Each ends when the last open call does. */
  rounds = 0;

  constructor(setup: AgentSetup) {
    this.#setup = setup;
  }

  get any(): boolean {
    return this.#entries.size > 0;
  }

  get anyDenied(): boolean {
    return [...this.#entries.values()].some(({ call }) => call.status === "denied");
  }

  get open(): ToolCall[] {
    return [...this.#open].flatMap((id) => this.#entries.get(id)?.call ?? []);
  }

  /** The name that the agent's program gives the tool. A title, unlike this, may be the model's own words. */
  nameOf(id: string): string | undefined {
    return this.#entries.get(id)?.name;
  }

  apply(given: ToolCallUpdate): ToolCall {
    const { agent, spec, workbench } = this.#setup;
    const update = agent.profile.readCall?.(given) ?? given;
    const old = this.#entries.get(update.toolCallId);
    const call = mergeCall(old?.call, update, workbench.cwd);
    if (agent.profile.commandInTitle && call.kind === "execute" && update.title) call.command = update.title;
    const entry: TrackedCall = { own: false, ...old, call, name: update.name ?? old?.name };
    const looksOwn = call.command === undefined && agent.profile.ownTool.test(entry.name ?? call.title);
    entry.own ||= spec.tools !== undefined && !old && looksOwn;

    const terminal = update.content?.find((item) => item.type === "terminal");
    if (terminal) entry.terminalId = terminal.terminalId;
    const stream = streamSchema.parse(update._meta);
    const data = (stream.terminal_output ?? stream.terminal_output_delta)?.data;
    if (data) {
      entry.streamed ??= new Tail(MAX_OUTPUT_BYTES);
      entry.streamed.add(data);
      call.output = entry.streamed.read().text;
    }
    const exitCode = stream.terminal_exit?.exit_code;
    if (typeof exitCode === "number") call.exitCode = exitCode;

    this.#store(entry);
    return call;
  }

  /** Adds what Fusion itself knows of a call. */
  amend(id: string, known: Partial<ToolCall>): void {
    const entry = this.#entries.get(id);
    if (entry) this.#store({ ...entry, call: { ...entry.call, ...known } });
  }

  showTerminal(terminalId: string, known: Partial<ToolCall>): void {
    for (const [id, entry] of this.#entries) if (entry.terminalId === terminalId) this.amend(id, known);
  }

  #store(entry: TrackedCall): void {
    const { call } = entry;
    const { client } = this.#setup.spec;
    const isNew = !this.#entries.has(call.id);
    this.#entries.set(call.id, entry);
    if (!entry.own) client.update({ type: "tool", call });
    if (isOpenCall(call)) {
      this.#open.add(call.id);
    } else if ((this.#open.delete(call.id) || isNew) && this.#open.size === 0) {
      this.rounds++;
      client.update({ type: "round" });
    }
  }
}
