import { type RealAgent, realAgent } from "../../test/support/agents/index.ts";
import type { ToolCall } from "../../test/support/model/types.ts";
import { startAcp } from "./acp.ts";
import { SUBAGENT } from "./claude.ts";
import { type Arm, type Dialect, MODELS } from "./harness.ts";
import { CONTEXT_WINDOW } from "./workloads.ts";

const dialect: Dialect = (tool) => {
  if (tool.name === "run") return { name: "bash", args: { command: tool.command } };
  return tool.name === "read"
    ? { name: "read", args: { filePath: tool.path, offset: tool.offset, limit: tool.limit } }
    : { name: "edit", args: { filePath: tool.path, oldString: tool.oldText, newString: tool.newText } };
};

/** Its Anthropic client sets cache breakpoints. The subagent is as small as Claude Code's, and is the only one. */
function entryOf(modelUrl: string): RealAgent["entry"] {
  const { entry } = realAgent("opencode", modelUrl);
  const model = { limit: { context: CONTEXT_WINDOW, output: 16_000 } };
  const config = {
    model: `anthropic/${MODELS.lead}`,
    small_model: `anthropic/${MODELS.sidekick}`,
    share: "disabled",
    snapshot: false,
    formatter: false,
    lsp: false,
    enabled_providers: ["anthropic"],
    provider: {
      anthropic: {
        npm: "@ai-sdk/anthropic",
        options: { baseURL: `${modelUrl}/v1`, apiKey: "dummy" },
        models: { [MODELS.lead]: model, [MODELS.sidekick]: model },
      },
    },
    agent: {
      general: { disable: true },
      explore: { disable: true },
      sidekick: {
        mode: "subagent",
        description: SUBAGENT.description,
        prompt: SUBAGENT.prompt,
        model: `anthropic/${MODELS.sidekick}`,
        permission: { "*": "deny", bash: "allow", read: "allow", edit: "allow" },
      },
    },
  };
  return { ...entry, env: { ...entry.env, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) } };
}

function task(prompt: string, resumed?: string): ToolCall {
  return { name: "task", args: { subagent_type: "sidekick", description: "Work", prompt, task_id: resumed } };
}

/** A fresh subagent for each handoff, which is resumed only to mend its own work. */
export const OPENCODE: Arm = {
  name: "OpenCode",
  paced: false,
  tunable: ["lead", "sidekick"],
  start: async (modelUrl, root) => ({
    ...(await startAcp(entryOf(modelUrl), root)),
    lead: dialect,
    sidekick: {
      dialect,
      handOff: (brief) => task(brief),
      sendBack: (brief, { text }) => task(brief, text.match(/\bses_\w+/g)?.at(-1)),
    },
  }),
};
