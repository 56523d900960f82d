import type { DeclaredTool, Message, ModelRequest, Parsed, RequestKind } from "./types.ts";

const TITLE = /naming a coding session|title generator|generate a (\w+ ){0,3}title/i;
const SUMMARY =
  /context summarization assistant|summarise this conversation so that|create a detailed summary of the conversation/i;
/** A keep-alive asks for the least output that the API takes, which is 16 tokens for OpenAI's responses. */
const KEEP_ALIVE_TOKENS = 16;

function textOf(messages: Message[]): string {
  return messages
    .flatMap(({ text, calls = [] }) => [text, ...calls.map(({ name, args }) => `${name} ${JSON.stringify(args)}`)])
    .join("\n");
}

function kindOf({ maxTokens = Infinity, tools, system }: Parsed, latest: string): RequestKind {
  if (maxTokens <= KEEP_ALIVE_TOKENS) return "keep-alive";
  if (SUMMARY.test(system) || SUMMARY.test(latest)) return "summary";
  return tools.length === 0 && (TITLE.test(system) || TITLE.test(latest)) ? "title" : "turn";
}

/** The fields of a request that follow from its content, whatever the wire format. */
export function describeRequest(parsed: Parsed): Pick<ModelRequest, keyof Parsed | "kind" | "text" | "latest"> {
  const { system, messages, tools } = parsed;
  const latest = textOf(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1));
  return {
    ...parsed,
    kind: kindOf(parsed, latest),
    tools: tools.map(({ name }) => name),
    text: `${system}\n${textOf(messages)}`,
    latest,
  };
}

/**
 * The declared tool that a plain name means: `bash` finds `Bash`, and `sidekick` finds `mcp__fusion__sidekick` ahead
 * of `mcp__fusion__read_sidekick`, as the shorter. A name that matches nothing goes out as it is.
 */
export function resolveTool(name: string, declared: DeclaredTool[]): DeclaredTool {
  const plain = name.toLowerCase();
  const matches = declared.filter((tool) =>
    `_${tool.name}`.toLowerCase().replaceAll(/[-.]/g, "_").endsWith(`_${plain}`),
  );
  return (
    declared.find((tool) => tool.name === name) ??
    matches.toSorted((a, b) => a.name.length - b.name.length)[0] ?? { name }
  );
}
