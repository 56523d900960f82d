import { contentText, type ToolCall } from "@earendil-works/pi-ai";
import { isPairTool } from "../tools/tool.ts";
import { toolCallsOf } from "./history.ts";
import type { ContextStore } from "./store.ts";

/** Below this, the note that replaces a result saves too little. */
const SMALLEST_DROPPED = 600;
/** A correction builds on the work just before it, so the output of the last prompts stays. */
const RECENT_PROMPTS = 2;

function isWholeFile({ name, arguments: args }: ToolCall): boolean {
  return name === "write" || (name === "read" && args.offset === undefined && args.limit === undefined);
}

function subjectOf({ name, arguments: args }: ToolCall): string {
  return name === "read" || name === "write" ? `file ${args.path}` : `${name} ${JSON.stringify(args)}`;
}

/**
 * Moves stale tool results out of the context, to where `read` still finds them. A result is stale when a later call
 * has replaced it, or when it is a command's or a search's from before the recent prompts. Reports never are.
 * This voids the provider's cache, so it is for moments when that is cold.
 */
export function dropStaleOutput(store: ContextStore): void {
  const { messages } = store.history;
  const callAt = new Map<number, ToolCall | undefined>();
  let calls: ToolCall[] = [];
  for (const [place, message] of messages.entries()) {
    if (message.role === "assistant") calls = toolCallsOf(message);
    if (message.role === "toolResult")
      callAt.set(
        place,
        calls.find(({ id }) => id === message.toolCallId),
      );
  }
  const notes: Record<number, string> = {};
  const replaced = new Set<string>();
  let prompts = 0;
  for (const [place, message] of [...messages.entries()].reverse()) {
    if (message.role === "user") prompts++;
    const call = callAt.get(place);
    if (!call || message.role !== "toolResult" || isPairTool(call.name)) continue;
    const text = contentText(message.content);
    const stale = replaced.has(subjectOf(call)) || (prompts >= RECENT_PROMPTS && call.name !== "read");
    if (stale && text.length >= SMALLEST_DROPPED) notes[place] = `[Old output, moved to ${store.outputs.save(text)}]`;
    if (call.name === "bash" || (isWholeFile(call) && !message.isError)) replaced.add(subjectOf(call));
  }
  if (Object.keys(notes).length > 0) store.append({ type: "dropped", notes });
}
