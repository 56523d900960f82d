import type { Role } from "../model/roles.ts";
import { onlyReads, type PermissionRequest, pathsOf, writesFiles } from "../model/tool-call.ts";
import type { AgentTraits } from "../ports/agent.ts";
import type { Files } from "../ports/files.ts";
import type { ChatScope } from "./chat-scope.ts";

/**
 * What a role may do at most, whatever the permission policy would allow. It never changes an agent's tools, since that
 * would void its cache: calls are refused instead. `plan` is an outside agent's own plan mode.
 */
export type Access = "full" | "plan" | "readonly";

export function accessOf({ ports, recorder, settings }: ChatScope, role: Role): Access {
  const { state } = recorder;
  const restricted =
    role === "sidekick" &&
    (settings()["sidekick.tools"] === "readonly" || state.handoff?.readonly || state.lead.planning);
  if (restricted || ports.readonly) return "readonly";
  return state[role].planning ? "plan" : "full";
}

export const READONLY = "You are read-only for now: you may read and search, but not edit or run commands.";

/** Why this access rules the request out, in words for the model. */
export function refusalOf(access: Access, request: PermissionRequest, files: Files): string | undefined {
  if (access === "readonly") return onlyReads(request) ? undefined : READONLY;
  // Agents keep their plans in files outside the workspace.
  const changesWorkspace = access === "plan" && writesFiles(request) && pathsOf(request).some(files.contains);
  return changesWorkspace ? "No file of the workspace may change in plan mode." : undefined;
}

export function checkCanBeReadonly({ label, asksBeforeChanges }: AgentTraits): void {
  if (asksBeforeChanges) return;
  throw new Error(`${label} cannot be kept from writing, so it cannot work read-only. Choose another agent for that.`);
}
