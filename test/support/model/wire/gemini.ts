import type { Answer, Message, Wire } from "../types.ts";
import { promptTokens, readArguments, readContent } from "./content.ts";

interface Part {
  text?: string;
  thought?: boolean;
  inlineData?: object;
  functionCall?: { id?: string; name: string; args?: object };
  functionResponse?: { id?: string; response?: object };
}

interface GeminiBody {
  systemInstruction?: { parts: Part[] };
  contents: { role?: string; parts: Part[] }[];
  tools?: { functionDeclarations?: { name: string }[] }[];
  generationConfig?: { maxOutputTokens?: number };
}

const ROUTE = /\/models\/([^/]+):(streamG|g)enerateContent$/;

function readTurn({ role, parts }: GeminiBody["contents"][number]): Message[] {
  const results = parts.flatMap(({ functionResponse: result }): Message[] => {
    if (!result) return [];
    const values = Object.values(result.response ?? {});
    const text = values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join("\n");
    return [{ role: "tool", callId: result.id, text }];
  });
  if (results.length === parts.length) return results;
  const calls = parts.flatMap((part) => part.functionCall ?? []);
  const content = parts.filter((part) => !part.thought).map((part) => (part.inlineData ? { type: "image" } : part));
  return [
    ...results,
    { role: role === "model" ? "assistant" : "user", ...readContent(content), ...(calls.length > 0 && { calls }) },
  ];
}

function candidate(answer: Answer, parts: object[], finishReason?: string): object {
  return {
    responseId: answer.id,
    modelVersion: answer.model,
    candidates: [{ index: 0, content: { role: "model", parts }, finishReason }],
  };
}

function ending(answer: Answer, text: string): object {
  const usage = answer.usage();
  const calls = answer.calls.map(({ id, name, args }) => ({ functionCall: { id, name, args: readArguments(args) } }));
  return {
    ...candidate(answer, text || calls.length === 0 ? [{ text }, ...calls] : calls, "STOP"),
    usageMetadata: {
      promptTokenCount: promptTokens(usage),
      cachedContentTokenCount: usage.cacheRead,
      candidatesTokenCount: usage.output,
      totalTokenCount: promptTokens(usage) + usage.output,
    },
  };
}

export const gemini: Wire = {
  format: "gemini",
  route: ROUTE,
  overflowMessage: "The input token count (1000001) exceeds the maximum number of tokens allowed (200000).",

  parse(data, path) {
    const body = data as GeminiBody;
    return {
      model: ROUTE.exec(path)?.[1] ?? "",
      system: readContent(body.systemInstruction?.parts).text,
      tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => ({ name })),
      messages: body.contents.flatMap(readTurn),
      stream: path.endsWith("streamGenerateContent"),
      maxTokens: body.generationConfig?.maxOutputTokens,
    };
  },

  async *stream(answer) {
    if (answer.thinking) yield { data: candidate(answer, [{ text: answer.thinking, thought: true }]) };
    for await (const text of answer.text) yield { data: candidate(answer, [{ text }]) };
    yield { data: ending(answer, "") };
  },

  whole: ending,

  error: (code, message) => ({ error: { code, message, status: code < 500 ? "INVALID_ARGUMENT" : "INTERNAL" } }),
};
