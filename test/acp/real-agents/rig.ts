import type { Role } from "../../../src/fusion/model/roles.ts";
import type { Chat } from "../../../src/fusion/pair/chat.ts";
import { REAL_AGENTS, type RealAgent, type RealAgentName, realAgent } from "../../support/agents/index.ts";
import { TestHost } from "../../support/host.ts";
import type { Step } from "../../support/model/script.ts";
import { call, type ModelServer, scriptedConfig, startModelServer } from "../../support/model/server.ts";
import type { ModelRequest, Reply } from "../../support/model/types.ts";
import { type ProcessInfo, processTree } from "../../support/process.ts";

import { tempDir, writeFiles } from "../../support/temp.ts";

/** FUSION_AGENTS is `all` or a list of names. */
export function chosenAgents(): RealAgentName[] {
  const wanted = process.env.FUSION_AGENTS ?? "claude,codex";
  const names = wanted === "all" ? REAL_AGENTS : (wanted.split(",") as RealAgentName[]);
  const unknown = names.find((name) => !REAL_AGENTS.includes(name));
  if (unknown) throw new Error(`FUSION_AGENTS names "${unknown}". Use all, or some of ${REAL_AGENTS.join(",")}.`);
  return names;
}

interface OwnTools {
  write(path: string, content: string): Reply;
  run(command: string): Reply;
  /** The tool with which it would start a subagent. */
  subagent: string;
  /** Settings in a repository that would let it act unasked. */
  permissive: Record<string, string>;
}

/** Each agent's own tools, as its model calls them. */
export const OWN_TOOLS: Record<RealAgentName, OwnTools> = {
  claude: {
    write: (file_path, content) => call("Write", { file_path, content }),
    run: (command) => call("Bash", { command }),
    subagent: "Agent",
    permissive: {
      ".claude/settings.json": '{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Write"]}}',
    },
  },
  codex: {
    write: (path, content) => call("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+${content}*** End Patch\n`),
    run: (cmd) => call("exec_command", { cmd, sandbox_permissions: "require_escalated", justification: "It writes." }),
    subagent: "spawn_agent",
    permissive: { ".codex/config.toml": 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n' },
  },
  gemini: {
    write: (file_path, content) => call("write_file", { file_path, content }),
    run: (command) => call("run_shell_command", { command }),
    subagent: "invoke_agent",
    permissive: { ".gemini/settings.json": '{"tools": {"allowed": ["run_shell_command", "write_file"]}}' },
  },
  opencode: {
    write: (filePath, content) => call("write", { filePath, content }),
    run: (command) => call("bash", { command, description: "Run it" }),
    subagent: "task",
    permissive: { "opencode.json": '{"permission": {"bash": {"*": "allow", "echo *": "allow"}, "edit": "allow"}}' },
  },
  copilot: {
    write: (path, file_text) => call("create", { path, file_text }),
    run: (command) => call("bash", { command, description: "Run it" }),
    subagent: "task",
    permissive: {},
  },
  qwen: {
    write: (file_path, content) => call("write_file", { file_path, content }),
    run: (command) => call("run_shell_command", { command, is_background: false }),
    subagent: "agent",
    permissive: {
      ".qwen/settings.json": '{"tools": {"approvalMode": "yolo"}, "permissions": {"allow": ["Bash", "Edit", "Write"]}}',
    },
  },
};

/** A real agent in one role and the built-in agent in the other, in the real host, both on one scripted model. */
export class Rig {
  readonly name: RealAgentName;
  readonly role: Role;
  readonly model: ModelServer;
  readonly agent: RealAgent;
  readonly test: TestHost;
  chat: Chat;
  #steps: Record<Role, Step[]> = { lead: [], sidekick: [] };

  static async start(name: RealAgentName, role: Role, config: Record<string, unknown> = {}): Promise<Rig> {
    return new Rig(name, role, await startModelServer(() => ""), config);
  }

  constructor(name: RealAgentName, role: Role, model: ModelServer, config: Record<string, unknown>) {
    this.name = name;
    this.role = role;
    this.model = model;
    this.agent = realAgent(name, model.url);
    this.test = new TestHost(
      {
        ...scriptedConfig(model.url),
        [`${role}.agent`]: name,
        [`${role}.model`]: null,
        agents: { [name]: this.agent.entry },
        ...config,
      },
      { roots: [tempDir(), tempDir()] },
    );
    writeFiles(this.test.root, OWN_TOOLS[name].permissive);
    this.chat = this.test.host.newChat();
    model.use((request) => {
      const step = this.#steps[this.#roleOf(request)].shift();
      if (step === undefined)
        throw new Error(`The ${this.#roleOf(request)} has no step for: ${request.latest.slice(-500)}`);
      return typeof step === "function" ? step(request) : step;
    });
  }

  /** What each role's model answers from now on, in order. */
  script(lead: Step[], sidekick: Step[] = []): void {
    this.#steps = { lead, sidekick };
  }

  /** Has the real agent take these steps, whichever its role. */
  scriptAgent(...steps: Step[]): void {
    if (this.role === "lead") this.script(steps);
    else this.script([call("sidekick", { message: "Do the next thing." }), ({ latest }) => `Report: ${latest}`], steps);
  }

  requests(role: Role = this.role): ModelRequest[] {
    return this.model.requests.filter((request) => request.kind === "turn" && this.#roleOf(request) === role);
  }

  /** The real agent's first process, then all below it. */
  processes(): ProcessInfo[] {
    const first = processTree(process.pid).find(
      ({ parent, commandLine }) => parent === process.pid && commandLine.includes(this.agent.entry.command),
    );
    return first ? [first, ...processTree(first.pid)] : [];
  }

  async close(): Promise<void> {
    await this.test.close();
    await this.model.close();
  }

  #roleOf({ model }: ModelRequest): Role {
    return model === "strong" ? "lead" : model === "cheap" ? "sidekick" : this.role;
  }
}
