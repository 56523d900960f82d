import type { Catalog, ModelAccess } from "../builtin/protocol.ts";
import type { Config } from "../fusion/model/settings.ts";
import type { Log } from "../host/contract.ts";
import type { Surroundings } from "../system/process/tree.ts";
import type { HeadStart } from "./builtin/head-start.ts";
import type { EditorAbilities } from "./editor-abilities.ts";

export interface Deadlines {
  /** For each answer during start-up, and for a change of settings. */
  startMs: number;
  /** For an agent to end a cancelled turn. */
  cancelMs: number;
}

/** What the provider lends its sessions. */
export interface Workbench extends Surroundings {
  /** The workspace's folders other than `cwd`. */
  otherRoots: string[];
  globalDir: string;
  editor: EditorAbilities;
  headStart?: HeadStart;
  log: Log;
  deadlines: Deadlines;
  config(): Config;
  modelAccess(): Promise<ModelAccess>;
  catalog(): Promise<Catalog>;
}
