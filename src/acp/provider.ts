import { setMaxListeners } from "node:events";
import type { Catalog, ModelAccess } from "../builtin/protocol.ts";
import type { Checkpoint } from "../fusion/model/agent-state.ts";
import type { AgentSession, Agents, AgentTraits, SessionSpec } from "../fusion/ports/agent.ts";
import type { HostOptions } from "../host/contract.ts";
import { readCatalog } from "./builtin/catalog.ts";
import { type AgentStatus, statusOf } from "./discover.ts";
import type { TerminalCommand } from "./editor-abilities.ts";
import { agentNames, BUILTIN, identityOf, type ResolvedAgent, resolveAgent } from "./resolve.ts";
import { AcpSession } from "./session.ts";
import type { Deadlines, Workbench } from "./workbench.ts";

export interface ProviderOptions
  extends Pick<
    HostOptions,
    "home" | "roots" | "globalDir" | "config" | "modelAccess" | "editor" | "headStart" | "env" | "log"
  > {
  deadlines?: Partial<Deadlines>;
}

/** Starts, speaks to and ends agents. Making one starts nothing. */
export class AcpProvider implements Agents {
  readonly #workbench: Workbench;
  readonly #sessions = new Set<AgentSession>();
  readonly #closing = new AbortController();
  /** Short-lived processes: the catalog's and the probes'. */
  readonly #errands = new Set<Promise<unknown>>();
  #catalog: { access: string; read: Promise<Catalog> } | undefined;

  constructor(options: ProviderOptions) {
    const [cwd, ...otherRoots] = options.roots;
    setMaxListeners(0, this.#closing.signal);
    this.#workbench = {
      home: options.home,
      cwd,
      otherRoots,
      globalDir: options.globalDir,
      env: options.env ?? process.env,
      editor: options.editor ?? {},
      headStart: options.headStart,
      log: options.log,
      deadlines: { startMs: 60_000, cancelMs: 5000, ...options.deadlines },
      config: () => options.config(),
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
    const { label, lifetime, blockSeconds, enforcesReadonly, gated } = this.#resolve(agent);
    return { label, lifetime, blockSeconds, enforcesReadonly, gated };
  }

  /** Equal for two names that start the same program in the same way, whatever their lifetimes. */
  identity(agent: string): string {
    return identityOf(this.#resolve(agent));
  }

  open(spec: SessionSpec): AgentSession {
    const session = new AcpSession(this.#resolve(spec.agent), spec, this.#workbench, () =>
      this.#sessions.delete(session),
    );
    this.#sessions.add(session);
    if (this.#closing.signal.aborted) void session.close();
    return session;
  }

  /** The built-in agent's providers and models. It is read again once keys or providers have changed, or if `fresh`. */
  async catalog({ fresh = false } = {}): Promise<Catalog> {
    const access = await this.#workbench.modelAccess();
    if (fresh || this.#catalog?.access !== JSON.stringify(access)) {
      const { program } = this.#resolve(BUILTIN);
      const read = this.#errand(readCatalog(program, access, this.#workbench, this.#closing.signal));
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
    const closes = Promise.allSettled([...this.#sessions].map((session) => session.close()));
    await Promise.allSettled(this.#errands);
    const errors = (await closes).flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
    if (errors.length > 0) throw new AggregateError(errors, "Some agents could not be closed.");
  }

  #resolve(agent: string): ResolvedAgent {
    return resolveAgent(agent, this.#workbench.config(), this.#workbench.home);
  }

  #errand<Result>(errand: Promise<Result>): Promise<Result> {
    this.#errands.add(errand);
    return errand.finally(() => this.#errands.delete(errand));
  }
}
