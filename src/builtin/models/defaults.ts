import type { Api, Model } from "@earendil-works/pi-ai";
import type { Role } from "../../fusion/model/roles.ts";

type Pair = readonly [strong: string, cheap: string];

const GEMINI: Pair = ["gemini-4-argon", "gemini-3.5-flash-lite"];
const GPT: Pair = ["gpt-6.2-sol", "gpt-6-luna"];
const CLAUDE: Pair = ["claude-opus-5-5", "claude-haiku-5-5"];
const CLAUDE_ROUTED: Pair = ["anthropic/claude-opus-5.5", "anthropic/claude-haiku-5.5"];
const GLM: Pair = ["glm-5.3", "glm-5.3-flash"];
const KIMI: Pair = ["kimi-k3.1-pro", "kimi-k2.7-code"];
const MIMO: Pair = ["mimo-v2.6-pro", "mimo-v2.6-flash"];
const MINIMAX: Pair = ["MiniMax-M4", "MiniMax-M3.1-Flash"];
const OPEN_WEIGHTS: Pair = ["moonshotai/Kimi-K3.1-Pro", "zai-org/GLM-5.3-Flash"];
const QWEN: Pair = ["qwen3.8-max", "qwen3.8-flash"];

/**
 * Pi's providers of chat models, with a strong and a cheap model of each. Where several are set up the first is the
 * default, so those whose credentials people hold for other purposes come last.
 */
export const PI_PROVIDERS: Record<string, Pair> = {
  anthropic: CLAUDE,
  openai: GPT,
  google: GEMINI,
  openrouter: CLAUDE_ROUTED,
  "vercel-ai-gateway": CLAUDE_ROUTED,
  "ant-ling": ["Ling-3.1-flash", "Ling-3.0-flash"],
  azure: GPT,
  baseten: OPEN_WEIGHTS,
  cerebras: ["qwen-3.8-27b", "gpt-oss-120b"],
  deepseek: ["deepseek-v4-pro", "deepseek-flash"],
  fireworks: ["accounts/fireworks/models/kimi-k3p1-pro", "accounts/fireworks/models/glm-5p3-flash"],
  groq: ["openai/gpt-oss-120b", "openai/gpt-oss-20b"],
  "kimi-coding": ["k3.1-pro", "kimi-for-coding"],
  meta: ["muse-spark-1.3", "muse-ember-1.1"],
  minimax: MINIMAX,
  "minimax-cn": MINIMAX,
  mistral: ["mistral-medium-latest", "mistral-small-latest"],
  moonshotai: KIMI,
  "moonshotai-cn": KIMI,
  nvidia: ["moonshotai/kimi-k3.1-pro", "z-ai/glm-5.3-flash"],
  opencode: CLAUDE,
  "opencode-go": ["kimi-k3.1-pro", "glm-5.3-flash"],
  "qwen-token-plan": QWEN,
  "qwen-token-plan-cn": QWEN,
  "qwen-token-plan-individual": QWEN,
  "qwen-token-plan-individual-cn": QWEN,
  radius: CLAUDE,
  together: OPEN_WEIGHTS,
  xai: ["grok-4.7", "grok-4.3"],
  xiaomi: MIMO,
  "xiaomi-token-plan-ams": MIMO,
  "xiaomi-token-plan-cn": MIMO,
  "xiaomi-token-plan-sgp": MIMO,
  zai: GLM,
  "zai-coding-cn": GLM,
  "cloudflare-ai-gateway": CLAUDE,
  "cloudflare-workers-ai": ["@cf/zai-org/glm-5.3", "@cf/zai-org/glm-4.7-flash"],
  "google-vertex": GEMINI,
  huggingface: OPEN_WEIGHTS,
  "amazon-bedrock": ["us.anthropic.claude-opus-5-5", "us.anthropic.claude-haiku-5-5"],
};

/** Without a known pair, the dearest model leads and the cheapest helps; without prices, the first and the last. */
export function defaultModel(models: readonly Model<Api>[], role: Role): Model<Api> | undefined {
  const place = role === "lead" ? 0 : 1;
  const known = models.find(({ id, provider }) => PI_PROVIDERS[provider]?.[place] === id);
  return known ?? models.toSorted((a, b) => b.cost.output - a.cost.output).at(-place);
}
