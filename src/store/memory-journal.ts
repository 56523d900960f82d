import type { Journal } from "../fusion/ports/journal.ts";
import { digest } from "../system/digest.ts";

/** A journal that never touches the disk. The chat's feed already holds its events, so only bodies are kept. */
export function memoryJournal(): Journal {
  const bodies = new Map<string, string>();
  return {
    append() {},
    putBody(text) {
      const ref = digest(text);
      bodies.set(ref, text);
      return ref;
    },
    async readBody(ref) {
      const text = bodies.get(ref);
      if (text === undefined) throw new Error("That text is no longer stored.");
      return text;
    },
    contextDir: () => undefined,
    onFailure() {},
    async close() {},
  };
}
