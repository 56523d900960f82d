import type {
  ClientApp,
  ClientCapabilities,
  ContentBlock,
  PromptResponse,
  SessionUpdate,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { SessionSettings, Steering } from "../fusion/ports/agent.ts";
import type { Program } from "../system/process/tree.ts";
import type { Connection } from "./connection/connection.ts";
import type { Options } from "./outside/options.ts";
import type { Turn } from "./turn.ts";

const injected = z.object({ outcome: z.literal("injected") });

export interface Live {
  connection: Connection;
  options: Options;
  sessionId: string;
}

/** What the built-in agent, which tells Fusion everything, does differently from all others. One for each process. */
export interface Dialect {
  readonly program: Program;
  readonly capabilities: ClientCapabilities;
  /** The process no longer fits the session, so the next prompt needs a new one. */
  readonly stale: boolean;
  listen(app: ClientApp): void;
  /** Continues `context.resume` and gives the session's id, or `undefined` if this agent cannot. */
  resume(connection: Connection, options: Options): Promise<string | undefined>;
  create(connection: Connection, options: Options): Promise<string>;
  /** Follows either of the two. */
  opened(live: Live): Promise<void>;
  /** Sees every update, replays too. */
  observe(update: SessionUpdate): void;
  /** The agent has begun to answer a prompt. */
  accepted(live: Live): void;
  prompt(live: Live, blocks: ContentBlock[], turn: Turn): Promise<PromptResponse>;
  steer(live: Live, blocks: ContentBlock[], turn: Turn): Steering | undefined;
  configure(live: Live, settings: Partial<SessionSettings>): Promise<void>;
  compact(live: Live, turn: Turn): Promise<void>;
}

/** The agent is told to refuse when its turn has just ended, rather than begin a turn that nobody watches. */
export async function sendSteering(
  { connection, sessionId }: Live,
  prompt: ContentBlock[],
  id: string,
): Promise<boolean> {
  const params = { sessionId, prompt, id, _meta: { steering: { idleBehavior: "promptRequired" } } };
  const response = await connection.request("_session/steering", params).catch(() => undefined);
  return injected.safeParse(response).success;
}
