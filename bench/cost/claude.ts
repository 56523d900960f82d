import { Readable, Writable } from "node:stream";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { ProcessTree } from "../../src/system/process/tree.ts";
import { type RealAgent, realAgent } from "../../test/support/agents/index.ts";
import type { ToolCall } from "../../test/support/model/types.ts";
import { projectRoot } from "../../test/support/process.ts";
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
  const tree = new ProcessTree(claudeEntry(modelUrl), { home: projectRoot, cwd, env: {} });
  tree.child.stderr.resume();
  const { agent } = client({ name: "bench" })
    .onRequest("session/request_permission", ({ params }) => {
      const optionId = params.options.find(({ kind }) => kind === "allow_once")?.optionId ?? "";
      return { outcome: { outcome: "selected", optionId } };
    })
    .connect(ndJsonStream(Writable.toWeb(tree.child.stdin), Readable.toWeb(tree.child.stdout) as ReadableStream));

  await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  const _meta = { claudeCode: { options: { allowedTools: TOOLS, ...options } } };
  const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [], _meta });
  // Its initial mode has a model judge each tool call, which would add to its bill.
  await agent.request("session/set_config_option", { sessionId, configId: "mode", value: "default" });
  return {
    lead: claudeDialect,
    async send(text) {
      await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    },
    close: () => tree.end(),
  };
}

function peer(name: string, resumes: boolean): Arm {
  return {
    name,
    paced: false,
    tunable: ["lead", "sidekick"],
    async start(modelUrl, root) {
      let agentId: string | undefined;
      return {
        ...(await startClaude(modelUrl, root, { agents: { sidekick: SUBAGENT }, disallowedTools: ["Workflow"] })),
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
