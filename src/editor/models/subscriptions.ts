import type { OAuthAuth, Provider } from "@earendil-works/pi-ai";

export interface Subscription {
  label: string;
  flow(): Promise<OAuthAuth>;
}

async function signInOf({ name, auth }: Provider): Promise<OAuthAuth> {
  // Without this, Pi looks for the code of a sign-in among its own files, which a bundle does not have.
  (await import("@earendil-works/pi-ai/lazy-oauth")).registerLazyOAuthFlows();
  if (!auth.oauth) throw new Error(`${name} has no sign-in.`);
  return auth.oauth;
}

/** By provider. Pi has more sign-ins, but those pose as the vendor's own program, which can get an account suspended. */
export const SUBSCRIPTIONS: Record<string, Subscription> = {
  openai: {
    label: "ChatGPT plan",
    flow: async () => signInOf((await import("@earendil-works/pi-ai/providers/openai")).openaiProvider()),
  },
  xai: {
    label: "SuperGrok or X Premium",
    flow: async () => signInOf((await import("@earendil-works/pi-ai/providers/xai")).xaiProvider()),
  },
};
