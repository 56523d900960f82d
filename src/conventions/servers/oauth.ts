import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  completeMcpSignIn,
  createMcpAuthProvider,
  listenForLoopbackSignIn,
  type McpAuthorizationResponse,
  McpOAuthAuthorizationRequiredError,
  type McpOAuthClientOptions,
  McpRefreshLockBusyError,
  type McpSignInRedirect,
  parseWwwAuthenticate,
  responseFromRedirectUrl,
  startMcpSignIn,
} from "@earendil-works/pi-mcp/oauth";
import type { Refusal } from "../../fusion/model/servers.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { acquireLock } from "../../store/lock.ts";
import { digest } from "../../system/digest.ts";
import { isLoopback } from "../../system/sandbox/hosts.ts";
import type { Address } from "./entry.ts";
import type { User } from "./user.ts";
import type { Vault } from "./vault.ts";

const LOCK_WAIT_MS = 20_000;
const ANSWER_MS = 15_000;

/** What a host can do for a sign-in. */
export interface Browser {
  openUrl?(url: string): Promise<void>;
  /** The address under which the user's browser reaches one on this machine. */
  externalUrl?(url: string): Promise<string>;
}

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

export interface AccountMeans {
  vault: Vault;
  globalDir: string;
  fetch?: Fetch | undefined;
}

/** A refresh token works once, so windows and runs take turns. */
async function locked<Result>(dir: string, work: () => Promise<Result>): Promise<Result> {
  for (const end = Date.now() + LOCK_WAIT_MS; Date.now() < end; await sleep(100)) {
    const lock = await acquireLock(dir);
    if (lock) return work().finally(() => lock.release());
  }
  throw new McpRefreshLockBusyError();
}

/** A remote editor forwards the port, perhaps to a path of its own. Authorization servers take only HTTPS and loopback. */
async function reachable(loopback: string, browser: Browser): Promise<string> {
  const { origin, pathname } = new URL(loopback);
  const external = URL.parse((await browser.externalUrl?.(`${origin}/`).catch(() => undefined)) ?? origin);
  if (!external || (external.protocol !== "https:" && !isLoopback(external.hostname))) return loopback;
  external.pathname = external.pathname.replace(/\/$/, "") + pathname;
  return external.href;
}

/** Where the browser cannot reach this machine, the user can bring its last address. */
async function pasted(
  name: string,
  authorization: McpSignInRedirect,
  user: User,
  withdrawn: AbortSignal,
): Promise<McpAuthorizationResponse | undefined> {
  for (let fault = ""; ; ) {
    const answer = await user.ask(
      {
        kind: "form",
        title: `Finish signing in to "${name}" in your browser`,
        detail: `${fault}This goes on by itself. If the browser ends on a page that does not load, paste that page's address.`,
        url: authorization.authorizationUrl,
        fields: [{ id: "address", label: "Address", type: "text", required: true }],
        choices: [{ id: "send", label: "Use this address" }],
      },
      withdrawn,
    );
    if (!answer) return undefined;
    try {
      return responseFromRedirectUrl(String(answer.values?.address), authorization);
    } catch (error) {
      fault = `${messageOf(error)}. `;
    }
  }
}

/** The user's sign-in to one server. */
export class Account {
  readonly #client: McpOAuthClientOptions;
  readonly #provider: ReturnType<typeof createMcpAuthProvider>;
  readonly #fetch: Fetch;
  #challenge: ReturnType<typeof parseWwwAuthenticate> | undefined;

  constructor({ url, oauth: { scopes, ...settings } = {} }: Address, key: string, means: AccountMeans) {
    const { vault, globalDir } = means;
    this.#fetch = means.fetch ?? fetch;
    this.#client = {
      serverUrl: url,
      clientName: "Fusion",
      settings: { ...settings, scope: scopes },
      store: {
        load: async () => JSON.parse((await vault.get(key)) ?? "null") ?? undefined,
        save: async (state) => vault.store(key, JSON.stringify(state)),
        withRefreshLock: (work) => locked(join(globalDir, "server-locks", digest(key).slice(0, 16)), work),
      },
    };
    this.#provider = createMcpAuthProvider({
      ...this.#client,
      fetch: this.#fetch,
      settings: () => this.#client.settings,
      onChallenge: (challenge) => {
        this.#challenge = challenge;
      },
    });
  }

  /** Renewed if it is about to end, or has been refused. `undefined` if only a sign-in can bring one. */
  async token(refusal?: Refusal): Promise<string | undefined> {
    try {
      if (refusal) {
        const response = new Response(null, {
          status: refusal.status,
          headers: { "www-authenticate": refusal.challenge },
        });
        const serverUrl = new URL(this.#client.serverUrl);
        await this.#provider.onUnauthorized?.({ response, serverUrl, fetch: this.#fetch, token: refusal.token });
      }
      return await this.#provider.token();
    } catch (error) {
      if (error instanceof McpOAuthAuthorizationRequiredError) return undefined;
      throw error;
    }
  }

  /** Resolves to false if the user gives up. */
  async signIn(name: string, user: User, browser: Browser): Promise<boolean> {
    const challenge = this.#challenge ?? (await this.#askServer(user.signal));
    const { callback, redirectUrl: loopback } = await listenForLoopbackSignIn(this.#client);
    const over = new AbortController();
    try {
      const forwarded = await reachable(loopback, browser);
      // A client that was registered by hand has its address fixed.
      const redirectUrl = this.#client.settings.callbackPort ? loopback : forwarded;
      const options = { ...this.#client, redirectUrl, challenge, fetch: this.#fetch, signal: user.signal };
      const authorization = await startMcpSignIn(options);
      if (authorization.kind === "authorized") return true;
      if (!/^https?:\/\//i.test(authorization.authorizationUrl)) throw new Error("its sign-in page is no web address");
      const arrival = callback.waitForCallback(authorization.state);
      browser.openUrl?.(authorization.authorizationUrl).catch(() => undefined);
      const withdrawn = AbortSignal.any([over.signal, user.signal]);
      const response = await Promise.race([arrival, pasted(name, authorization, user, withdrawn)]);
      over.abort();
      if (response) await completeMcpSignIn({ ...options, authorization, response });
      return response !== undefined;
    } finally {
      over.abort();
      await callback.close();
    }
  }

  /** A server may name its authorization server and scopes only in its refusal. */
  async #askServer(signal: AbortSignal): Promise<ReturnType<typeof parseWwwAuthenticate>> {
    const response = await this.#fetch(this.#client.serverUrl, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
      signal: AbortSignal.any([signal, AbortSignal.timeout(ANSWER_MS)]),
    });
    await response.body?.cancel();
    return parseWwwAuthenticate(response.headers.get("www-authenticate"));
  }
}
