import { isPlanning } from "../model/plan-mode.ts";
import type { Access, Role } from "../model/roles.ts";
import { onlyReads, type PermissionRequest, pathsOf, writesFiles } from "../model/tool-call.ts";
import type { AgentTraits } from "../ports/agent.ts";
import type { ChatScope } from "./chat-scope.ts";

// Access never changes an agent's tools, since that would void its cache: calls are refused instead.

export const READONLY =
  "You are read-only for now: you may read, search and run commands that only read (no tests or scripts), but change nothing.";
const PLANNING = "Nothing may change in plan mode. Put that step in the plan, and go on by reading.";
const NOT_PLAINLY_READING =
  "Every part of a command must provably just read the workspace, as git log and grep do. Tests and scripts do not run.";

export function accessOf({ ports, recorder, settings }: ChatScope, role: Role): Access {
  const { state } = recorder;
  if (ports.readonly) return "readonly";
  if (role === "lead") return isPlanning(state) ? "plan" : "full";
  if (settings()["sidekick.tools"] === "readonly" || state.handoff?.readonly || isPlanning(state)) return "readonly";
  return state.sidekick.planning ? "plan" : "full";
}

/** What a role is told when its access has changed. */
export function accessNews({ ports }: ChatScope, access: Access): string {
  return { full: "You may change files again.", plan: ports.prompts["plan-mode"], readonly: READONLY }[access];
}

/** Why the role's access rules the request out, in words for the model. */
export async function refusalOf(scope: ChatScope, role: Role, request: PermissionRequest): Promise<string | undefined> {
  const access = accessOf(scope, role);
  if (access === "full" || onlyReads(request)) return undefined;
  if (access === "plan" && belongsToOwnMode(scope, role, request)) return undefined;
  const refusal = access === "plan" ? PLANNING : READONLY;
  if (request.kind !== "execute") return refusal;
  return (await scope.ports.permissions.onlyReads(request)) ? undefined : `${refusal} ${NOT_PLAINLY_READING}`;
}

/** What an outside agent needs in a plan mode of its own. */
function belongsToOwnMode({ ports, recorder: { state } }: ChatScope, role: Role, request: PermissionRequest): boolean {
  if (!state[role].planning) return false;
  // An unknown agent's calls of Fusion's own tools cannot be told from its other calls.
  if (request.modeSwitch || (request.kind === "other" && !state.planMode)) return true;
  const paths = pathsOf(request);
  const isPlanFile = (path: string): boolean => path.endsWith(".md") && !ports.files.contains(path);
  return writesFiles(request) && paths.length > 0 && paths.every(isPlanFile);
}

/** Throws if the role must be kept from writing, and its agent cannot be. */
export function checkAccess(scope: ChatScope, role: Role, traits: AgentTraits): void {
  // A chat that is read-only as a whole takes any agent, and refuses what that asks for.
  if (scope.ports.readonly) return;
  if (accessOf(scope, role) === "readonly") checkCanBeReadonly(traits);
  else if (scope.recorder.state.planMode) checkCanPlan(traits);
}

export function checkCanPlan({ label, asksBeforeChanges }: AgentTraits): void {
  if (asksBeforeChanges) return;
  throw new Error(
    `${label} cannot be kept from writing, so it cannot lead in plan mode. Choose another lead for that.`,
  );
}

export function checkCanBeReadonly({ label, asksBeforeChanges }: AgentTraits): void {
  if (asksBeforeChanges) return;
  throw new Error(`${label} cannot be kept from writing, so it cannot work read-only. Choose another agent for that.`);
}
