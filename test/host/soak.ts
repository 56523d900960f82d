import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { converse } from "../support/host.ts";
import { call, scriptedConfig } from "../support/model/server.ts";
import { crashSidekick, startPair } from "./pair.ts";

export type Fate = "completed" | "stopped" | "failed";

/** One chat of the built-in pair, in which each message is one handoff that ends as it is told to. */
export async function startSoak(contextWindow = 200_000) {
  const pair = await startPair({
    files: { "count.txt": "0\n" },
    lead: ({ latest }) => {
      const task = /Please (\w+ \d+)$/.exec(latest)?.[1];
      return task ? call("sidekick", { message: task }) : "Reviewed.";
    },
    sidekick: ({ latest }) => {
      const [, fate, index] = /(completed|stopped|failed) (\d+)$/.exec(latest) ?? [];
      if (fate === "completed")
        return call("edit", {
          path: "count.txt",
          edits: [{ oldText: readFileSync(join(pair.host.root, "count.txt"), "utf8"), newText: `${index}.\n` }],
        });
      if (fate === "failed") return crashSidekick();
      if (fate !== "stopped") return "Written.";
      void pair.chat.stop();
      return { hold: new Promise(() => {}) };
    },
  });
  pair.host.config.providers = scriptedConfig(pair.model.url, {
    strong: { contextWindow },
    cheap: { contextWindow },
  }).providers;
  async function handOff(fate: Fate) {
    const { chat, state, model } = pair;
    const count = state.handoffs.length;
    await converse(chat, `Please ${fate} ${count}`);
    assert.deepEqual([state.handoffs.length, state.handoffs.at(-1)?.report?.status], [count + 1, fate]);
    model.requests.length = 0;
  }
  return { ...pair, handOff };
}
