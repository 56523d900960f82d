/** How weak models and gateways stray from their wire formats. A new form of a known oddity is one more line here. */
import type { Api, Model } from "@earendil-works/pi-ai";

/** What models put around reasoning in their text, for the server to take out. */
export const THINK_TAGS: Record<string, string> = {
  "<think>": "</think>",
  "<thinking>": "</thinking>",
  "<thought>": "</thought>",
  "<reasoning>": "</reasoning>",
  "<seed:think>": "</seed:think>",
  "[THINK]": "[/THINK]",
  "◁think▷": "◁/think▷",
};

/** A model's own notation for a tool call, which reaches the text when the server does not parse it. */
export const CALL_NOTATIONS = [
  /<function(?: name)?=[^<>\n]{1,100}>/,
  /<(?:\w+:)?(?:tool_?call|tool_use|function_call)s?>\s*(?:[[{<]|\w+\s*[(<{])/,
  /<(?:\w+:)?invoke name=/,
  /\[TOOL_(?:CALLS|REQUEST)\]\s*[[{\w]/,
  /<\|(?:python_tag|tool_call|tool_calls_section_begin|tool_call_begin|tool_call_start)\|>/,
  /<｜tool▁calls?▁begin｜>/,
  /\bto=functions\.\w+/,
  /^```tool_(?:code|call)\b/m,
];

const JSON_NAME = String.raw`"(?:name|tool|function)"\s*:\s*"TOOL"`;
const JSON_ARGUMENTS = String.raw`"(?:arg|param|input)\w*"\s*:`;
const JSON_EXTRAS = String.raw`(?:\s*,\s*"(?:id|type)"\s*:\s*"[^"]*")*`;

/** Notations that only a tool's name, in place of `TOOL`, tells from other text. Each is the source of a pattern. */
export const NAMED_CALLS = {
  /** Within an object or a list that ends the answer. */
  json: [
    String.raw`${JSON_NAME}${JSON_EXTRAS}\s*,\s*${JSON_ARGUMENTS}`,
    String.raw`${JSON_ARGUMENTS}[^]*[}"]${JSON_EXTRAS}\s*,\s*${JSON_NAME}${JSON_EXTRAS}[\s\]}]*$`,
  ],
  /** On lines of their own, or in a code block that ends the answer. */
  marked: [
    String.raw`\[TOOL\(\s*(?:\w+\s*=[^]*?)?\)\s*\]`,
    String.raw`<TOOL(?:\s[^<>]*)?>[^]*?</TOOL>`,
    String.raw`<TOOL\s[^<>]*/>`,
  ],
  /** On lines of their own. In a code block, this is ordinary code. */
  bare: [String.raw`TOOL\(\s*\w+\s*=(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^"'()])*\)`],
};

/** Finish reasons of servers that speak OpenAI's chat format, in OpenAI's words. */
export const FINISH_REASONS: Record<string, string> = {
  eos: "stop",
  eos_token: "stop",
  end_turn: "stop",
  stop_sequence: "stop",
  complete: "stop",
  tool_call: "tool_calls",
  tool_use: "tool_calls",
  max_tokens: "length",
  model_length: "length",
};

/** Whether a failure may pass, where the usual reading gets it wrong. The first match decides. */
export const RETRY_RULES: { status: number; words: RegExp; passes: boolean }[] = [
  // Google words every limit as "quota exceeded", and names its period only in the details.
  { status: 429, words: /quotaId\W+[\w-]*PerDay/i, passes: false },
  { status: 429, words: /quotaId|retryDelay|quota exceeded.*per minute/i, passes: true },
  // Others link to their billing page, whatever the period.
  { status: 429, words: /per[ _-]?(?:min|sec)|\b[RT]PM\b/i, passes: true },
  { status: 429, words: /per[ _-]?(?:day|month)|\b[RT]PD\b/i, passes: false },
  // The editor's own models, whose limits are often worded as quotas. Once an answer has begun, the status is 200.
  ...[200, 429].map((status) => ({ status, words: /Rate limited by the editor/, passes: true })),
  // A line of the stream was garbled.
  { status: 200, words: /\bJSON\b|could not parse|unexpected token/i, passes: true },
];

/** Local servers' and the editor's words for an overflow that Pi does not know. */
export const OVERFLOW_WORDS =
  /context size has been exceeded|context length of only|exceeds the context length|exceeds (?:the )?token limit/i;

/** A request that is by itself over a rate limit. No wait mends that, but a shorter conversation does. */
export const OVER_THE_RATE_ALONE = /request too large|(?:input or output tokens|prompt) must be reduced/i;

/** The wait, for providers that give it in the body, as in `3.2s`, `1m30s`, `250ms` or `6 seconds`. */
export const WAIT_IN_BODY =
  /(?:retryDelay\W+|(?:retry|try again) (?:in|after) )(?=[\d.]+(?:[hms]| sec))(?:(?<h>\d+)h)?(?:(?<m>\d+)m(?!s))?(?:(?<s>[\d.]+) ?s|(?<ms>[\d.]+)ms)?/i;

/** These think within a budget that `maxTokens` changes, and a changed budget voids the cache. */
export const THINKS_ON_A_BUDGET = /claude-(?:3|\w+-4(?![-.][6-9]\b))/i;
const HAS_NO_LONG_CACHE = /claude-(?:3|\w+-4(?![-.][5-9]\b))/i;

/** Claude's cache lasts as long behind a gateway as it does at Anthropic, but Pi's catalog says so only there. */
export function withCacheLifetime(model: Model<Api>): Model<Api> {
  if (model.promptCache || !/claude/i.test(`${model.id} ${model.name}`)) return model;
  const isTooOld = model.api === "bedrock-converse-stream" && HAS_NO_LONG_CACHE.test(model.id);
  return { ...model, promptCache: { short: 300, ...(!isTooOld && { long: 3600 }) } };
}

const NO_SIGNATURE = "skip_thought_signature_validator";

interface GeminiPayload {
  contents?: { parts?: { functionCall?: object; thoughtSignature?: string }[] }[];
  messages?: { tool_calls?: { extra_content?: object }[] }[];
}

/**
 * From version 3 on, Gemini refuses a step whose first call has no thought signature. Google's placeholder stands in for
 * one that was refused, or that another model's call never had.
 */
export function signGeminiCalls(payload: unknown, { api, id, baseUrl }: Model<Api>): undefined {
  const isGoogle = api.startsWith("google") || baseUrl.includes("googleapis.com");
  if (!isGoogle || /gemini-[12]\b|gemma/.test(id)) return;
  const { contents = [], messages = [] } = payload as GeminiPayload;
  for (const { parts } of contents) {
    const first = parts?.find((part) => part.functionCall);
    if (first) first.thoughtSignature ??= NO_SIGNATURE;
  }
  for (const { tool_calls: [first] = [] } of id.includes("gemini") ? messages : []) {
    if (first) first.extra_content ??= { google: { thought_signature: NO_SIGNATURE } };
  }
}
