import { PROFILES } from "../../src/acp/outside/profiles.ts";
import type { Config } from "../../src/fusion/model/settings.ts";
import { TestHost } from "../../test/support/host.ts";
import { scriptedConfig } from "../../test/support/model/server.ts";
import type { ToolCall } from "../../test/support/model/types.ts";
import { CACHE_SECONDS } from "./cache.ts";
import { claudeDialect, claudeEntry } from "./claude.ts";
import { TIME_SCALE } from "./clock.ts";
import { type Arm, type Dialect, type Harness, MODELS } from "./harness.ts";
import { CONTEXT_WINDOW } from "./workloads.ts";

const builtinDialect: Dialect = (tool) => {
  if (tool.name === "run") return { name: "bash", args: { command: tool.command } };
  return tool.name === "read"
    ? { name: "read", args: { path: tool.path, offset: tool.offset, limit: tool.limit } }
    : { name: "edit", args: { path: tool.path, edits: [{ oldText: tool.oldText, newText: tool.newText }] } };
};

export const briefSidekick = (message: string, check?: string): ToolCall => ({
  name: "sidekick",
  args: { message, check },
});

/** How long an outside lead can wait in a tool call is no setting, so time is scaled for it here. */
export function scaleWaitLimits(): void {
  for (const profile of PROFILES.values()) profile.blockSeconds /= TIME_SCALE;
}

async function startFusion(
  modelUrl: string,
  root: string,
  check: string | undefined,
  lead: Dialect,
  config: Partial<Config>,
): Promise<Harness> {
  const model = { contextWindow: CONTEXT_WINDOW, cacheSeconds: CACHE_SECONDS.short / TIME_SCALE };
  const models = scriptedConfig(modelUrl, {
    strong: { id: MODELS.lead, ...model },
    cheap: { id: MODELS.sidekick, ...model },
  });
  const settings = { ...models, permissions: "all", "sidekick.maxTurns": 1000, ...config };
  const { host } = new TestHost(settings, { roots: [root], log: { info() {}, trace() {} } });
  const chat = host.newChat();
  const sidekick: Harness["sidekick"] = {
    dialect: builtinDialect,
    handOff: (brief) => briefSidekick(brief, check),
    first: config.strategy === "sidekick-first",
  };
  return {
    lead,
    sidekick: chat.settings.enabled ? sidekick : undefined,
    async send(text) {
      chat.send({ text });
      await chat.idle();
    },
    close: () => host.close(),
  };
}

export const FUSION: Arm = {
  name: "Fusion",
  paced: true,
  tunable: [],
  start: (modelUrl, root, check) => startFusion(modelUrl, root, check, builtinDialect, {}),
};

export const SIDEKICK_FIRST: Arm = {
  name: "Fusion, sidekick first",
  paced: true,
  tunable: [],
  start: (modelUrl, root, check) =>
    startFusion(modelUrl, root, check, builtinDialect, { strategy: "sidekick-first", check }),
};

export const BUILTIN_ALONE: Arm = {
  name: "Built-in alone",
  paced: true,
  tunable: [],
  start: (modelUrl, root, check) => startFusion(modelUrl, root, check, builtinDialect, { enabled: false }),
};

export const CLAUDE_LEAD: Arm = {
  name: "Fusion, Claude Code lead",
  paced: true,
  tunable: ["lead"],
  start: (modelUrl, root, check) =>
    startFusion(modelUrl, root, check, claudeDialect, {
      agents: { claude: claudeEntry(modelUrl) },
      "lead.agent": "claude",
      "lead.model": null,
    }),
};
