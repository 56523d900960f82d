import type { Turn } from "../../fusion/ports/agent.ts";
import type { HeldMessages } from "./held-messages.ts";
import type { ToolCalls } from "./tool-calls.ts";

/** What ACP leaves Fusion to keep track of while an outside agent works on a prompt. */
export interface Work {
  turn: Turn;
  calls: ToolCalls;
  held: HeldMessages;
  /** The ids of the compactions that have been told; an agent may repeat one. */
  compactions: Set<string>;
}
