import type { Wish } from "./sandbox.ts";

export type ToolKind = "read" | "edit" | "delete" | "move" | "search" | "execute" | "think" | "fetch" | "other";

export type ToolStatus = "pending" | "running" | "done" | "failed" | "denied" | "cancelled";

export interface FileLocation {
  /** Absolute when it comes from an agent. */
  path: string;
  line?: number;
}

export interface FileDiff {
  path: string;
  /** `null` for a new file. */
  oldText: string | null;
  newText: string;
}

export interface ToolCall {
  id: string;
  title: string;
  kind: ToolKind;
  status: ToolStatus;
  locations: FileLocation[];
  command?: string;
  /** Tells apart an outside agent's calls whose titles do not show their arguments. */
  argumentsDigest?: string;
  /** Not the agent's own call: Fusion runs it as the handoff's check. */
  check?: true;
  /** Not the agent's own call: Fusion runs it for this slash command of the user's, or to set up a worktree. */
  embeddedIn?: string;
  /** Fusion's own command was cancelled before it began, as while it waited for permission. */
  notRun?: true;
  exitCode?: number;
  /** The job that this command went on as, or the running job that this call looked at. */
  job?: number;
  output?: string;
  diffs?: FileDiff[];
}

export interface PermissionRequest extends Omit<ToolCall, "status" | "exitCode" | "output"> {
  /** The agent wants to leave its present mode, and this is what it gives as its plan. */
  modeSwitch?: { plan?: string };
  /** Present when Fusion runs the command itself, and so can confine it. */
  wish?: Wish;
  /** Present when Fusion fetches a page itself: the host that is next, and how it got there if the call named another. */
  reach?: { host: string; why?: string };
  /** The call is one of a tool of the user's MCP servers. */
  serverTool?: { server: string; name: string } | undefined;
}

export function writesFiles({ kind }: Pick<ToolCall, "kind">): boolean {
  return kind === "edit" || kind === "delete" || kind === "move";
}

export function onlyReads({ kind }: Pick<ToolCall, "kind">): boolean {
  return kind === "read" || kind === "search" || kind === "think" || kind === "fetch";
}

export function pathsOf(call: { locations: { path: string }[]; diffs?: { path: string }[] }): string[] {
  return [...new Set([...call.locations, ...(call.diffs ?? [])].map(({ path }) => path))];
}

export function isOpenCall(call: Pick<ToolCall, "status">): boolean {
  return call.status === "pending" || call.status === "running";
}
