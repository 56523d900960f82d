import type { Host } from "../host/contract.ts";

/** One call of the command line, already checked against the verb's row in `verbs.ts`. */
export interface Call {
  operands: string[];
  /** The verb's own switches that were given, without their dashes. */
  flags: ReadonlySet<string>;
  /** Its options that take a value. */
  values: ReadonlyMap<string, string>;
  version(): string;
  /**
   * Aborts on Ctrl+C or a broken pipe. The verb should stop and return; the interruption then decides the exit code.
   */
  signal: AbortSignal;
  /** The host for the current folder, made on first use and closed when the verb returns. */
  host(): Promise<Host>;
  /** A host for other folders, closed likewise. */
  hostFor(place: Place): Promise<Host>;
}

export interface Place {
  roots: [string, ...string[]];
  /** Who answers the questions. */
  asks: "terminal" | "client" | "nobody";
  headStart?: Host["options"]["headStart"];
  /** Hears of invalid settings, in place of stderr. */
  warn?(message: string): void;
  /** These join the user's `fusion.mcpServers`. */
  mcpServers?: ReturnType<Host["options"]["config"]>["mcpServers"];
}

/** A verb's module exports this as `main`. It resolves to whether the work succeeded; a rejection is a failure too. */
export type Verb = (call: Call) => Promise<boolean>;

/** The call itself is wrong, which ends in exit code 2. */
export class UsageError extends Error {}
