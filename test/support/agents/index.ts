import { cleanEnv } from "../process.ts";
import { type FileTable, tempDir } from "../temp.ts";
import { installAgent, type RealAgentName } from "./install.ts";

export { installAgent, PINNED, REAL_AGENTS, type RealAgentName } from "./install.ts";

interface Recipe {
  model: string;
  args: string[];
  env(url: string, model: string): Record<string, string>;
  /** Files in the agent's home. */
  files?(url: string, model: string): FileTable;
}

/** What points each agent at the scripted model and switches off its telemetry and updates. The rest is Fusion's job. */
const RECIPES: Record<RealAgentName, Recipe> = {
  claude: {
    model: "claude-sonnet-4-6",
    args: [],
    env: (url, model) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy",
      ANTHROPIC_MODEL: model,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
    }),
  },
  codex: {
    model: "gpt-5.5",
    args: [],
    env: () => ({ CODEX_API_KEY: "dummy", NO_BROWSER: "1" }),
    files: (url, model) => ({
      ".codex/config.toml": `model = "${model}"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "CODEX_API_KEY"
`,
    }),
  },
  gemini: {
    model: "gemini-2.5-pro",
    args: ["--acp"],
    env: (url, model) => ({
      GEMINI_API_KEY: "dummy",
      GEMINI_MODEL: model,
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    }),
    files: () => ({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    }),
  },
  opencode: {
    model: "mock-1",
    args: ["acp"],
    env: (url, model) => ({
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      npm_config_offline: "true",
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        model: `mock/${model}`,
        share: "disabled",
        enabled_providers: ["mock"],
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "dummy" },
            models: { [model]: { reasoning: true, limit: { context: 200_000, output: 8000 } } },
          },
        },
      }),
    }),
  },
  copilot: {
    model: "mock-1",
    args: ["--acp"],
    env: (url, model) => ({
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: "dummy",
      COPILOT_MODEL: model,
    }),
  },
  qwen: {
    model: "mock-1",
    args: ["--acp"],
    env: (url, model) => ({ OPENAI_API_KEY: "dummy", OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: model }),
    files: () => ({
      ".qwen/settings.json": JSON.stringify({
        security: { auth: { selectedType: "openai" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
        memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
        ui: { enableFollowupSuggestions: false },
      }),
    }),
  },
};

export interface RealAgent {
  /** For `fusion.agents`, under the agent's own name. `env` is a whole environment, so it also serves a direct start. */
  entry: { command: string; args: string[]; env: Record<string, string> };
  home: string;
  /** The model that its requests name. */
  model: string;
}

/**
 * A pinned real agent in a fresh home, pointed at the scripted model at `url` (no `/v1`).
 * Fusion adds an entry's `env` to the host's, so give the host `cleanEnv()` too.
 */
export function realAgent(name: RealAgentName, url: string, model = RECIPES[name].model): RealAgent {
  const { args, env, files } = RECIPES[name];
  const home = tempDir(files?.(url, model));
  // The scripted model opens no tunnels, so a stray call to any other host ends there.
  const proxy = { HTTPS_PROXY: url, NO_PROXY: "127.0.0.1,localhost" };
  return {
    entry: {
      command: installAgent(name),
      args,
      env: cleanEnv({ HOME: home, TMPDIR: tempDir(), ...proxy, ...env(url, model) }),
    },
    home,
    model,
  };
}
