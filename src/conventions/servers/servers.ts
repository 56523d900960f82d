import { isDeepStrictEqual } from "node:util";
import type { ConventionRow } from "../../fusion/model/conventions.ts";
import type { ServerStatus } from "../../fusion/model/servers.ts";
import type { Config } from "../../fusion/model/settings.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import type { Warn } from "../finder.ts";
import type { Library } from "../library.ts";
import { type Product, placesOf } from "../places.ts";
import { Asking } from "./asking.ts";
import { type Audience, gate, isLoadedBy, productsOf, type Selection } from "./audience.ts";
import { chooseEntries, usersNamesake } from "./choose.ts";
import { withSplitCommand } from "./command-line.ts";
import { Consent } from "./consent.ts";
import { type Address, fromSettings, type ServerEntry } from "./entry.ts";
import { ServerFiles } from "./files.ts";
import type { Browser, Fetch } from "./oauth.ts";
import { ServerRecords } from "./records.ts";
import { rowOf, switchOf } from "./rows.ts";
import { SignIns, takesSignIn } from "./sign-ins.ts";
import { commandFor, NOT_NOW, type User } from "./user.ts";
import { type ReadyServer, Values } from "./values.ts";
import { fileVault, type Vault } from "./vault.ts";

export interface ServerOptions {
  globalDir: string;
  config(): Pick<Config, "mcpServers" | "providers">;
  /** For sign-ins, where the process's own `fetch` does not follow the user's proxy. */
  fetch?: Fetch;
  editor?: Browser & { vault?: Vault; mcpFile?: string };
}

/** The MCP servers of the settings, of the user's files and of the repository. It starts none: agents do. */
export class Servers {
  readonly consent: Consent;
  readonly values: Values;
  readonly signIns: SignIns;
  readonly #library: Library;
  readonly #options: ServerOptions;
  readonly #files: ServerFiles;
  readonly #records: ServerRecords;
  readonly #asking: Asking;

