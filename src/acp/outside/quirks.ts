import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";

/** Its ids begin with the tool's name, and a command that has ended is renamed "Shell". */
export function readGeminiCall(call: ToolCallUpdate): ToolCallUpdate {
  return { ...call, name: /^(.+?)__/.exec(call.toolCallId)?.[1], ...(call.title === "Shell" && { title: null }) };
}

const qwenMeta = z.object({ toolName: z.string() });

export function readQwenCall(call: ToolCallUpdate): ToolCallUpdate {
  return { ...call, name: qwenMeta.safeParse(call._meta).data?.toolName };
}

const copilotOutput = z.object({ contents: z.array(z.object({ exitCode: z.int().optional() })) });

export function readCopilotCall(call: ToolCallUpdate): ToolCallUpdate {
  const exit = copilotOutput.safeParse(call.rawOutput).data?.contents.find(({ exitCode }) => exitCode !== undefined);
  return exit ? { ...call, rawOutput: exit } : call;
}

/** Its program's own remarks come as if the model had written them. */
export function isCopilotRemark(update: SessionUpdate): boolean {
  return /^Info: (Disabled tools: .*|(\/|[A-Z]:\\).*)$/.test(textOf(update));
}

export function copilotFailure(updates: SessionUpdate[]): string | undefined {
  return /^Error: (.+)/s.exec(textOf(updates.at(-1)))?.[1];
}

const codexBroken = z.object({ codex: z.object({ threadStatus: z.object({ type: z.literal("systemError") }) }) });

export function codexFailure(updates: SessionUpdate[]): string | undefined {
  const broke = updates.findIndex(({ _meta }) => codexBroken.safeParse(_meta).success);
  return broke === -1 ? undefined : updates.slice(broke).map(textOf).join("").trim() || "no cause given";
}

const claudeRetrying = z.object({
  message: z.object({ attempt: z.int(), max_retries: z.int(), error_status: z.int().nullable(), error: z.string() }),
});

/** It retries even a refused key for minutes, and tells of that only in its own raw messages. */
export function claudeRetry(params: unknown): string | undefined {
  const retry = claudeRetrying.safeParse(params).data?.message;
  if (!retry) return undefined;
  const cause = retry.error_status ? `${retry.error_status} ${retry.error.replaceAll("_", " ")}` : "no connection";
  return `${cause}; retry ${retry.attempt} of ${retry.max_retries}`;
}

export function textOf(update: SessionUpdate | undefined): string {
  return update?.sessionUpdate === "agent_message_chunk" && update.content.type === "text" ? update.content.text : "";
}
