import * as vscode from "vscode";
import { z } from "zod";

const part = z.union([
  z.object({ text: z.string() }),
  z.object({ image_url: z.object({ url: z.string().startsWith("data:") }) }),
]);
const call = z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) });
const message = z.object({
  role: z.string(),
  content: z.union([z.string(), z.array(part)]).nullish(),
  tool_calls: z.array(call).default([]),
  tool_call_id: z.string().optional(),
});
const tool = z.object({ name: z.string(), description: z.string(), parameters: z.looseObject({}) });
const requestSchema = z.object({
  model: z.string(),
  messages: z.array(message),
  tools: z.array(z.object({ function: tool })).default([]),
});

type Message = z.output<typeof message>;

export interface ChatRequest {
  model: string;
  messages: vscode.LanguageModelChatMessage[];
  tools: vscode.LanguageModelChatTool[];
}

/** VS Code 1.106 added this class, and with it images for its models. */
const { LanguageModelDataPart } = vscode as {
  LanguageModelDataPart?: { image(data: Uint8Array, mimeType: string): vscode.LanguageModelTextPart };
};

function partsOf({ content }: Message): vscode.LanguageModelTextPart[] {
  if (!content) return [];
  return (typeof content === "string" ? [{ text: content }] : content).map((part) => {
    if ("text" in part) return new vscode.LanguageModelTextPart(part.text);
    if (!LanguageModelDataPart) return new vscode.LanguageModelTextPart("[An image that this editor cannot pass on]");
    const [mimeType = "", base64 = ""] = part.image_url.url.slice("data:".length).split(";base64,");
    return LanguageModelDataPart.image(Buffer.from(base64, "base64"), mimeType);
  });
}

/** The editor has no system role, so the system prompt becomes the first user message. */
function toEditorMessage(message: Message): vscode.LanguageModelChatMessage {
  const parts = partsOf(message);
  if (message.tool_call_id) {
    return vscode.LanguageModelChatMessage.User([new vscode.LanguageModelToolResultPart(message.tool_call_id, parts)]);
  }
  if (message.role !== "assistant") return vscode.LanguageModelChatMessage.User(parts);
  const calls = message.tool_calls.map(
    ({ id, function: call }) => new vscode.LanguageModelToolCallPart(id, call.name, JSON.parse(call.arguments)),
  );
  return vscode.LanguageModelChatMessage.Assistant([...parts, ...calls]);
}

/** Reads a request in OpenAI's chat format, as the built-in agent sends it. */
export function readChatRequest(body: unknown): ChatRequest {
  const { model, messages, tools } = requestSchema.parse(body);
  return {
    model,
    messages: messages.map(toEditorMessage),
    tools: tools.map(({ function: { name, description, parameters } }) => ({
      name,
      description,
      inputSchema: parameters,
    })),
  };
}
