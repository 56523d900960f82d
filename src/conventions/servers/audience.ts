import { isDeepStrictEqual } from "node:util";
import type { Role } from "../../fusion/model/roles.ts";
import { within } from "../../system/files/paths.ts";
import type { Library } from "../library.ts";
import type { Product } from "../places.ts";
import type { ServerEntry } from "./entry.ts";
import type { ReadyServer } from "./values.ts";

/** The agent that servers are chosen for. */
export interface Audience {
  role: Role;
  /** For an outside agent: the products whose files it reads by itself, or "unknown". */
  loads?: readonly Product[] | "unknown";
}

/** The names in the repository's files that an outside agent reads by itself. */
export interface Gate {
  allowed: string[];
  blocked: string[];
  /** Those of `blocked` that have a `url`. */
  remote: string[];
}

export interface Selection extends Gate {
  /** Those to hand to the agent. */
  servers: ReadyServer[];
}

export function productsOf({ loads }: Audience): readonly Product[] {
  return typeof loads === "object" ? loads : [];
}

/** Agents look in the working folder and above it, and not in the workspace's other folders. */
export function isLoadedBy(audience: Audience, { product, folder }: ServerEntry, { roots }: Library): boolean {
  return product !== undefined && productsOf(audience).includes(product) && within(folder, roots[0]) !== undefined;
}

/** An agent is told only names, so one is allowed only if every entry that it might stand for is. */
export function gate(found: [name: string, raw: unknown][], consented: ServerEntry[]): Gate {
  const refused = found.filter(
    ([name, raw]) => !consented.some((each) => each.name === name && isDeepStrictEqual(each.raw, raw)),
  );
  const blocked = new Set(refused.map(([name]) => name));
  return {
    allowed: found.flatMap(([name]) => (blocked.has(name) ? [] : name)),
    blocked: [...blocked],
    remote: refused.flatMap(([name, raw]) => ("url" in Object(raw) ? name : [])),
  };
}
