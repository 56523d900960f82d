/** Where Pi would pose as a vendor's own program, which can get an account suspended, and what to do instead. */
import type { Provider } from "@earendil-works/pi-ai";

const COPILOT =
  "The built-in agent does not call GitHub Copilot itself. Pick it among the editor's own models (vscode/copilot/…), or choose the copilot agent.";
const CLAUDE_PLAN =
  "The built-in agent does not use a Claude plan's token, which is for Claude Code alone. Choose the claude agent, or use an API key.";

/** Pi's providers that always pose. */
export const WITHDRAWN = new Map([
  ["github-copilot", COPILOT],
  [
    "openai-codex",
    'The built-in agent does not sign in as Codex. Sign in to "ChatGPT plan" and use openai/…, or choose the codex agent.',
  ],
]);

/** With such a key, Pi's client says that it is Claude Code, to any server. */
const isPlanToken = (key: string | undefined): boolean => key?.includes("sk-ant-oat") ?? false;

/** To this provider, a Claude plan's token is no key, so it goes on to the next variable that may hold one. */
export function withoutPlanTokens(provider: Provider): Provider {
  const { apiKey } = provider.auth;
  if (!apiKey) return provider;
  const resolve: typeof apiKey.resolve = async ({ ctx, ...input }) => {
    const env = async (name: string): Promise<string | undefined> => {
      const value = await ctx.env(name);
      return isPlanToken(value) ? undefined : value;
    };
    return isPlanToken(input.credential?.key) ? undefined : apiKey.resolve({ ...input, ctx: { ...ctx, env } });
  };
  return { ...provider, auth: { ...provider.auth, apiKey: { ...apiKey, resolve } } };
}

/** For a user whose only key is among these. */
export function adviceOnKeys(keys: (string | undefined)[]): string | undefined {
  return keys.some(isPlanToken) ? CLAUDE_PLAN : undefined;
}

/** For a user who has no provider, but may think so. */
export function adviceOnTokens(stored: Record<string, string>, env: NodeJS.ProcessEnv): string | undefined {
  const hasCopilot = env.COPILOT_GITHUB_TOKEN || stored["github-copilot"];
  return adviceOnKeys([...Object.values(stored), ...Object.values(env)]) ?? (hasCopilot ? COPILOT : undefined);
}
