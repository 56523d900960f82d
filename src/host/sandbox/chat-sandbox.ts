import { join } from "node:path";
import type { Launch } from "../../acp/command-sandbox.ts";
import type { Blocked, Grant } from "../../fusion/model/sandbox.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { digest } from "../../system/digest.ts";
import { realPath } from "../../system/files/paths.ts";
import type { Program } from "../../system/process/tree.ts";
import type { Layout } from "../../system/sandbox/confinement.ts";
import { existing } from "../../system/sandbox/mounts.ts";
import { Sandbox } from "../../system/sandbox/sandbox.ts";
import { Guard, type GuardOptions } from "../../workspace/guard/guard.ts";
import type { Moved } from "../../workspace/guard/take-back.ts";
import { whatWasBlocked } from "./blocked.ts";

export interface ChatSandboxOptions extends Pick<GuardOptions, "workspace" | "survey" | "writerOf" | "madeFile"> {
  stateDir: string;
  /** The installed package. */
  home: string;
  /** The settings, which may hold keys and must not be changed. */
  configFile?: string;
  env: NodeJS.ProcessEnv;
  /** Their scripts must stay in sight, also below a temporary folder. */
  skillFolders?(): string[];
  warn(text: string): void;
}

/** One chat's sandbox around its workspace. It starts with the first command, and again after a rest or if a command ends it. */
export class ChatSandbox {
  readonly #guard: Guard;
  readonly #options: ChatSandboxOptions;
  /** All that has been set aside, by the names that the workspace knows. */
  readonly #moved: Moved[] = [];
  #opening: Promise<Sandbox> | undefined;
  #sandbox: Sandbox | undefined;
  #closed = false;

  constructor(options: ChatSandboxOptions) {
    this.#options = options;
    const { workspace, stateDir, warn } = options;
    this.#guard = new Guard({
      ...options,
      asideDir: join(stateDir, "sandbox", "set-aside"),
      isBusy: () => this.#sandbox?.isBusy() ?? false,
      activity: () => this.#sandbox?.activity(workspace.roots.all),
      onSetAside: ({ path, movedTo }) => {
        const name = workspace.roots.nameOf(path);
        this.#moved.push({ path: name, movedTo });
        warn(
          `${name} can make programs run, and appeared during a command in the sandbox. It was moved to ${movedTo}.`,
        );
      },
      onRescued: ({ path, movedTo }) =>
        warn(
          `You saved ${workspace.roots.nameOf(path)} while a command ran, and it has been changed or removed since. Your version is kept as ${movedTo}.`,
        ),
    });
  }

  /** Why there is no sandbox on this machine, and the fix. */
  problem(): Promise<string | undefined> {
    return this.#open().then(() => undefined, messageOf);
  }

  async confine(program: Program, cwd: string, { hosts, git }: Grant): Promise<Launch> {
    const { workspace } = this.#options;
    const sandbox = await this.#open();
    const guarded = await this.#guard.begin(git);
    const movedBefore = this.#moved.length;
    const layout = this.#withFusionsOwn(guarded.layout);
    const confined = sandbox.confine(program, cwd, layout, hosts);
    const nameOf = (path: string): string => workspace.roots.nameOf(path);
    const explain = (output: string, failed: boolean): Blocked | undefined => {
      const moved = this.#moved.slice(movedBefore);
      const readOnly = layout.readOnly.map(nameOf);
      return whatWasBlocked({ output, failed, hosts: [...confined.blockedHosts], moved, readOnly, hadGit: git });
    };
    return {
      explain,
      program: confined.program,
      forward: (port) => sandbox.forward(port),
      async finish(output, failed) {
        await guarded.end();
        return explain(output, failed);
      },
    };
  }

  /** Leaves the program as it is, and notes what it writes, so that later commands do not take that for the user's. */
  async runOutside(program: Program): Promise<Launch> {
    const end = this.#sandbox && (await this.#guard.beginOutside().catch(() => undefined));
    return { program, finish: async () => void (await end?.()) };
  }

  async rest(): Promise<void> {
    if (this.#sandbox?.isOpen && !this.#closed && !this.#sandbox.isBusy()) await this.#sandbox.rest();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await (await this.#opening?.catch(() => undefined))?.close();
    await this.#guard.close();
  }

  /** Fusion's program and settings may lie in the workspace. There a hidden file would show as changed. */
  #withFusionsOwn({ writable, readOnly, hidden }: Layout): Layout {
    const { workspace, home, configFile, skillFolders } = this.#options;
    const isInside = (path: string): boolean => workspace.roots.locate(path) !== undefined;
    const settings = existing(configFile ? [configFile] : []);
    const skills = (skillFolders?.() ?? []).filter((path) => !isInside(path));
    const { worktree } = workspace;
    // A worktree lies in the storage, of which nothing else is to be seen.
    const around = worktree ? existing([worktree.top, worktree.origin]).filter((path) => !isInside(path)) : [];
    return {
      writable,
      aliases: workspace.roots.aliases,
      readOnly: [
        ...readOnly,
        ...around,
        ...skills,
        ...[...existing([join(home, "dist")]), ...settings].filter(isInside),
      ],
      hidden: [...hidden, ...(worktree ? [worktree.storage] : []), ...settings.filter((path) => !isInside(path))],
    };
  }

  async #open(): Promise<Sandbox> {
    if (this.#closed) throw new Error("The chat is closed.");
    const { workspace, stateDir, env } = this.#options;
    const ended = this.#sandbox?.isOpen === false ? this.#sandbox : undefined;
    if (ended || !this.#opening) {
      const cache = join(
        stateDir,
        "sandbox",
        "cache",
        digest(realPath(workspace.worktree?.origin ?? workspace.roots.working)),
      );
      this.#sandbox = undefined;
      const options = { roots: workspace.roots.all, cache, env };
      this.#opening = ended ? ended.reopen(options) : Sandbox.open(options);
    }
    this.#sandbox = await this.#opening;
    return this.#sandbox;
  }
}
