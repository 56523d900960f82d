import type { ConventionRow } from "../model/conventions.ts";
import type { Role } from "../model/roles.ts";

/** The rules, skills, commands and servers of a chat's folder. */
export interface SetUp {
  /** As they are on disk now. `agents` names each role's agent, and `broken` tells of the files that are left out. */
  read(agents: Partial<Record<Role, string>>): Promise<{ rows: ConventionRow[]; broken: string[] }>;
  setOff(id: string, off: boolean): void;
  /** Carries out one of a row's `actions`. Resolves to what has happened, and when that takes effect. */
  act(id: string, action: string): Promise<string>;
}
