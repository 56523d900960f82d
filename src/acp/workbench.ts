import type { Catalog, ModelAccess } from "../builtin/protocol.ts";
import type { Conventions } from "../conventions/conventions.ts";
import type { Warn } from "../conventions/finder.ts";
import type { Config } from "../fusion/model/settings.ts";
import type { AgentSpec } from "../fusion/ports/agent.ts";
import type { Secrets } from "../fusion/ports/secrets.ts";
import type { Surroundings } from "../system/process/watch.ts";
import type { HeadStart } from "./builtin/head-start.ts";
import type { CommandSandbox } from "./command-sandbox.ts";
import type { Log } from "./connection/agent-log.ts";
import type { EditorAbilities } from "./editor-abilities.ts";
import type { ResolvedAgent } from "./resolve.ts";

export interface Deadlines {
  /** For each answer during start-up, and for a change of settings. */
  startMs: number;
  /** For an agent to end a cancelled turn. */
  cancelMs: number;
}

/** What the provider lends its agents. */
export interface Workbench extends Surroundings {
  /** The workspace's folders other than `cwd`. */
  otherRoots: string[];
  worktree?: { origin: string };
  globalDir: string;
  editor: EditorAbilities;
  secrets?: Secrets;
  conventions?: Conventions;
  headStart?: HeadStart;
  oneRun?: boolean;
  log: Log;
  deadlines: Deadlines;
  config(): Config;
  modelAccess(): Promise<ModelAccess>;
  catalog(): Promise<Catalog>;
}

/** What is fixed for one agent's process. */
export interface AgentSetup {
  agent: ResolvedAgent;
  spec: AgentSpec;
  workbench: Workbench;
  sandbox?: CommandSandbox;
  /** Shows each text once in the chat. */
  warn: Warn;
}
