import type { OAuthAuth } from "@earendil-works/pi-ai";

export interface Subscription {
  label: string;
  flow(): Promise<OAuthAuth>;
}

/**
 * The sign-ins that Pi's documentation lists as supported, by provider, less Google's, for which each application
 * needs an approval of its own. Pi exports these flows only together with every provider's client.
 */
export const SUBSCRIPTIONS: Record<string, Subscription> = {
  openai: {
    label: "ChatGPT plan",
    flow: async () =>
      (await import("../../../node_modules/@earendil-works/pi-ai/dist/auth/oauth/openai-chatgpt.js"))
        .openaiChatGPTOAuth,
  },
  "openai-codex": {
    label: "ChatGPT plan, through Codex",
    flow: async () =>
      (await import("../../../node_modules/@earendil-works/pi-ai/dist/auth/oauth/openai-codex.js")).openaiCodexOAuth,
  },
  "github-copilot": {
    label: "GitHub Copilot",
    flow: async () =>
      (await import("../../../node_modules/@earendil-works/pi-ai/dist/auth/oauth/github-copilot.js"))
        .githubCopilotOAuth,
  },
  "kimi-coding": {
    label: "Kimi Code",
    flow: async () =>
      (await import("../../../node_modules/@earendil-works/pi-ai/dist/auth/oauth/kimi-coding.js")).kimiCodingOAuth,
  },
  meta: {
    label: "Meta Muse",
    flow: async () => (await import("../../../node_modules/@earendil-works/pi-ai/dist/auth/oauth/meta.js")).metaOAuth,
  },
  xai: {
    label: "SuperGrok or X Premium",
    flow: async () => (await import("../../../node_modules/@earendil-works/pi-ai/dist/auth/oauth/xai.js")).xaiOAuth,
  },
};
