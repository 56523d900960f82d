import type { Answer, Message, Usage, Wire } from "../types.ts";
import { type Content, promptTokens, readArguments, readContent, splitSystem } from "./content.ts";

interface ChatMessage {
  role: Message["role"] | "developer";
  content?: Content;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

interface ChatBody {
  model: string;
  messages: ChatMessage[];
  tools?: { function: { name: string } }[];
  stream?: boolean;
  max_tokens?: number;
  max_completion_tokens?: number;
}

function readMessage({ role, content, tool_call_id: callId, tool_calls: calls }: ChatMessage): Message {
  return {
    role: role === "developer" ? "system" : role,
    ...readContent(content),
    ...(callId && { callId }),
    ...(calls && {
      calls: calls.map(({ id, function: call }) => ({ id, name: call.name, args: readArguments(call.arguments) })),
    }),
  };
}

function writeUsage(usage: Usage): object {
  return {
    prompt_tokens: promptTokens(usage),
    completion_tokens: usage.output,
    total_tokens: promptTokens(usage) + usage.output,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
  };
}

function writeCalls({ calls }: Answer): object[] {
  return calls.map(({ id, name, args }, index) => ({
    index,
    id,
    type: "function",
    function: { name, arguments: args },
  }));
}

const envelope = ({ id, model }: Answer, object: string): object => ({
  id: `chatcmpl-${id}`,
  object,
  created: 0,
  model,
});
const finishReason = (answer: Answer): string => (answer.calls.length > 0 ? "tool_calls" : "stop");

export const chat: Wire = {
  format: "chat",
  route: /\/chat\/completions$/,
  overflowMessage: "This model's maximum context length is 200000 tokens. Your input exceeds the context window.",

  parse(data) {
    const body = data as ChatBody;
    return {
      model: body.model,
      ...splitSystem(body.messages.map(readMessage)),
      tools: (body.tools ?? []).map((tool) => ({ name: tool.function.name })),
      stream: body.stream === true,
      maxTokens: body.max_completion_tokens ?? body.max_tokens,
    };
  },

  async *stream(answer) {
    const head = envelope(answer, "chat.completion.chunk");
    const chunk = (delta: object, reason: string | null = null) => ({
      data: { ...head, choices: [{ index: 0, delta, finish_reason: reason }] },
    });
    yield chunk({ role: "assistant", content: "" });
    if (answer.thinking) yield chunk({ reasoning_content: answer.thinking });
    for await (const content of answer.text) yield chunk({ content });
    for (const call of writeCalls(answer)) yield chunk({ tool_calls: [call] });
    yield chunk({}, finishReason(answer));
    yield { data: { ...head, choices: [], usage: writeUsage(answer.usage()) } };
    yield { data: "[DONE]" };
  },

  whole(answer, content) {
    const message = { role: "assistant", content, ...(answer.calls.length > 0 && { tool_calls: writeCalls(answer) }) };
    return {
      ...envelope(answer, "chat.completion"),
      choices: [{ index: 0, message, finish_reason: finishReason(answer) }],
      usage: writeUsage(answer.usage()),
    };
  },

  error: (status, message) => ({
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code: null },
  }),
};
