import type { SessionUpdate, ToolCall, ToolCallContent, ToolCallStatus } from "@agentclientprotocol/sdk/unstable";
import type { ShownDiff } from "../../fusion/model/body.ts";
import type { ChatEvent } from "../../fusion/model/events.ts";
import { fold } from "../../fusion/model/fold.ts";
import {
  type Entry,
  emptyState,
  type HandoffEntry,
  type QuestionEntry,
  type ToolEntry,
} from "../../fusion/model/state.ts";
import type { ToolStatus } from "../../fusion/model/tool-call.ts";
import { addSpend, hasUnpricedSpend } from "../../fusion/model/usage.ts";
import { reportText } from "../../fusion/text/report.ts";
import { fenced, oneLine } from "../../fusion/text/strings.ts";
import { REMEDIES } from "../progress.ts";

const STATUSES: Record<ToolStatus, ToolCallStatus> = {
  pending: "pending",
  running: "in_progress",
  done: "completed",
  failed: "failed",
  denied: "failed",
  cancelled: "failed",
};

/** Turns a chat's events, past or live, into session updates. Handoffs and questions show as tool calls. */
export class Updates {
  readonly #state = emptyState();
  readonly #absolute: (name: string) => string;
  readonly #idPrefix: string;
  /** The key of the entry that the last message chunk belonged to. */
  #speaking: number | undefined;

  /** `idPrefix` keeps apart the calls of the conversations that share a session. */
  constructor(absolute: (name: string) => string, idPrefix = "fusion") {
    this.#idPrefix = idPrefix;
    this.#absolute = absolute;
  }

  of(event: ChatEvent): SessionUpdate[] {
    const firstNewKey = this.#state.nextKey;
    const changed = fold(this.#state, event);
    if (event.type === "title") return [{ sessionUpdate: "session_info_update", title: event.title }];
    if (event.type === "context" || event.type === "usage") return this.#usage();
    if (event.type === "text" || event.type === "thought") {
      // The sidekick's last words come with its report.
      if (event.role === "sidekick") return [];
      if (event.type === "thought") return [chunk("agent_thought_chunk", event.text)];
      return [this.#say(changed[0], event.text)];
    }
    return changed.flatMap((entry) => this.#show(entry, entry.key >= firstNewKey));
  }

  #show(entry: Entry, isNew: boolean): SessionUpdate[] {
    const call = (fields: ToolCall): SessionUpdate[] => [
      isNew ? { sessionUpdate: "tool_call", ...fields } : { sessionUpdate: "tool_call_update", ...fields },
    ];
    if (entry.type === "tool") return call(this.#toolCall(entry));
    if (entry.type === "handoff") return call(handoffCall(entry, this.#idPrefix));
    if (entry.type === "question") return call(this.questionCall(entry));
    if (entry.type === "plan" && entry.role === "lead") {
      const entries = entry.steps.map(({ text, status }) => ({ content: text, status, priority: "medium" as const }));
      return [{ sessionUpdate: "plan", entries }];
    }
    if (entry.type === "notice")
      return [this.#say(entry, [entry.text, entry.remedy && REMEDIES[entry.remedy]].join(" ").trim())];
    if (entry.type !== "user" || !isNew) return [];
    this.#speaking = undefined;
    return [chunk("user_message_chunk", entry.text)];
  }

  /** Clients join all chunks of a turn, so each new message starts a paragraph. */
  #say(entry: Entry | undefined, text: string): SessionUpdate {
    const continues = this.#speaking === undefined || this.#speaking === entry?.key;
    this.#speaking = entry?.key;
    return chunk("agent_message_chunk", continues ? text : `\n\n${text}`);
  }

  #toolCall({ key, role, call }: ToolEntry): ToolCall {
    return {
      toolCallId: `${this.#idPrefix}-${key}`,
      title: role === "sidekick" ? `${call.check ? "Check" : "Sidekick"}: ${call.title}` : call.title,
      kind: call.kind,
      status: STATUSES[call.status],
      locations: call.locations.map(({ path, line }) => ({ path: this.#absolute(path), line })),
      content: content(...patches(call.diffs), call.output && fenced(call.output.preview)),
      ...(call.command && { rawInput: { command: call.command } }),
    };
  }

  /**
   * A question is never given a tool kind that clients take for a read, since they may approve those without asking.
   */
  questionCall({ key, question, answer }: QuestionEntry): ToolCall {
    const { title, detail, command, url, paths = [], diffs = [], choices } = question;
    const agreed = choices.some(({ id, declines }) => id === answer?.choice && !declines);
    return {
      toolCallId: `${this.#idPrefix}-${key}`,
      title: [title, command ?? paths.join(", ")].filter(Boolean).join(": "),
      kind: command ? "execute" : diffs.length > 0 ? "edit" : "other",
      status: answer === undefined ? "pending" : agreed ? "completed" : "failed",
      locations: paths.map((path) => ({ path: this.#absolute(path) })),
      content: content(detail, url, ...patches(diffs)),
      ...(command && { rawInput: { command } }),
    };
  }

  /** The context is the lead's. The cost is both roles', and is left out while any of it is unknown. */
  #usage(): SessionUpdate[] {
    const { lead, sidekick } = this.#state;
    const total = addSpend(lead.spend, sidekick.spend);
    const cost = total.cost === null || hasUnpricedSpend(total) ? undefined : { amount: total.cost, currency: "USD" };
    return lead.context?.size ? [{ sessionUpdate: "usage_update", ...lead.context, cost }] : [];
  }
}

function handoffCall(handoff: HandoffEntry, idPrefix: string): ToolCall {
  const { key, number, brief, report } = handoff;
  return {
    toolCallId: `${idPrefix}-${key}`,
    title: `Handoff ${number}: ${oneLine(brief, 100)}`,
    kind: "other",
    status: !report ? "in_progress" : report.status === "completed" ? "completed" : "failed",
    content: content(brief, report && reportText(handoff, report)),
  };
}

function chunk(
  sessionUpdate: `${"user_message" | "agent_message" | "agent_thought"}_chunk`,
  text: string,
): SessionUpdate {
  return { sessionUpdate, content: { type: "text", text } };
}

function patches(diffs: ShownDiff[] = []): string[] {
  return diffs.map(
    ({ patch }) => fenced(patch.preview, "diff") + (patch.length > patch.preview.length ? "\n(The diff goes on.)" : ""),
  );
}

function content(...texts: (string | undefined)[]): ToolCallContent[] {
  return texts.flatMap((text) => (text ? [{ type: "content", content: { type: "text", text } }] : []));
}
