import { mkdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { credentialPaths } from "../files/credentials.ts";
import { realPath, within } from "../files/paths.ts";
import type { Program } from "../process/tree.ts";
import type { Activity } from "./activity.ts";
import type { Confinement, Forwarded, Layout } from "./confinement.ts";
import { LinuxConfinement } from "./linux.ts";
import { openSeatbelt } from "./macos.ts";
import { existing } from "./mounts.ts";
import { probe } from "./probe.ts";
import { HostProxy } from "./proxy.ts";
import { Scratch } from "./scratch.ts";
import { cacheVariables, copyNpmSettings } from "./tool-settings.ts";

export interface SandboxOptions {
  /** The folders in which commands work. */
  roots: string[];
  /** Where tools keep their caches from one chat to the next. */
  cache: string;
  /** The user's environment. */
  env: NodeJS.ProcessEnv;
}

export interface Confined {
  /** Start it as any other program, in a session of its own. */
  program: Program;
  /** The hosts that it has tried in vain so far. */
  blockedHosts: ReadonlySet<string>;
}

/** Confines the commands of one chat. They share a network, a temporary folder and a list of processes. */
export class Sandbox {
  readonly #confinement: Confinement;
  readonly #proxy: HostProxy;
  readonly #scratch: Scratch;
  readonly #cache: string;
  readonly #home: string;
  readonly #credentials: string[];
  readonly #env: Record<string, string>;
  #resting: Promise<void> | undefined;

  private constructor(confinement: Confinement, proxy: HostProxy, scratch: Scratch, { cache, env }: SandboxOptions) {
    this.#confinement = confinement;
    this.#proxy = proxy;
    this.#scratch = scratch;
    this.#home = env.HOME || homedir();
    this.#credentials = credentialPaths(this.#home, env);
    mkdirSync(cache, { recursive: true, mode: 0o700 });
    this.#cache = realpathSync.native(cache);
    const npmSettings = join(scratch.dir, "npmrc");
    copyNpmSettings(env.npm_config_userconfig ?? join(this.#home, ".npmrc"), npmSettings);
    const { tmp } = confinement;
    this.#env = {
      ...cacheVariables(this.#cache, this.#home, env),
      ...{ npm_config_userconfig: npmSettings, TMPDIR: tmp, TMP: tmp, TEMP: tmp, XDG_RUNTIME_DIR: tmp },
    };
  }

  /** Resolves once a trial command has seen it hold. Otherwise the error says why there is none, and the fix. */
  static async open(options: SandboxOptions, kept?: Scratch): Promise<Sandbox> {
    if (process.platform !== "linux" && process.platform !== "darwin")
      throw new Error("Only Linux and macOS have one. On Windows, open the folder in WSL 2.");
    const scratch = kept?.isIntact ? kept : new Scratch();
    scratch.wake();
    const proxy = new HostProxy();
    let confinement: Confinement | undefined;
    try {
      confinement = await (process.platform === "linux"
        ? LinuxConfinement.open(scratch.dir, proxy.server, [...options.roots, options.cache], options.env.PATH)
        : openSeatbelt(scratch.dir, proxy.server));
      await probe(confinement, join(scratch.dir, "probe"));
      return new Sandbox(confinement, proxy, scratch, options);
    } catch (error) {
      await release(confinement, proxy, scratch);
      throw error;
    }
  }

  get isOpen(): boolean {
    return !this.#resting && this.#confinement.isOpen;
  }

  /** Ends its processes, and keeps the commands' temporary folder for `reopen`. */
  rest(): Promise<void> {
    this.#resting ??= this.#confinement.close().then(() => {
      this.#proxy.close();
      return this.#scratch.rest();
    });
    return this.#resting;
  }

  /** The successor of one that is no longer open. */
  async reopen(options: SandboxOptions): Promise<Sandbox> {
    await (this.#resting?.catch(() => {}) ?? this.close());
    return Sandbox.open(options, this.#resting && this.#scratch);
  }

  confine({ command, args, env }: Program, cwd: string, layout: Layout, hosts: string[]): Confined {
    const pass = this.#proxy.issue(hosts, this.#confinement.proxyPort);
    // Its own variables are set only inside, since one such as `LD_PRELOAD` would reach into the programs that confine.
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const setting = variables.length > 0 ? ["/usr/bin/env", "--", ...variables] : [];
    const [outer = "", ...rest] = this.#confinement.wrap([...setting, command, ...args], realPath(cwd), {
      aliases: layout.aliases,
      writable: [this.#cache, ...layout.writable],
      readOnly: [join(this.#scratch.dir, "npmrc"), ...this.#homeAround(layout), ...layout.readOnly],
      hidden: existing([this.#scratch.dir, ...this.#credentials, ...layout.hidden]),
    });
    return { program: { command: outer, args: rest, env: { ...this.#env, ...pass.env } }, blockedHosts: pass.blocked };
  }

  /** True while a process that a command started is alive. */
  isBusy(): boolean {
    return !this.#resting && this.#confinement.isBusy();
  }

  activity(roots: string[]): Activity | undefined {
    return this.#resting === undefined ? this.#confinement.activity(roots) : undefined;
  }

  /** Lets the user's programs reach a confined server, by the same port if that is free. */
  forward(port: number): Promise<Forwarded> {
    return this.#confinement.forward(port);
  }

  async close(): Promise<void> {
    if (this.#resting === undefined) return release(this.#confinement, this.#proxy, this.#scratch);
    await this.#resting.catch(() => {});
    await this.#scratch.remove();
  }

  /** The home folder stays readable even where it lies in a temporary folder, as in some containers. */
  #homeAround({ writable }: Layout): string[] {
    return existing([this.#home]).filter(
      (home) => home !== "/tmp" && !writable.some((dir) => within(dir, home) !== undefined),
    );
  }
}

async function release(confinement: Confinement | undefined, proxy: HostProxy, scratch: Scratch): Promise<void> {
  await confinement?.close();
  proxy.close();
  await scratch.remove();
}
