import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { geminiServers } from "./gemini-servers.ts";
import { type Profile, SERVER_NAME, TOKEN_VARIABLE } from "./profile.ts";
import {
  claudeRetry,
  codexFailure,
  copilotFailure,
  isCopilotRemark,
  readCopilotCall,
  readGeminiCall,
  readQwenCall,
} from "./quirks.ts";

const TOOLS = ["sidekick", "read_sidekick", "stop_sidekick"];
const TOOL = `(?:${TOOLS.join("|")})`;
const named = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`);
const when = <Item>(condition: unknown, ...items: Item[]): Item[] => (condition ? items : []);
const each = (flag: string, values: string[]): string[] => values.map((value) => `${flag}=${value}`);
const disabled = (names: string[], more?: (name: string) => object): object =>
  Object.fromEntries(names.map((name) => [name, { ...more?.(name), enabled: false }]));
const inHome = (env: NodeJS.ProcessEnv, name: string): string => join(env.HOME ?? homedir(), name);

const STANDARD_MODES = "https://agentclientprotocol.com/protocol/session-modes";

/** For an agent that Fusion knows nothing about: the protocol's own meanings, and a wait below any known limit. */
export const GENERIC: Omit<Profile, "label" | "command"> = {
  args: [],
  lifetime: "durable",
  support: "generic",
  blockSeconds: 50,
  planModes: ["plan", "planning", "architect", `${STANDARD_MODES}#plan`],
  readOnlyModes: ["readonly", "read-only", "read_only"],
  usage: { covers: "turn", followsTotal: true },
  rules: { reads: ["AGENTS.md"], uncertain: true },
  ownFolders: [],
  ownTool: named(`(?:mcp\\W*_*)?(?:${SERVER_NAME}[\\W_]+)?${TOOL}`),
};

/** Gemini and Qwen give up on a call after 600 s, progress or not. The others still waited after 960 s. */
const BELOW_TEN_MINUTES = 570;
const PAST_DEFAULT_DEADLINE = 930;

const CLAUDE_CHANGES = ["Bash", "PowerShell", "Monitor", "Edit", "Write", "NotebookEdit", "EnterWorktree"];

const SHARED_SKILLS = [".agents/skills", "~/.agents/skills"];

const CLAUDE_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

const claude: Profile = {
  ...GENERIC,
  label: "Claude Code",
  ownFolders: [".claude", "~/.claude"],
  readsMentions: true,
  rules: {
    reads: [...CLAUDE_FILES, ".claude/rules/**/*.md", "~/.claude/CLAUDE.md", "~/.claude/rules/**/*.md"],
    fallback: { reads: "AGENTS.md", unless: CLAUDE_FILES },
    nested: true,
    followsImports: true,
  },
  command: "claude-agent-acp",
  keys: {
    names: /^(ANTHROPIC|CLAUDE)_/i,
    switched: { CLAUDE_CODE_USE_BEDROCK: /^AWS_/i, CLAUDE_CODE_USE_VERTEX: /^GOOGLE_/i },
    settingsFiles: (env) => [join(env.CLAUDE_CONFIG_DIR ?? inHome(env, ".claude"), "settings.json")],
  },
  support: "tested",
  install: "npm install -g @agentclientprotocol/claude-agent-acp",
  node: 22,
  blockSeconds: PAST_DEFAULT_DEADLINE,
  usage: { covers: "turn", resumesCostAnywhere: true },
  modes: { asking: "default", planning: "plan" },
  asksBeforeChanges: true,
  capabilities: { terminal_output: true },
  retries: { method: "_claude/sdkMessage", describe: claudeRetry },
  compact: { command: "compact", takesAdvice: true },
  resumeArgs: (id) => ["--cli", "--resume", id],
  serversOf: ["claude"],
  wire: ({ toolsUrl, paired, servers }) => ({
    meta: {
      claudeCode: {
        emitRawSDKMessages: [{ type: "system", subtype: "api_retry" }],
        options: {
          allowedTools: when(toolsUrl, `mcp__${SERVER_NAME}`),
          disallowedTools: [
            // These would begin turns that nobody has asked for or watches.
            "ScheduleWakeup",
            "CronCreate",
            ...when(paired, "Agent", "Workflow", "ListAgents", "SendMessage"),
          ],
          allowDangerouslySkipPermissions: false,
          // A rule to ask wins over a rule to allow, such as one in a cloned repository.
          settings: {
            permissions: { ask: CLAUDE_CHANGES },
            ...(servers.blocked.length > 0 && { disabledMcpjsonServers: servers.blocked }),
          },
        },
      },
    },
  }),
};

