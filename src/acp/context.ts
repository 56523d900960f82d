import type { Checkpoint } from "../fusion/model/agent-state.ts";
import type { SessionSettings, SessionSpec } from "../fusion/ports/agent.ts";
import type { ToolServer } from "../mcp/server.ts";
import type { ResolvedAgent } from "./resolve.ts";
import type { Turn } from "./turn.ts";
import type { Workbench } from "./workbench.ts";

/** What outlives each of a session's processes. */
export interface SessionContext {
  readonly spec: SessionSpec;
  readonly workbench: Workbench;
  agent: ResolvedAgent;
  settings: SessionSettings;
  /** Where the next process continues. */
  resume: SessionSpec["resume"];
  /** The agent is in a plan mode that the user chose. */
  planning: boolean;
  /** Outside a turn an agent may do nothing, and what it says is a replay. */
  turn: Turn | undefined;
  toolServer: ToolServer | undefined;
}

/** An invocation session has no checkpoints, so nothing can store its id. */
export function reachCheckpoint(context: SessionContext, point: Omit<Checkpoint, "agent">): void {
  if (context.agent.lifetime !== "durable") return;
  const checkpoint = { ...point, agent: context.agent.name };
  context.resume = { checkpoint };
  context.spec.client.update({ type: "checkpoint", checkpoint });
}
