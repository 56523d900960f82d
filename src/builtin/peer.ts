import type { SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import type { AgentUpdate } from "../fusion/ports/agent.ts";
import type { Actions, BuiltinExtensions, ModelAccess } from "./protocol.ts";
import type { AskAboutServers } from "./tools/mcp-protocol.ts";

/** The client, as one session sees it. The methods that take a signal reject when it aborts. */
export interface Peer {
  show(update: SessionUpdate): void;
  tell(update: AgentUpdate): void;
  steered(id: string): void;
  accepted(): void;
  act<Method extends keyof Actions>(
    method: Method,
    params: Actions[Method]["params"],
  ): Promise<Actions[Method]["result"]>;
  mayCallModel(signal: AbortSignal, call?: { repeats: boolean }): Promise<boolean>;
  /** Resolves once the client has taken in all that it was shown so far. */
  caughtUp(signal: AbortSignal): Promise<void>;
  rules<Method extends "_fusion/rules" | "_fusion/rules_for">(
    method: Method,
    params: BuiltinExtensions[Method]["params"],
  ): Promise<BuiltinExtensions[Method]["result"]>;
  freshAccess(): Promise<ModelAccess>;
  askAboutServers: AskAboutServers;
}