const codex: Profile = {
  ...GENERIC,
  label: "Codex",
  ownFolders: [...SHARED_SKILLS, ".codex/skills", "~/.codex/skills"],
  rules: { reads: ["AGENTS.override.md", "AGENTS.md", "~/.codex/AGENTS.override.md", "~/.codex/AGENTS.md"] },
  command: "codex-acp",
  keys: {
    names: /^(OPENAI|CODEX)_/i,
    switched: { bedrock: /^AWS_/i },
    settingsFiles: (env) => [join(env.CODEX_HOME ?? inHome(env, ".codex"), "config.toml")],
  },
  support: "tested",
  install: "npm install -g @agentclientprotocol/codex-acp",
  node: 22,
  blockSeconds: PAST_DEFAULT_DEADLINE,
  usage: { covers: "turn" },
  modes: { asking: "read-only" },
  asksBeforeChanges: true,
  failureIn: codexFailure,
  compact: { command: "compact" },
  wired: ["tools"],
  resumeArgs: (id) => ["cli", "resume", id],
  serversOf: ["codex"],
  wire: ({ toolsUrl, paired, servers }) => ({
    env: { INITIAL_AGENT_MODE: "read-only" },
    jsonEnv: {
      CODEX_CONFIG: {
        ...(paired && { agents: { enabled: false } }),
        // Otherwise a lead has no to-do list, and can ask the user only in a plan mode that Fusion does not use.
        ...((toolsUrl || !paired) && {
          tools: { update_plan: { enabled: true } },
          features: { default_mode_request_user_input: true },
          // It would warn of that feature whenever it resumes a session.
          suppress_unstable_features_warning: true,
        }),
        ...((toolsUrl || servers.blocked.length > 0) && {
          mcp_servers: {
            // It refuses an entry with no transport, which this would be if it has not read the file.
            ...disabled(servers.blocked, (name) =>
              servers.remote.includes(name) ? { url: "http://blocked.invalid" } : { command: "blocked" },
            ),
            ...(toolsUrl && {
              [SERVER_NAME]: {
                url: toolsUrl,
                bearer_token_env_var: TOKEN_VARIABLE,
                default_tools_approval_mode: "approve",
                omit_tools_from: ["deferred", "code_mode"],
                required: true,
                tool_timeout_sec: 15_000,
              },
            }),
          },
        }),
      },
    },
  }),
};

const GEMINI_CHANGES = ["run_shell_command", "write_file", "replace"];
/** Above its setting for allowed tools, which a repository can hold, and below the user's own rules. */
const GEMINI_ASKS = 350;
const GEMINI_HIGHEST = 999;
const geminiSettings = (env: NodeJS.ProcessEnv): string =>
  join(env.GEMINI_CLI_HOME ?? inHome(env, ""), ".gemini", "settings.json");
const geminiRule = (toolName: string, decision: "allow" | "ask_user" | "deny", priority: number, more = ""): string =>
  `[[rule]]\n${more}toolName = "${toolName}"\ndecision = "${decision}"\npriority = ${priority}\n`;

