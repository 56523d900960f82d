import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

/** One tokenizer for every arm. Anthropic's own is not public. */
export function tokensIn(text: string): number {
  return countTokens(text, { disallowedSpecial: new Set() });
}
