import assert from "node:assert/strict";
import type { ModelRequest } from "./types.ts";

/** What a provider's cache is keyed on, in order. The breakpoints move from request to request. */
export function cachedParts({ raw }: ModelRequest) {
  const body = JSON.parse(raw, (key, value) => (key === "cache_control" ? undefined : value));
  const { model, tools, system, instructions, thinking, systemInstruction } = body;
  const conversation = body.messages ?? body.input ?? body.contents;
  return [{ model, tools, system, instructions, thinking, systemInstruction }, ...conversation].map((part) =>
    JSON.stringify(part),
  );
}

export function assertEachExtendsTheLast(requests: ModelRequest[]) {
  const parts = requests.map(cachedParts);
  for (const [index, earlier] of parts.slice(0, -1).entries()) {
    assert.deepEqual(parts[index + 1].slice(0, earlier.length), earlier, `request ${index + 2}`);
  }
}