const gemini: Profile = {
  ...GENERIC,
  label: "Gemini CLI",
  ownFolders: SHARED_SKILLS,
  rules: { reads: [], alsoReads: ["GEMINI.md", "~/.gemini/GEMINI.md"], followsImports: true },
  command: "gemini",
  keys: {
    names: /^(GEMINI|GOOGLE)_/i,
    settingsFiles: (env) => [geminiSettings(env)],
  },
  args: ["--acp"],
  support: "tested",
  install: "npm install -g @google/gemini-cli",
  node: 20,
  blockSeconds: BELOW_TEN_MINUTES,
  usage: { covers: "turn", inputIncludesCache: true, thoughtsApart: true, omitsZeros: true },
  readCall: readGeminiCall,
  commandInTitle: true,
  modes: { asking: "default", planning: "plan" },
  asksBeforeChanges: true,
  hasSavedApprovals: true,
  replaysLate: true,
  readsMissingAsEmpty: true,
  resumeArgs: (id) => ["--resume", id],
  serversOf: ["gemini"],
  wire: ({ toolsUrl, paired, mustNotWrite, servers, otherRoots, env, file }) => {
    const rules = [
      ...when(toolsUrl, geminiRule("*", "allow", 500, `mcpName = "${SERVER_NAME}"\n`)),
      ...when(paired, geminiRule("invoke_agent", "deny", GEMINI_HIGHEST)),
      ...GEMINI_CHANGES.map((tool) => geminiRule(tool, "ask_user", mustNotWrite ? GEMINI_HIGHEST : GEMINI_ASKS)),
    ];
    // The flag takes the place of the user's own policies, unless they are named too.
    const theirs = join(env.GEMINI_CLI_HOME ?? env.HOME ?? homedir(), ".gemini", "policies");
    return {
      args: [
        "--policy",
        file("policy.toml", rules.join("")),
        "--policy",
        theirs,
        ...each("--allowed-mcp-server-names", geminiServers({ toolsUrl, servers }, geminiSettings(env))),
        ...each("--include-directories", otherRoots),
      ],
    };
  },
};

const opencode: Profile = {
  ...GENERIC,
  label: "OpenCode",
  ownFolders: [...SHARED_SKILLS, ".claude/skills", "~/.claude/skills"],
  rules: {
    reads: ["AGENTS.md", "~/.claude/CLAUDE.md"],
    fallback: { reads: "CLAUDE.md", unless: ["AGENTS.md"] },
    nested: true,
  },
  command: "opencode",
  args: ["acp"],
  support: "tested",
  install: "npm install -g opencode-ai",
  blockSeconds: PAST_DEFAULT_DEADLINE,
  usage: { covers: "last-request", thoughtsApart: true, omitsZeros: true },
  modes: { asking: "build", planning: "plan" },
  asksBeforeChanges: true,
  wired: ["instructions"],
  compact: { command: "compact" },
  resumeArgs: (id) => ["--session", id],
  serversOf: ["opencode"],
  wire: ({ toolsUrl, paired, instructions, servers, otherRoots, file }) => {
    const permission = {
      edit: "ask",
      bash: "ask",
      webfetch: "ask",
      ...(otherRoots.length > 0 && {
        external_directory: Object.fromEntries(otherRoots.map((root) => [join(root, "*"), "allow"])),
      }),
      ...(toolsUrl && Object.fromEntries(TOOLS.map((tool) => [`${SERVER_NAME}_${tool}`, "allow"]))),
      ...(paired && { task: "deny" }),
    };
    const config = {
      permission,
      agent: { build: { permission }, plan: { permission: { ...permission, edit: "deny" } } },
      ...(servers.blocked.length > 0 && { mcp: disabled(servers.blocked) }),
      instructions: instructions ? [file("instructions.md", instructions)] : [],
    };
    return { jsonEnv: { OPENCODE_CONFIG_CONTENT: config } };
  },
};

