import type { AnthropicBlock, AnthropicBody } from "../../test/support/model/wire/anthropic.ts";
import { readContent } from "../../test/support/model/wire/content.ts";
import { tokensIn } from "./tokens.ts";

/** The first blocks of a request. Equal prefixes are one object, so they can be compared and used as keys. */
export class Prefix {
  readonly parent: Prefix | undefined;
  readonly tokens: number;
  readonly #longer = new Map<string, Prefix>();

  constructor(parent?: Prefix, tokens = 0) {
    this.parent = parent;
    this.tokens = (parent?.tokens ?? 0) + tokens;
  }

  /** `label` tells blocks apart, but only `text` is counted. */
  with(label: string, text: string): Prefix {
    const key = `${label}\n${text}`;
    const longer = this.#longer.get(key) ?? new Prefix(this, text ? tokensIn(text) : 0);
    this.#longer.set(key, longer);
    return longer;
  }

  /** This prefix, then each shorter one. */
  *ancestry(): Generator<Prefix> {
    for (let prefix: Prefix | undefined = this; prefix; prefix = prefix.parent) yield prefix;
  }
}

export interface Prompt {
  whole: Prefix;
  /** The tokens of the tools and the system prompt. */
  fixedTokens: number;
  breakpoints: { prefix: Prefix; long: boolean }[];
}

/** Claude Code opens its system prompt with this line, which differs between requests and is not meant for the model. */
const BILLING_HEADER = "x-anthropic-billing-header:";

function textOf(block: AnthropicBlock): string {
  if (block.type === "tool_use") return `${block.name} ${JSON.stringify(block.input)}`;
  return block.type === "tool_result" ? readContent(block.content).text : (block.text ?? block.thinking ?? "");
}

const blocksOf = (content: string | AnthropicBlock[] = []): AnthropicBlock[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

/** Reads a request in the order that Anthropic caches it: the tools, the system prompt, the messages. */
export function readPrompt(root: Prefix, body: AnthropicBody): Prompt {
  let prefix = root.with(body.model, "");
  const breakpoints: Prompt["breakpoints"] = [];
  const mark = (control: AnthropicBlock["cache_control"]): void => {
    if (control) breakpoints.push({ prefix, long: control.ttl === "1h" });
  };
  const add = (label: string, text: string, control: AnthropicBlock["cache_control"]): void => {
    prefix = prefix.with(label, text);
    mark(control);
  };

  for (const { cache_control, ...tool } of body.tools ?? []) {
    if (!tool.defer_loading) add("tool", JSON.stringify(tool), cache_control);
  }
  for (const block of blocksOf(body.system)) {
    if (!block.text?.startsWith(BILLING_HEADER)) add("system", textOf(block), block.cache_control);
  }
  const fixedTokens = prefix.tokens;
  // A change to the thinking settings voids the cached messages, and leaves the tools and the system prompt.
  const thinking = JSON.stringify(body.thinking);
  for (const { role, content } of body.messages) {
    for (const block of blocksOf(content)) {
      add(`${thinking} ${role} ${block.type} ${block.id ?? block.tool_use_id}`, textOf(block), block.cache_control);
    }
  }
  mark(body.cache_control);
  return { whole: prefix, fixedTokens, breakpoints };
}
