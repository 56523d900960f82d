import type { AssistantMessage, Message, ToolCall, ToolResultMessage, UserMessage } from "@earendil-works/pi-ai";
import { estimateMessageTokens } from "@earendil-works/pi-ai/utils/estimate";
import { REPAIRS, type RepairName } from "./repairs.ts";

/** `text` replaces the messages from `from` up to `to`, which are whole steps or one tool result. */
export interface Replacement {
  from: number;
  to: number;
  text: string;
}

/** A context is an append-only list of these. */
export type ContextRecord =
  | { type: "message"; message: Message }
  /** The last message, a prompt that no model answered, is taken back. */
  | { type: "retracted" }
  /** The project's instructions, as the system prompt holds them from here on. */
  | { type: "project"; text: string; switches?: string }
  /** Rules for the files at hand join the last message, before any model has been sent it. */
  | { type: "rules"; text: string }
  /** The MCP connections that the model has called, by server. `news` joins the last message, as rules do. */
  | { type: "servers"; connections: Record<string, string>; news?: string }
  /** The summary in `text` replaces all but the last `kept` messages. */
  | { type: "compacted"; text: string; kept: number }
  /** Short notes replace these passages of finished work, which are listed in order. */
  | { type: "dropped"; replacements: Replacement[] }
  /** The provider refused something in the messages so far. */
  | { type: "repaired"; repair: RepairName }
  /** The provider's cache was refreshed. */
  | { type: "refreshed"; at: number };

export function toolCallsOf(message: AssistantMessage): ToolCall[] {
  return message.content.filter((block) => block.type === "toolCall");
}

export function resultOf(call: ToolCall, content: ToolResultMessage["content"], isError: boolean): ToolResultMessage {
  return { role: "toolResult", toolCallId: call.id, toolName: call.name, content, isError, timestamp: Date.now() };
}

/** Where the newest messages that fit into `budget` tokens begin. */
export function startOfNewest(messages: Message[], budget: number): number {
  let left = budget;
  return (
    messages.findLastIndex((message) => {
      left -= estimateMessageTokens(message);
      return left < 0;
    }) + 1
  );
}

/**
 * Clears an answer's token counts. A context's size is estimated from them, so they mislead once earlier messages are
 * removed.
 */
function withoutUsage(message: Message): Message {
  if (message.role !== "assistant") return message;
  return { ...message, usage: { ...message.usage, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0 } };
}

/** What the model is sent: the fold of a context's entries. */
export class History {
  messages: Message[] = [];
  /** Every message that the agent was sent, those from before a compaction too. */
  readonly prompts: UserMessage[] = [];
  project: string | undefined;
  /** The state of the user's switches that `project` was read with. */
  switches = "";
  connections: Record<string, string> = {};
  /** When the provider last cached this context, and for which `provider/model`. */
  cached: { at: number; model: string } | undefined;
  private openCalls: ToolCall[] = [];

  apply(record: ContextRecord): void {
    switch (record.type) {
      case "message":
        this.add(record.message);
        break;
      case "retracted":
        if (this.messages.at(-1) === this.prompts.at(-1)) this.messages.pop();
        this.prompts.pop();
        break;
      case "project":
        this.project = record.text;
        this.switches = record.switches ?? "";
        break;
      case "rules":
        this.addToLast(record.text);
        break;
      case "servers":
        this.connections = record.connections;
        if (record.news) this.addToLast(record.news);
        break;
      case "compacted": {
        this.interruptOpenCalls();
        const kept = this.messages.slice(this.messages.length - record.kept).map(withoutUsage);
        this.messages = [{ role: "user", content: record.text, timestamp: 0 }, ...kept];
        this.cached = undefined;
        break;
      }
      case "dropped":
        this.messages = this.messages.map(withoutUsage);
        for (const replacement of record.replacements.toReversed()) this.replace(replacement);
        break;
      case "repaired":
        this.messages = REPAIRS[record.repair].apply(this.messages);
        break;
      case "refreshed":
        if (this.cached) this.cached.at = Math.max(this.cached.at, record.at);
        break;
    }
  }

  /** Providers refuse a context in which a call has no result. */
  interruptOpenCalls(): void {
    const calls = this.openCalls.splice(0);
    this.messages.push(...calls.map((call) => resultOf(call, [{ type: "text", text: "interrupted" }], true)));
  }

  private addToLast(text: string): void {
    const last = this.messages.at(-1);
    if (last?.role !== "user" && last?.role !== "toolResult") return;
    const blocks = typeof last.content === "string" ? [{ type: "text" as const, text: last.content }] : last.content;
    // In place, since `prompts` holds the same object.
    last.content = [...blocks, { type: "text", text }];
  }

  private replace({ from, to, text }: Replacement): void {
    const first = this.messages[from];
    const content = [{ type: "text" as const, text }];
    const note: Message =
      first?.role === "toolResult" ? { ...first, content } : { role: "user", content, timestamp: 0 };
    this.messages.splice(from, to - from, note);
  }

  private add(message: Message): void {
    if (message.role === "toolResult") {
      const place = this.openCalls.findIndex(({ id }) => id === message.toolCallId);
      if (place === -1) return;
      this.openCalls.splice(place, 1);
    } else {
      this.interruptOpenCalls();
    }
    this.messages.push(message);
    if (message.role === "user") this.prompts.push(message);
    if (message.role !== "assistant") return;
    this.openCalls = toolCallsOf(message);
    this.cached = { at: message.timestamp, model: `${message.provider}/${message.model}` };
  }
}