  /** `origin` is that of the user's own folder, if this is a worktree of it. */
  constructor(library: Library, options: ServerOptions, origin?: Servers) {
    const { globalDir, editor = {} } = options;
    const vault = editor.vault ?? fileVault(globalDir);
    this.#library = library;
    this.#options = options;
    this.#files = new ServerFiles(library, editor.mcpFile);
    this.#records = new ServerRecords(library.stateDir);
    this.consent = new Consent(library, this.#records, () => options.config().providers);
    this.values = new Values(library, vault);
    this.signIns = origin?.signIns ?? new SignIns({ vault, globalDir, fetch: options.fetch }, editor);
    this.#asking = origin ? origin.#asking : new Asking();
  }

  /** What this agent gets. With a `user`, the consent and the inputs that are missing are asked for first. */
  async select(audience: Audience, warn: Warn, user?: User): Promise<Selection> {
    const isWanted = (entry: ServerEntry): boolean =>
      !this.#library.switches.isOff(switchOf(entry.name)) && (audience.role === "lead" || this.isWithSidekick(entry));
    let offered = await this.#offered(audience, warn);
    const wanted = (): ServerEntry[] => this.#chosen(audience, offered).filter(isWanted);
    // The files may have changed while the user read the question.
    if (user && (await this.#askConsent(wanted(), offered, user))) offered = await this.#offered(audience, warn);
    const consented = wanted().flatMap((entry) =>
      this.consent.of(entry) ? entry : (usersNamesake(entry, offered) ?? []),
    );
    const isLoaded = (entry: ServerEntry): boolean => isLoadedBy(audience, entry, this.#library);
    const servers: ReadyServer[] = [];
    for (const entry of consented.filter((each) => !isLoaded(each))) {
      const server = await this.#ready(entry, warn, user).catch((error) => this.#broken(entry, error, warn));
      if (server) servers.push(server);
    }
    const found = audience.loads ? this.#files.foundBy(productsOf(audience)) : [];
    return { servers, ...gate(found, consented.filter(isLoaded)) };
  }

  /** For a server that has turned an agent away. Resolves to whether the user has signed in. */
  async offerSignIn({ name, source }: ServerEntry, address: Address, user: User): Promise<boolean> {
    const lack = `The MCP server "${name}" is not used until you sign in to it.`;
    if (!user.attended) user.warn(`${lack} Run ${commandFor("login", name)}.`);
    if (!user.attended || this.#asking.isPostponed(name, "sign-in")) return false;
    return this.#asking.once(["sign-in", name], user, (asked) => this.#askSignIn(name, source, address, asked));
  }

  async #askSignIn(name: string, source: string, address: Address, user: User): Promise<boolean> {
    const off = { id: "off", label: "Switch it off", declines: true, lasts: true };
    const answer = await user.ask(
      {
        kind: "sign-in",
        title: `Sign in to the MCP server "${name}"?`,
        detail: `It is in ${source}, and is at ${new URL(address.url).host}.`,
        choices: [{ id: "sign-in", label: "Sign in with the browser" }, NOT_NOW, off],
      },
      user.signal,
    );
    if (answer?.choice === "sign-in" && (await this.signIns.signIn(name, address, user))) return true;
    if (answer?.choice === off.id) this.#library.switches.setOff(switchOf(name), true);
    else this.#asking.postpone(name, "sign-in", user);
    return false;
  }

  /** Keeps how a server has fared, for `list`. */
  noteStatus(name: string, status: ServerStatus): void {
    if (!isDeepStrictEqual(this.#records.status(name), { version: 1, ...status }))
      this.#records.setStatus(name, status);
  }

  async list(warn: Warn): Promise<ConventionRow[]> {
    const chosen = this.#chosen({ role: "lead" }, await this.#offered({ role: "lead" }, warn));
    const ofAgents = (await this.#all(() => {})).filter(({ definition }) => !definition);
    const entries = [...chosen, ...ofAgents];
    const rows = entries
      .filter((entry, index) => entries.findIndex(({ name }) => name === entry.name) === index)
      .map(async (entry) =>
        rowOf(entry, {
          on: !this.#library.switches.isOff(switchOf(entry.name)),
          consent: this.consent.of(entry),
          lacksInput: (await this.values.missing(entry)).length > 0,
          withSidekick: this.isWithSidekick(entry),
          status: this.#records.status(entry.name),
        }),
      );
    return Promise.all(rows);
  }

  /** Every entry of this name. Throws if there is none. */
  async named(name: string, warn: Warn): Promise<ServerEntry[]> {
    const all = await this.#all(warn);
    const entries = all.filter((entry) => entry.name === name);
    if (entries.length > 0) return entries;
    const names = [...new Set(all.map((entry) => entry.name))].join(", ");
    throw new Error(`There is no MCP server "${name}" here.${names && ` There are: ${names}.`}`);
  }

  /** Does one of a row's actions, and says what comes of it. */
  async act(rowId: string, action: string, warn: Warn): Promise<string> {
    const name = rowId.slice(switchOf("").length);
    const entries = await this.named(name, warn);
    const server = `the MCP server "${name}"`;
    this.#asking.resume(name);
    switch (action) {
      case "give":
      case "take":
        this.#records.setWithSidekick(name, action === "give");
        return `From its next brief on, the sidekick ${action === "give" ? "has" : "is without"} ${server}.`;
      case "sign-in":
        this.#asking.toSignIn.add(name);
        return `The sign-in to ${server} starts with your next message.`;
      case "ask":
        if (entries.some((entry) => this.consent.of(entry) === false)) this.#records.forgetConsent(name);
        return `You are asked about ${server} with your next message.`;
      case "forget":
        for (const entry of entries) {
          const { definition } = (await this.values.fill(entry, () => {}).catch(() => undefined)) ?? {};
          if (takesSignIn(definition)) await this.signIns.forget(definition);
        }
        for (const entry of entries) await this.values.forget(entry);
        this.#records.forgetConsent(name);
        return `The consent, inputs and sign-in of ${server} are forgotten.`;
      default:
        throw new Error(`"${action}" is nothing that can be done with an MCP server.`);
    }
  }

  /** Those whose consent can be looked up. */
  async #entries(warn: Warn, products: readonly Product[]): Promise<ServerEntry[]> {
    return (await this.#withSettings(this.#files.entries(warn, products))).filter((entry) => {
      try {
        this.consent.of(entry);
        return true;
      } catch (error) {
        return this.#broken(entry, error, warn);
      }
    });
  }

  #withSettings(ofFiles: ServerEntry[]): Promise<ServerEntry[]> {
    const own = fromSettings(this.#options.config().mcpServers, this.#library.roots[0]);
    return Promise.all([...own, ...ofFiles].map((entry) => withSplitCommand(entry, this.#library)));
  }

  #all(warn: Warn): Promise<ServerEntry[]> {
    return this.#entries(
      warn,
      placesOf("server").map(({ product }) => product),
    );
  }

  /** An outside agent has the user's own set-up already, and one that is unknown may read any file. */
  async #offered(audience: Audience, warn: Warn): Promise<ServerEntry[]> {
    if (audience.loads === "unknown") return this.#withSettings([]);
    const isOffered = (entry: ServerEntry): boolean =>
      !audience.loads ||
      isLoadedBy(audience, entry, this.#library) ||
      (entry.origin !== "user" && entry.definition !== undefined);
    return (await this.#entries(warn, productsOf(audience))).filter(isOffered);
  }

  #chosen(audience: Audience, offered: ServerEntry[]): ServerEntry[] {
    const isLoaded = (entry: ServerEntry): boolean => isLoadedBy(audience, entry, this.#library);
    return chooseEntries(offered, this.#library, (entry) => this.consent.of(entry) === false, isLoaded);
  }

  /** Resolves to whether anything was asked. */
  async #askConsent(entries: ServerEntry[], offered: ServerEntry[], user: User): Promise<boolean> {
    const isOpen = (entry: ServerEntry): boolean =>
      this.consent.of(entry) === undefined && !this.#asking.isPostponed(entry.name, this.consent.fingerprint(entry));
    const open = entries.filter(isOpen);
    if (open.length === 0) return false;
    if (!user.attended) {
      for (const { name, source } of open)
        user.warn(
          `The MCP server "${name}" in ${source} is not used without your consent. To give it, run ${commandFor("allow", name)}.`,
        );
      return false;
    }
    const topic = open.map((entry) => this.consent.fingerprint(entry));
    await this.#asking.once(topic, user, async (asked) => {
      await this.consent.ask(open, offered, asked).catch((error) => user.warn(messageOf(error)));
      for (const entry of open.filter(isOpen))
        this.#asking.postpone(entry.name, this.consent.fingerprint(entry), asked);
      return true;
    });
    return true;
  }

  async #ready(entry: ServerEntry, warn: Warn, user: User | undefined): Promise<ReadyServer | undefined> {
    const { name, source } = entry;
    const missing = user && !this.#asking.isPostponed(name, "inputs") ? await this.values.missing(entry) : [];
    if (user && missing.length > 0) {
      const lack = `The MCP server "${name}" in ${source} is not used without your answer to ${missing.map(({ id }) => id).join(", ")}.`;
      const ask = (asked: User): Promise<boolean> => this.values.ask(entry, missing, asked);
      if (!user.attended) warn(`${lack} To give it, run ${commandFor("login", name)}.`);
      else if (!(await this.#asking.once(["inputs", source, name], user, ask)))
        this.#asking.postpone(name, "inputs", user);
    }
    const server = await this.values.fill(entry, warn);
    if (user && takesSignIn(server?.definition) && this.#asking.toSignIn.delete(name))
      await this.signIns.signIn(name, server.definition, user);
    return server;
  }

  #broken({ name, source }: ServerEntry, error: unknown, warn: Warn): undefined {
    warn(`The MCP server "${name}" in ${source} is not loaded: ${messageOf(error)}.`);
  }

  /** A file cannot give its server to the sidekick. */
  isWithSidekick({ name, origin, raw }: ServerEntry): boolean {
    return this.#records.withSidekick(name) ?? (origin === "settings" && raw.sidekick === true);
  }
}
