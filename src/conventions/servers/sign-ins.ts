import type { Refusal } from "../../fusion/model/servers.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { digest } from "../../system/digest.ts";
import type { Address, Definition } from "./entry.ts";
import type { Account, AccountMeans, Browser } from "./oauth.ts";
import type { User } from "./user.ts";

/** A server whose entry brings its own credentials is not signed in to. */
export function takesSignIn(definition: Definition | undefined): definition is Address {
  if (!definition || definition.type === "stdio") return false;
  return !Object.keys(definition.headers).some((name) => name.toLowerCase() === "authorization");
}

/** A token goes only to the address that it was issued for, whichever file or workspace names that. */
const keyOf = ({ url, oauth }: Address): string => `mcp-sign-in:${digest(JSON.stringify([url, oauth?.clientId]))}`;

/** The user's sign-ins to MCP servers. The code for OAuth is loaded when a server first asks for one. */
export class SignIns {
  readonly #means: AccountMeans;
  readonly #browser: Browser;
  readonly #accounts = new Map<string, Promise<Account>>();

  constructor(means: AccountMeans, browser: Browser) {
    this.#means = means;
    this.#browser = browser;
  }

  async token(address: Address, refusal?: Refusal): Promise<string | undefined> {
    if (!refusal && !(await this.#means.vault.get(keyOf(address)))) return undefined;
    return (await this.#account(address)).token(refusal);
  }

  /** Resolves to whether it worked. A failure is told to the user. */
  async signIn(name: string, address: Address, user: User): Promise<boolean> {
    try {
      return await (await this.#account(address)).signIn(name, user, this.#browser);
    } catch (error) {
      if (!user.signal.aborted) user.warn(`The sign-in to the MCP server "${name}" failed: ${messageOf(error)}`);
      return false;
    }
  }

  async forget(address: Address): Promise<void> {
    await this.#means.vault.delete(keyOf(address));
  }

  #account(address: Address): Promise<Account> {
    const id = JSON.stringify([address.url, address.oauth]);
    const account =
      this.#accounts.get(id) ??
      import("./oauth.ts").then(({ Account }) => new Account(address, keyOf(address), this.#means));
    this.#accounts.set(id, account);
    return account;
  }
}