const copilot: Profile = {
  ...GENERIC,
  label: "GitHub Copilot CLI",
  ownFolders: [...SHARED_SKILLS, ".claude", ".github/skills", "~/.copilot/skills"],
  rules: {
    reads: [
      "AGENTS.md",
      "CLAUDE.md",
      ".claude/rules/**/*.md",
      ".github/copilot-instructions.md",
      ".github/instructions/**/*.instructions.md",
      "~/.copilot/copilot-instructions.md",
      "~/.copilot/instructions/**/*.instructions.md",
    ],
    followsImports: true,
  },
  command: "copilot",
  keys: { names: /^(COPILOT|GH|GITHUB)_/i },
  args: ["--acp"],
  support: "tested",
  install: "npm install -g @github/copilot",
  blockSeconds: PAST_DEFAULT_DEADLINE,
  usage: { covers: "session", inputIncludesCache: true },
  modes: { asking: `${STANDARD_MODES}#agent`, planning: `${STANDARD_MODES}#plan` },
  readCall: readCopilotCall,
  isNoise: isCopilotRemark,
  failureIn: copilotFailure,
  compact: { command: "compact", takesAdvice: true },
  takesUnlistedModel: true,
  hiddenOptions: ["allow_all"],
  asksBeforeChanges: true,
  hasSavedApprovals: true,
  wired: ["instructions"],
  resumeArgs: (id) => [`--resume=${id}`],
  serversOf: ["claude", "copilot"],
  wire: ({ toolsUrl, paired, mustNotWrite, instructions, servers, otherRoots, env, file }) => ({
    args: [
      ...when(toolsUrl, `--allow-tool=${SERVER_NAME}`),
      ...when(paired, "--excluded-tools=task,read_agent,write_agent,list_agents"),
      // It has no rule that makes it ask. These leave its list of tools as it is.
      ...when(mustNotWrite, "--deny-tool=write", "--deny-tool=shell"),
      ...each("--disable-mcp-server", servers.blocked),
      ...each("--add-dir", otherRoots),
    ],
    ...(instructions && {
      env: {
        COPILOT_CUSTOM_INSTRUCTIONS_DIRS: [
          ...when(env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS, env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS),
          dirname(file("fusion.instructions.md", instructions)),
        ].join(","),
      },
    }),
  }),
};

const QWEN_CHANGES = ["run_shell_command", "monitor", "write_file", "edit", "notebook_edit", "enter_worktree"];

const qwen: Profile = {
  ...GENERIC,
  label: "Qwen Code",
  ownFolders: SHARED_SKILLS,
  rules: { reads: ["AGENTS.md"], alsoReads: ["QWEN.md", "~/.qwen/QWEN.md"], followsImports: true },
  command: "qwen",
  args: ["--acp"],
  support: "tested",
  install: "npm install -g @qwen-code/qwen-code",
  node: 22,
  blockSeconds: BELOW_TEN_MINUTES,
  usage: { covers: "requests", inputIncludesCache: true },
  readCall: readQwenCall,
  compact: { command: "compress", takesAdvice: true },
  wired: ["instructions"],
  modes: { asking: "default", planning: "plan" },
  asksBeforeChanges: true,
  resumeArgs: (id) => ["--resume", id],
  wire: ({ toolsUrl, paired, instructions, otherRoots, file }) => {
    const defaults = {
      tools: { visible: when(toolsUrl, ...TOOLS.map((tool) => `mcp__${SERVER_NAME}__${tool}`)) },
      permissions: { ask: QWEN_CHANGES },
    };
    return {
      args: [
        ...when(toolsUrl, `--allowed-tools=mcp__${SERVER_NAME}`),
        ...when(paired, "--exclude-tools=agent,list_agents"),
        ...each("--include-directories", otherRoots),
        // On Windows an argument cannot hold a line break.
        ...when(instructions, `--append-system-prompt=${instructions.replace(/\s+/g, " ")}`),
      ],
      env: {
        QWEN_CODE_SYSTEM_DEFAULTS_PATH: file("defaults.json", JSON.stringify(defaults)),
        // Otherwise its first request goes out before it has listed our tools.
        QWEN_CODE_LEGACY_MCP_BLOCKING: "1",
      },
    };
  },
};

const devin: Profile = {
  ...GENERIC,
  label: "Devin",
  command: "devin",
  keys: { names: /^(DEVIN|WINDSURF)_/i },
  args: ["acp"],
  lifetime: "invocation",
  support: "unverified",
  usage: { covers: "last-request", followsTotal: true },
  needsConsent: true,
  diagnostics: { method: "_cognition.ai/request_diagnostics", capability: "cognition.ai/requestDiagnostics" },
  refusedHandshake: "Early builds of Devin serve only Windsurf: update Devin.",
};

export const PROFILES: ReadonlyMap<string, Profile> = new Map(
  Object.entries({ claude, codex, gemini, opencode, copilot, qwen, devin }),
);
