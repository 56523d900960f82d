import { setMaxListeners } from "node:events";
import type { Examination, ExamRequest } from "../builtin/examination.ts";
import type { Catalog, ModelAccess, Utilities } from "../builtin/protocol.ts";
import type { Conventions } from "../conventions/conventions.ts";
import type { Warn } from "../conventions/finder.ts";
import type { OwnFolders } from "../conventions/places.ts";
import type { Checkpoint } from "../fusion/model/agent-state.ts";
import type { Config } from "../fusion/model/settings.ts";
import type { Agent, AgentSpec, Agents, AgentTraits } from "../fusion/ports/agent.ts";
import { otherLifetime } from "../fusion/ports/agent-failure.ts";
import type { Secrets } from "../fusion/ports/secrets.ts";
import { BuiltinAgent } from "./builtin/agent.ts";
import type { HeadStart } from "./builtin/head-start.ts";
import { askBuiltin } from "./builtin/utility.ts";
import type { CommandSandbox } from "./command-sandbox.ts";
import type { Log } from "./connection/agent-log.ts";
import { type AgentStatus, statusOf } from "./discover.ts";
import type { EditorAbilities, TerminalCommand } from "./editor-abilities.ts";
import { OutsideAgent } from "./outside/agent.ts";
import { agentNames, BUILTIN, identityOf, type ResolvedAgent, resolveAgent } from "./resolve.ts";
import type { Deadlines, Workbench } from "./workbench.ts";

/** What the host gives its agents. */
export interface ProviderOptions {
  /** The installed package: the folder that holds `dist/` and `resources/`. */
  home: string;
  /** The workspace's folders; the first is the working root. */
  roots: [string, ...string[]];
  /** Present when the root is in a chat's worktree: its top, and the user's own folder, whose consents hold here too. */
  worktree?: { top: string; origin: string; nested(): string[] };
  /** Private storage that all workspaces share. */
  globalDir: string;
  /** Read each time that it is needed. */
  config(): Config;
  /** Stored keys and the editor's own models, beyond `fusion.providers` and the environment. */
  modelAccess?(): Promise<ModelAccess>;
  editor?: EditorAbilities;
  secrets?: Secrets;
  conventions?: Conventions;
  /** A process for the first built-in agent, started in `roots[0]` from `env`. */
  headStart?: HeadStart;
  /** The environment that agents start from, and that Jev's key is read from. The default is this process's. */
  env?: NodeJS.ProcessEnv;
  /** The host ends with the answer, as on the command line, and so do jobs. */
  oneRun?: boolean;
  log: Log;
  deadlines?: Partial<Deadlines>;
}

/** Starts, speaks to and ends agents. Making one starts nothing. */
export class AcpProvider implements Agents {
  readonly #workbench: Workbench;
  readonly #open = new Set<Agent>();
  readonly #closing = new AbortController();
  /** Short-lived processes: the catalog's and the probes'. */
  readonly #errands = new Set<Promise<unknown>>();
  #catalog: { access: string; read: Promise<Catalog> } | undefined;

  constructor(options: ProviderOptions) {
    const [cwd, ...otherRoots] = options.roots;
    setMaxListeners(0, this.#closing.signal);
    this.#workbench = {
      ...options,
      cwd,
      otherRoots,
      env: options.env ?? process.env,
      editor: options.editor ?? {},
      deadlines: { startMs: 60_000, cancelMs: 5000, ...options.deadlines },
      modelAccess: async (): Promise<ModelAccess> => {
        const given = await options.modelAccess?.();
        return { keys: {}, ...given, providers: { ...options.config().providers, ...given?.providers } };
      },
      catalog: () => this.catalog(),
    };
  }

