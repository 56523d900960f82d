import type { Answer, Message, Usage, Wire } from "../types.ts";
import { type Content, readArguments, readContent, typedEvent } from "./content.ts";

export interface AnthropicBlock {
  type?: string;
  text?: string;
  thinking?: string;
  id?: string;
  name?: string;
  input?: object;
  tool_use_id?: string;
  content?: Content;
  cache_control?: { ttl?: string };
}

export interface AnthropicBody {
  model: string;
  system?: string | AnthropicBlock[];
  tools?: (AnthropicBlock & { name: string; defer_loading?: boolean })[];
  messages: { role: Message["role"]; content: string | AnthropicBlock[] }[];
  cache_control?: { ttl?: string };
  thinking?: object;
  stream?: boolean;
  max_tokens?: number;
}

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

function readMessage({ role, content }: AnthropicBody["messages"][number]): Message[] {
  if (typeof content === "string") return [{ role, text: content }];
  const results = content
    .filter((block) => block.type === "tool_result")
    .map((block): Message => ({ role: "tool", callId: block.tool_use_id, ...readContent(block.content) }));
  if (results.length === content.length) return results;
  const calls = content
    .filter((block) => block.type === "tool_use")
    .map(({ id, name = "", input }) => ({ id, name, args: input }));
  return [...results, { role, ...readContent(content), ...(calls.length > 0 && { calls }) }];
}

function writeUsage({ input, output, cacheRead, cacheWrite, cacheWriteLong = 0 }: Usage): object {
  return {
    input_tokens: input,
    output_tokens: output,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
    cache_creation: {
      ephemeral_5m_input_tokens: cacheWrite - cacheWriteLong,
      ephemeral_1h_input_tokens: cacheWriteLong,
    },
  };
}

function envelope(answer: Answer): object {
  return { id: `msg_${answer.id}`, type: "message", role: "assistant", model: answer.model, stop_sequence: null };
}

const stopReason = (answer: Answer): string => (answer.calls.length > 0 ? "tool_use" : "end_turn");

export const anthropic: Wire = {
  format: "anthropic",
  route: /\/messages$/,
  overflowMessage: "prompt is too long: 1000001 tokens > 200000 maximum",

  parse(data) {
    const body = data as AnthropicBody;
    return {
      model: body.model,
      system: readContent(body.system).text,
      tools: (body.tools ?? []).map(({ name }) => ({ name })),
      messages: body.messages.flatMap(readMessage),
      stream: body.stream === true,
      maxTokens: body.max_tokens,
    };
  },

  async *stream(answer) {
    let index = 0;
    const start = (block: object) => typedEvent("content_block_start", { index, content_block: block });
    const delta = (fields: object) => typedEvent("content_block_delta", { index, delta: fields });
    const stop = () => typedEvent("content_block_stop", { index: index++ });

    const usage = writeUsage({ ...answer.usage(), output: 1 });
    yield typedEvent("message_start", { message: { ...envelope(answer), content: [], stop_reason: null, usage } });
    if (answer.thinking) {
      yield start({ type: "thinking", thinking: "", signature: "" });
      yield delta({ type: "thinking_delta", thinking: answer.thinking });
      yield delta({ type: "signature_delta", signature: "c2NyaXB0ZWQ=" });
      yield stop();
    }
    let open = false;
    for await (const text of answer.text) {
      if (!open) yield start({ type: "text", text: "" });
      open = true;
      yield delta({ type: "text_delta", text });
    }
    if (open) yield stop();
    for (const { id, name, args } of answer.calls) {
      yield start({ type: "tool_use", id, name, input: {} });
      yield delta({ type: "input_json_delta", partial_json: args });
      yield stop();
    }
    yield typedEvent("message_delta", {
      delta: { stop_reason: stopReason(answer), stop_sequence: null },
      usage: writeUsage(answer.usage()),
    });
    yield typedEvent("message_stop");
  },

  whole: (answer, text) => ({
    ...envelope(answer),
    content: [
      ...(text ? [{ type: "text", text }] : []),
      ...answer.calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: readArguments(args) })),
    ],
    stop_reason: stopReason(answer),
    usage: writeUsage(answer.usage()),
  }),

  error: (status, message) => ({ type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message } }),
};
