import type { Answer, DeclaredTool, Message, Wire } from "../types.ts";
import { chat } from "./chat.ts";
import { type Content, promptTokens, readArguments, readContent, splitSystem, typedEvent } from "./content.ts";

interface Tool {
  type: string;
  name?: string;
  tools?: Tool[];
}

interface Item {
  type?: string;
  role?: Message["role"] | "developer";
  content?: Content;
  call_id?: string;
  name?: string;
  arguments?: string;
  input?: string;
  output?: Content;
  /** Codex declares the tools of some models in an input item. */
  tools?: Tool[];
}

interface ResponsesBody {
  model: string;
  instructions?: string;
  input: string | Item[];
  tools?: Tool[];
  stream?: boolean;
  max_output_tokens?: number;
}

function readTools(tools: Tool[] = [], namespace?: string): DeclaredTool[] {
  return tools.flatMap((tool) =>
    tool.type === "namespace"
      ? readTools(tool.tools, tool.name)
      : { name: tool.name ?? tool.type, namespace, freeform: tool.type === "custom" },
  );
}

function readItems(items: Item[]): Message[] {
  const messages: Message[] = [];
  for (const item of items) {
    if (item.type?.endsWith("_call_output")) {
      messages.push({ role: "tool", callId: item.call_id, ...readContent(item.output) });
    } else if (item.type?.endsWith("_call")) {
      const call = {
        id: item.call_id,
        name: item.name ?? item.type,
        args: item.input ?? readArguments(item.arguments ?? "{}"),
      };
      const last = messages.at(-1);
      if (last?.role === "assistant") last.calls = [...(last.calls ?? []), call];
      else messages.push({ role: "assistant", text: "", calls: [call] });
    } else if (item.role && item.content) {
      messages.push({ role: item.role === "developer" ? "system" : item.role, ...readContent(item.content) });
    }
  }
  return messages;
}

const textPart = (text: string): object => ({ type: "output_text", text, annotations: [] });

function messageItem(answer: Answer, content: object[]): object {
  return { type: "message", id: `msg_${answer.id}`, role: "assistant", status: "completed", content };
}

function callItem({ id, name, namespace, freeform, args }: Answer["calls"][number]): object {
  const fields = freeform
    ? { type: "custom_tool_call", id: `ctc_${id}`, input: args }
    : { type: "function_call", id: `fc_${id}`, arguments: args };
  return { ...fields, call_id: id, name, namespace, status: "completed" };
}

function response(answer: Answer, status: string, output: object[]): object {
  const usage = answer.usage();
  return {
    id: `resp_${answer.id}`,
    object: "response",
    model: answer.model,
    service_tier: answer.serviceTier,
    status,
    output,
    usage: {
      input_tokens: promptTokens(usage),
      input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: promptTokens(usage) + usage.output,
    },
  };
}

export const responses: Wire = {
  format: "responses",
  route: /\/responses$/,
  overflowMessage: "Your input exceeds the context window of this model.",
  error: chat.error,

  parse(data) {
    const body = data as ResponsesBody;
    const items: Item[] = typeof body.input === "string" ? [{ role: "user", content: body.input }] : body.input;
    const instructions: Item = { role: "system", content: body.instructions };
    return {
      model: body.model,
      ...splitSystem(readItems([instructions, ...items])),
      tools: [body, ...items].flatMap(({ tools }) => readTools(tools)),
      stream: body.stream === true,
      maxTokens: body.max_output_tokens,
    };
  },

  async *stream(answer) {
    const output: object[] = [];
    const event = (type: string, fields: object) =>
      typedEvent(`response.${type}`, { output_index: output.length, ...fields });
    const done = (item: object) =>
      typedEvent("response.output_item.done", { output_index: output.push(item) - 1, item });

    yield typedEvent("response.created", { response: response(answer, "in_progress", []) });
    if (answer.thinking) {
      const item = { type: "reasoning", id: `rs_${answer.id}`, summary: [] };
      const place = { item_id: item.id, summary_index: 0 };
      yield event("output_item.added", { item });
      yield event("reasoning_summary_part.added", { ...place, part: { type: "summary_text", text: "" } });
      yield event("reasoning_summary_text.delta", { ...place, delta: answer.thinking });
      yield done({ ...item, summary: [{ type: "summary_text", text: answer.thinking }] });
    }
    const place = { item_id: `msg_${answer.id}`, content_index: 0 };
    let text = "";
    for await (const delta of answer.text) {
      if (!text) {
        yield event("output_item.added", { item: messageItem(answer, []) });
        yield event("content_part.added", { ...place, part: textPart("") });
      }
      text += delta;
      yield event("output_text.delta", { ...place, delta });
    }
    if (text) yield done(messageItem(answer, [textPart(text)]));
    for (const call of answer.calls) {
      yield event("output_item.added", { item: callItem({ ...call, args: "" }) });
      if (!call.freeform) yield event("function_call_arguments.delta", { item_id: `fc_${call.id}`, delta: call.args });
      yield done(callItem(call));
    }
    yield typedEvent("response.completed", { response: response(answer, "completed", output) });
  },

  whole: (answer, text) =>
    response(answer, "completed", [
      ...(text ? [messageItem(answer, [textPart(text)])] : []),
      ...answer.calls.map(callItem),
    ]),
};
