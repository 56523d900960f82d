import { resolve } from "node:path";
import { client } from "@agentclientprotocol/sdk/unstable";
import which from "which";
import type { Lifetime } from "../fusion/model/roles.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { AgentLog } from "./connection/agent-log.ts";
import { Connection } from "./connection/connection.ts";
import { causeOf, needsSignIn } from "./connection/failure.ts";
import type { Profile } from "./outside/profile.ts";
import { BUILTIN, commandLineOf, type ResolvedAgent, resolveAgent } from "./resolve.ts";
import type { Workbench } from "./workbench.ts";

export interface AgentStatus {
  name: string;
  label: string;
  lifetime: Lifetime;
  commandLine: string;
  installed: boolean;
  signedIn: "yes" | "no" | "unknown";
  support: Profile["support"];
  enforcesReadonly: boolean;
  version?: string;
  /** The command that installs it, if it is missing and there is one. Fusion never runs it unasked. */
  install?: string;
  /** Why it cannot be used. */
  problem?: string;
}

type Findings = Partial<Pick<AgentStatus, "signedIn" | "version" | "problem">>;

const AUTH_STATES: Record<string, AgentStatus["signedIn"]> = {
  authenticated: "yes",
  not_required: "yes",
  unauthenticated: "no",
};

async function isInstalled({ program }: ResolvedAgent, { env, cwd }: Workbench): Promise<boolean> {
  const command = /[\\/]/.test(program.command) ? resolve(cwd, program.command) : program.command;
  return (await which(command, { path: program.env.PATH ?? env.PATH, nothrow: true })) !== null;
}

async function signInState(connection: Connection, cwd: string): Promise<AgentStatus["signedIn"]> {
  if (connection.capabilities.auth?.status) {
    return AUTH_STATES[(await connection.promptly("auth/status", {})).state] ?? "unknown";
  }
  return connection.promptly("session/new", { cwd, mcpServers: [] }).then(
    () => "yes",
    (error: unknown) => (needsSignIn(error) ? "no" : Promise.reject(error)),
  );
}

/** Shakes hands and leaves. No prompt is sent. */
async function probe(agent: ResolvedAgent, workbench: Workbench, signal: AbortSignal): Promise<Findings> {
  if (agent.name === BUILTIN) return { signedIn: (await workbench.catalog()).defaults ? "yes" : "no" };
  signal.throwIfAborted();
  const log = new AgentLog(workbench.log, agent.name, false);
  const connection = new Connection(agent, agent.program, client({ name: "fusion" }), workbench, log);
  const end = (): void => void connection.end();
  signal.addEventListener("abort", end);
  try {
    await connection.initialize({ auth: { terminal: true } });
    const version = connection.hello?.agentInfo?.version;
    return { ...(version && { version }), signedIn: await signInState(connection, workbench.cwd) };
  } finally {
    signal.removeEventListener("abort", end);
    await connection.end();
  }
}

/** With `probing`, an installed durable agent is started for a handshake, until that signal aborts. */
export async function statusOf(name: string, workbench: Workbench, probing?: AbortSignal): Promise<AgentStatus> {
  let agent: ResolvedAgent;
  try {
    agent = resolveAgent(name, workbench.config(), workbench.home);
  } catch (error) {
    const unusable = { installed: false, signedIn: "unknown", support: "generic", enforcesReadonly: false } as const;
    return { name, label: name, lifetime: "durable", commandLine: "", ...unusable, problem: messageOf(error) };
  }
  const { label, lifetime, asksBeforeChanges, profile } = agent;
  const installed = await isInstalled(agent, workbench);
  const findings =
    probing && installed && lifetime === "durable"
      ? await probe(agent, workbench, probing).catch((error: unknown): Findings => ({ problem: causeOf(error) }))
      : {};
  return {
    name,
    label,
    lifetime,
    commandLine: commandLineOf(agent.program),
    installed,
    signedIn: "unknown",
    support: profile.support,
    enforcesReadonly: asksBeforeChanges,
    ...(!installed && profile.install && { install: profile.install }),
    ...findings,
  };
}
