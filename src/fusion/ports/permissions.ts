import type { Grant } from "../model/sandbox.ts";
import type { PermissionRequest } from "../model/tool-call.ts";

export type Verdict =
  /** For a command, `by` tells that it provably only reads, or that the user's rules cover the parts that do more. */
  | { type: "allow"; by?: "reading" | "rule"; grant?: Grant }
  /** A deny rule forbids it, so nobody is asked. */
  | { type: "deny"; reason: string }
  /**
   * `rule`, when there is one, is what "Always allow" would store, as the user reads it. `wants` ends "The lead wants
   * to …". A command with a `grant`, here or above, must run confined.
   */
  | { type: "ask"; reason: string; rule?: string; wants?: string; grant?: Grant };

/** A rule for a chat lasts until its window closes, and is never stored. */
export type RuleScope = "chat" | "always";

export interface Permissions {
  judge(request: PermissionRequest): Promise<Verdict>;
  /** Whether this command provably only reads the workspace, whatever the mode and the rules. Never rejects. */
  onlyReads(request: PermissionRequest): Promise<boolean>;
  /** Keeps the rule that `judge` offered for this request. */
  remember(request: PermissionRequest, scope?: RuleScope): Promise<void>;
}
