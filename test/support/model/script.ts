import type { Reply, Script, ToolCall } from "./types.ts";

export type Step = string | Reply | Script;

/** A reply that calls one tool. */
export function call(name: string, args: ToolCall["args"] = {}, text?: string): Reply {
  return { text, calls: [{ name, args }] };
}

/**
 * Plays each model's steps in order, one for each turn. A model that has a function instead of a list always answers
 * with it, and `*` stands for any other model. A turn past the last step is an error.
 */
export function steps(byModel: Record<string, Step[] | Script>): Script {
  const taken = new Map<string, number>();
  return (request) => {
    const key = Object.hasOwn(byModel, request.model) ? request.model : "*";
    const list = byModel[key] ?? [];
    if (typeof list === "function") return list(request);
    const index = taken.get(key) ?? 0;
    taken.set(key, index + 1);
    const step = list[index];
    if (step === undefined) {
      throw new Error(
        `The script has no step ${index + 1} for model "${request.model}": ${request.latest.slice(-300)}`,
      );
    }
    return typeof step === "function" ? step(request) : step;
  };
}
