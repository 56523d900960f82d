import { type RealAgent, realAgent } from "../../test/support/agents/index.ts";
import type { ToolCall } from "../../test/support/model/types.ts";
import { startAcp } from "./acp.ts";
import { type Arm, type Dialect, type Harness, MODELS } from "./harness.ts";

const TOOLS = ["Bash", "Read", "Edit", "Write"];

/** A subagent as small as it can be made: a short prompt, the four tools that it needs, and the cheap model. */
export const SUBAGENT = {
  description: "Explores, edits and runs tests.",
  prompt: "Carry out the brief, verify your work, and end with a short report.",
  tools: TOOLS,
  model: MODELS.sidekick,
};

export const claudeDialect: Dialect = (tool) => {
  if (tool.name === "run") return { name: "Bash", args: { command: tool.command } };
  return tool.name === "read"
    ? { name: "Read", args: { file_path: tool.path, offset: tool.offset, limit: tool.limit } }
    : { name: "Edit", args: { file_path: tool.path, old_string: tool.oldText, new_string: tool.newText } };
};

export function startSubagent(brief: string): ToolCall {
  return {
    name: "Agent",
    args: { subagent_type: "sidekick", description: "Work", prompt: brief, run_in_background: false },
  };
}

/** Claude Code on the strong model, with the same context window as every other arm. */
export function claudeEntry(modelUrl: string): RealAgent["entry"] {
  const { entry, home } = realAgent("claude", modelUrl, MODELS.lead);
  return { ...entry, env: { ...entry.env, CLAUDE_CODE_DISABLE_1M_CONTEXT: "1", CLAUDE_CODE_TMPDIR: home } };
}

async function startClaude(modelUrl: string, cwd: string, options: object): Promise<Harness> {
  const _meta = { claudeCode: { options: { allowedTools: TOOLS, ...options } } };
  // Its initial mode has a model judge each tool call, which would add to its bill.
  return { lead: claudeDialect, ...(await startAcp(claudeEntry(modelUrl), cwd, { _meta, mode: "default" })) };
}

/** A hook does for a subagent what Fusion's check does: exit code 2 sends the output back to it, at no lead call. */
function hookFor(check: string | undefined): object {
  const hooks = [{ type: "command", command: `${check} >&2 || exit 2` }];
  return check ? { settings: { hooks: { SubagentStop: [{ hooks }] } } } : {};
}

function peer(name: string, resumes: boolean): Arm {
  return {
    name,
    paced: false,
    tunable: ["lead", "sidekick"],
    async start(modelUrl, root, check) {
      let agentId: string | undefined;
      return {
        ...(await startClaude(modelUrl, root, {
          agents: { sidekick: SUBAGENT },
          disallowedTools: ["Workflow"],
          ...hookFor(check),
        })),
        sidekick: {
          dialect: claudeDialect,
          handOff(brief, request) {
            agentId ??= /agentId: (\w+)/.exec(request.text)?.[1];
            // A resumed subagent always runs in the background, and its report wakes the lead.
            return resumes && agentId
              ? { name: "SendMessage", args: { to: agentId, summary: "Work", message: brief } }
              : startSubagent(brief);
          },
        },
      };
    },
  };
}

export const SOLO: Arm = {
  name: "Solo",
  paced: false,
  tunable: ["lead"],
  start: (modelUrl, root) => startClaude(modelUrl, root, {}),
};
export const PEER = peer("Peer", true);
export const FRESH_PEER = peer("Peer, fresh subagents", false);
