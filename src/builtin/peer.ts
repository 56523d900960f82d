import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { AgentUpdate } from "../fusion/ports/agent.ts";
import type { ModelAccess } from "./protocol.ts";

/** The client, as one session sees it. The methods that take a signal reject when it aborts. */
export interface Peer {
  show(update: SessionUpdate): void;
  tell(update: AgentUpdate): void;
  steered(id: string): void;
  permit(call: ToolCallUpdate, signal: AbortSignal): Promise<boolean>;
  mayCallModel(signal: AbortSignal): Promise<boolean>;
  /** Resolves once the client has taken in all that it was shown so far. */
  caughtUp(signal: AbortSignal): Promise<void>;
  freshAccess(): Promise<ModelAccess>;
}
