import { anyPattern } from "../text/strings.ts";

/** What differs between two runs that found the same. */
const NOISE = anyPattern(
  [
    // Durations, dates with a time, and times of day
    /\b\d[\d.]{0,20} ?(ms|µs|s|sec|seconds?)\b|\bduration_ms:? [\d.]+/,
    /\d{4}-\d\d-\d\d[T_ ]\d[\d:_.,-]{3,20}|\d\d:\d\d:\d\d(\.\d+)?/,
    // Process ids, memory addresses and UUIDs
    /\(node:\d+\)|\bpid[ :=]{1,2}\d+|\b0x[\da-f]{6,}|\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/,
    // Temporary files
    /[\\/](tmp|temp|T)[\\/][\w.-]+|\btmp\.?\w{6,}|\bpytest-\d+/,
  ],
  "gi",
);
const FAILURES = /\b(\d+) (?:\w+ )?(?:fail|error|problem|remaining|left\b)|\b(?:fail(?:ed|ures)?|errors)[:= ]+(\d+)/gi;

export function withoutNoise(output: string): string {
  return output.replace(NOISE, "");
}

/** The sum of what the output counts as wrong, as in `3 failing` or `errors: 2`. Good only for comparing two runs. */
export function failuresIn(output: string): number {
  const counts = [...withoutNoise(output).matchAll(FAILURES)];
  return counts.reduce((sum, [, before, after]) => sum + Number(before ?? after), 0);
}
