import type { PermissionRequest } from "../model/tool-call.ts";

export type Verdict =
  | { type: "allow" }
  /** `rule`, when there is one, is what "Always allow" would store, as the user reads it. */
  | { type: "ask"; reason: string; rule?: string };

export interface Permissions {
  judge(request: PermissionRequest): Promise<Verdict>;
  /** Stores the rule that `judge` offered for this request. */
  remember(request: PermissionRequest): Promise<void>;
}
