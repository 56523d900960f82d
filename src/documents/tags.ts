import { diffChars } from "diff";
import { z } from "zod";

export const BINDING_NAME = String.raw`[\p{L}_][\p{L}\p{M}\p{N}_-]{0,99}`;

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000 };
const MAX_TIMEOUT_MS = 24 * UNIT_MS.h;

const name = z.string("is required").trim().normalize().min(1, "must not be empty");
const binding = name.regex(new RegExp(`^${BINDING_NAME}$`, "u"), 'must be one word, such as "summary"');
const flag = z.stringbool({
  truthy: ["", "true", "{true}"],
  falsy: ["false", "{false}"],
  error: 'must be "true" or "false"',
});
const timeout = z
  .string()
  .transform((text) => {
    const [, amount, unit] = /^(\d+(?:\.\d+)?) ?(ms|s|m|min|h)$/.exec(text.trim().toLowerCase()) ?? [];
    return Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  })
  .refine((ms) => ms > 0 && ms <= MAX_TIMEOUT_MS, 'must be a time of at most 24 hours, such as "30s", "5m" or "1h"');

const request = { agent: name, timeout, text: z.string(), throwOnError: flag, as: binding };

/** Every tag, with the attributes that it takes. */
export const TAGS = {
  Agent: z.object({ name }),
  Session: z.object({ name }),
  Prompt: z.object({ ...request, session: name }).partial(),
  Plan: z.object(request).partial(),
  "Session.Launch": z.object({ agent: name, session: name }).partial(),
};

export type TagName = keyof typeof TAGS;
export type Attributes = z.output<typeof TAGS.Prompt> & { name?: string };

export function isTagName(word: string): word is TagName {
  return Object.hasOwn(TAGS, word);
}

/** The known word that `word` is another spelling of, or a slip of the finger away from. */
export function meantAmong(word: string, known: string[]): string | undefined {
  return known.find((candidate) => {
    if (word[0]?.toLowerCase() !== candidate[0]?.toLowerCase()) return false;
    return diffChars(word.toLowerCase(), candidate.toLowerCase(), { maxEditLength: candidate.length > 4 ? 2 : 1 });
  });
}
