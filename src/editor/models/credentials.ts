import type { SecretStorage } from "vscode";
import { z } from "zod";
import type { ModelAccess } from "../../builtin/protocol.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { SerialQueue } from "../../fusion/util/promises.ts";
import { SUBSCRIPTIONS } from "./subscriptions.ts";

const PREFIX = "provider:";
/** The agent asks for a new token five minutes before the old one ends, and must then get one. */
const RENEW_WITHIN_MS = 600_000;
const RENEW_TIMEOUT_MS = 10_000;

const credentialSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("api_key"), key: z.string() }),
  z.looseObject({ type: z.literal("oauth"), access: z.string(), refresh: z.string(), expires: z.number() }),
]);

export type Credential = z.output<typeof credentialSchema>;

/** One key or sign-in for each provider, in the editor's SecretStorage and nowhere else. */
export class Credentials {
  private readonly secrets: SecretStorage;
  private readonly log: (message: string) => void;
  /** Reading a secret is a round trip to the window, and this is read before every prompt. */
  private stored: Promise<Map<string, Credential>> | undefined;
  /** A refresh token works once, so renewals go one at a time. */
  private readonly renewals = new SerialQueue();

  constructor(secrets: SecretStorage, log: (message: string) => void) {
    this.secrets = secrets;
    this.log = log;
  }

  /** The next read goes to the storage, which another window may have changed. */
  forget(): void {
    this.stored = undefined;
  }

  all(): Promise<Map<string, Credential>> {
    this.stored ??= this.load().catch((error) => {
      this.log(`The stored keys could not be read: ${messageOf(error)}`);
      this.forget();
      return new Map();
    });
    return this.stored;
  }

  async set(provider: string, credential: Credential | undefined): Promise<void> {
    const name = PREFIX + provider;
    await (credential ? this.secrets.store(name, JSON.stringify(credential)) : this.secrets.delete(name));
    this.forget();
  }

  /** What the agent is given: keys, and the sign-ins that Fusion offers, fresh and without their refresh tokens. */
  async forAgent(): Promise<Required<Pick<ModelAccess, "keys" | "signIns">>> {
    await this.renewals.run(() => this.renewSignIns());
    const access: Awaited<ReturnType<Credentials["forAgent"]>> = { keys: {}, signIns: {} };
    for (const [provider, credential] of await this.all()) {
      if (credential.type === "api_key") access.keys[provider] = credential.key;
      else if (Object.hasOwn(SUBSCRIPTIONS, provider)) access.signIns[provider] = { ...credential, refresh: "" };
    }
    return access;
  }

  private async load(): Promise<Map<string, Credential>> {
    const names = (await this.secrets.keys()).filter((name) => name.startsWith(PREFIX)).sort();
    const entries = names.map(async (name): Promise<[string, Credential][]> => {
      const { data } = credentialSchema.safeParse(JSON.parse((await this.secrets.get(name)) ?? "null"));
      return data ? [[name.slice(PREFIX.length), data]] : [];
    });
    return new Map((await Promise.all(entries)).flat());
  }

  private async renewSignIns(): Promise<void> {
    for (const [provider, credential] of await this.all()) {
      if (credential.type !== "oauth" || credential.expires > Date.now() + RENEW_WITHIN_MS) continue;
      try {
        const flow = await SUBSCRIPTIONS[provider]?.flow();
        if (flow) await this.set(provider, await flow.refresh(credential, AbortSignal.timeout(RENEW_TIMEOUT_MS)));
      } catch (error) {
        // The old token stays, so that a request with it tells the user to sign in again.
        this.log(`The sign-in to ${provider} could not be renewed: ${messageOf(error)}`);
        this.forget();
      }
    }
  }
}
