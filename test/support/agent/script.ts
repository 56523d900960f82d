import type {
  AuthMethod,
  AvailableCommand,
  SessionConfigOption,
  SessionModeState,
} from "@agentclientprotocol/sdk/unstable";
import type { Json } from "./messages.ts";
import type { Turn, TurnOptions } from "./turn.ts";
import type { Wire } from "./wire.ts";

/** A string is said. So is a string that a function returns; an object that it returns is merged into the response. */
export type TurnScript = string | ((turn: Turn) => unknown);

/**
 * What a scripted agent does. Its functions are copied as source text into the agent's own process, so they see none
 * of the test's variables or imports: pass values in `data`, and load modules with `require`.
 */
export interface Script extends TurnOptions {
  /** One entry for each prompt, counted over all of this agent's processes and sessions; the last one repeats. */
  turns?: TurnScript | TurnScript[];
  /** Runs when the process starts, before it reads its input. */
  start?: (wire: Wire) => unknown;
  /** Handles any method, known or not. `usual()` runs the standard handler; throw `{ code, message }` for an error. */
  on?: Record<string, (params: Json, context: { wire: Wire; data: Json; usual(): Promise<Json> }) => unknown>;

  /** Offers `session/load`. Default: true. */
  load?: boolean;
  resume?: boolean;
  fork?: boolean;
  /** Offers `_session/steering`. */
  steering?: boolean;
  /** What a prompt does while another one runs. Default: "cancels". */
  secondPrompt?: "cancels" | "queues" | "joins";
  /** Fails at this step with "authentication required" until `authenticate` is called, or the gate "signed-in" opens. */
  auth?: { at: "session" | "prompt"; methods?: AuthMethod[] };
  modes?: SessionModeState;
  configOptions?: SessionConfigOption[];
  commands?: AvailableCommand[];

  /** Reads its input and never answers. */
  silent?: boolean;
  /** Writes its output one byte at a time. */
  bytewise?: boolean;
  /** Outlives a closed stdin, SIGTERM, SIGINT and SIGHUP. */
  stubborn?: boolean;
  /** Runs before each turn's script. */
  beforeTurn?: (turn: Turn) => unknown;
}

/** One line of an agent's record. */
export type Recorded = { pid: number } & (
  | { type: "start"; args: string[]; cwd: string; env: Record<string, string> }
  | { type: "received"; method: string; params: Json }
  /** The client's answer to one of the agent's own requests. */
  | { type: "answer"; method: string; result?: Json; error?: Json }
  | { type: "session"; sessionId: string }
  | { type: "tool-reply"; name: string; text: string; isError: boolean }
  | { type: "child"; child: number }
  | { type: "vendor-id"; id: string }
  | { type: "note"; value: Json }
);