  names(): string[] {
    return agentNames(this.#workbench.config());
  }

  traits(agent: string): AgentTraits {
    const { name: _name, profile: _profile, program: _program, ...traits } = this.#resolve(agent);
    return traits;
  }

  /** The ids of the rules and skills that this agent loads by itself, whatever their switches say. */
  async ownRules(agent: string): Promise<Set<string>> {
    const { name, profile } = this.#resolve(agent);
    const { conventions } = this.#workbench;
    if (name === BUILTIN || !conventions) return new Set();
    return new Set([
      ...(await conventions.rules.loadedBy(profile.rules)),
      ...conventions.skills.loadedBy(profile.ownFolders),
    ]);
  }

  /** `undefined` for the built-in agent, which reads none by itself. */
  ownFolders(agent: string): OwnFolders | undefined {
    const { name, profile } = this.#resolve(agent);
    return name === BUILTIN ? undefined : profile.ownFolders;
  }

  /** Equal for two names that start the same program in the same way, whatever their lifetimes. */
  identity(agent: string): string {
    return identityOf(this.#resolve(agent));
  }

  open(spec: AgentSpec, sandbox?: CommandSandbox, warn: Warn = () => {}): Agent {
    const agent = this.#resolve(spec.agent);
    const owner = spec.resume && this.#resolve(spec.resume.checkpoint.agent);
    if (owner && [owner, agent].some(({ lifetime }) => lifetime !== "durable")) throw otherLifetime(agent.name);
    // Another program could not read the session.
    const resume = owner && identityOf(owner) === identityOf(agent) ? spec.resume : undefined;
    const setup = { agent, spec: { ...spec, resume }, workbench: this.#workbench, sandbox, warn };
    const opened = agent.name === BUILTIN ? new BuiltinAgent(setup) : new OutsideAgent(setup);
    const forget = (): void => void this.#open.delete(opened);
    this.#open.add(opened);
    opened.closed.then(forget, forget);
    if (this.#closing.signal.aborted) void opened.close();
    return opened;
  }

  /** Rejects if the built-in agent would refuse this model. Any other agent refuses for itself, once it runs. */
  async checkModel(agent: string, model: string): Promise<void> {
    if (this.#resolve(agent).name !== BUILTIN) return;
    const { problem } = await this.#askBuiltin("--check-model", { access: await this.#workbench.modelAccess(), model });
    if (problem) throw new Error(problem);
  }

  /** Examines one of the built-in agent's models. `tried` providers and keys stand in for those that are set up. */
  async examine(request: ExamRequest, signal: AbortSignal, tried: Partial<ModelAccess> = {}): Promise<Examination> {
    const { providers, keys, signIns = {} } = await this.#workbench.modelAccess();
    const access = {
      providers: { ...providers, ...tried.providers },
      keys: { ...keys, ...tried.keys },
      signIns: Object.fromEntries(Object.entries(signIns).filter(([id]) => !tried.keys?.[id])),
    };
    const inherited = { env: {}, proxy: this.#workbench.editor.proxy?.() };
    return this.#askBuiltin(
      "--examine",
      { access, request, inherited },
      AbortSignal.any([signal, this.#closing.signal]),
    );
  }

  /** The built-in agent's providers and models. It is read again once keys or providers have changed, or if `fresh`. */
  async catalog({ fresh = false } = {}): Promise<Catalog> {
    const access = await this.#workbench.modelAccess();
    if (fresh || this.#catalog?.access !== JSON.stringify(access)) {
      const read = this.#askBuiltin("--catalog", { access });
      this.#catalog = { access: JSON.stringify(access), read };
      read.catch(() => {
        if (this.#catalog?.read === read) this.#catalog = undefined;
      });
    }
    return this.#catalog.read;
  }

  /** Looks at the PATH. With `probe` it also shakes hands with each installed agent, but never an invocation agent. */
  discover({ probe = false } = {}): Promise<AgentStatus[]> {
    const probing = probe ? this.#closing.signal : undefined;
    return this.#errand(Promise.all(this.names().map((name) => statusOf(name, this.#workbench, probing))));
  }

  /** Throws unless this agent's sessions can be opened in a terminal. Nothing is started. */
  checkTerminal(agent: string): void {
    this.terminalCommand({ agent, sessionId: "" });
  }

  /** Opens a session in the agent's own interface. Close Fusion's session first: it must have one writer. */
  terminalCommand({ agent, sessionId }: Checkpoint): TerminalCommand {
    const { label, lifetime, profile, program } = this.#resolve(agent);
    if (lifetime === "invocation") {
      throw new Error(`${label} is an invocation agent: its session is never stored, so no terminal can open it.`);
    }
    if (!profile.resumeArgs) throw new Error(`${label} has no terminal interface that Fusion can open.`);
    const args = [...program.args.filter((arg) => !profile.args.includes(arg)), ...profile.resumeArgs(sessionId)];
    return { title: label, command: program.command, args, env: program.env, cwd: this.#workbench.cwd };
  }

  /** Tries every close, whichever fail. */
  async close(): Promise<void> {
    this.#closing.abort();
    const closes = Promise.allSettled([...this.#open].map((agent) => agent.close()));
    await Promise.allSettled(this.#errands);
    const errors = (await closes).flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
    if (errors.length > 0) throw new AggregateError(errors, "Some agents could not be closed.");
  }

  #resolve(agent: string): ResolvedAgent {
    return resolveAgent(agent, this.#workbench.config(), this.#workbench.home);
  }

  #askBuiltin<Mode extends keyof Utilities>(
    mode: Mode,
    input: Utilities[Mode]["input"],
    signal: AbortSignal = this.#closing.signal,
  ): Promise<Utilities[Mode]["output"]> {
    return this.#errand(askBuiltin(this.#resolve(BUILTIN).program, mode, input, this.#workbench, signal));
  }

  #errand<Result>(errand: Promise<Result>): Promise<Result> {
    this.#errands.add(errand);
    return errand.finally(() => this.#errands.delete(errand));
  }
}
