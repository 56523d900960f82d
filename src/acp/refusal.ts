import { RequestError } from "@agentclientprotocol/sdk/unstable";
import type { SessionContext } from "./context.ts";
import type { Turn } from "./turn.ts";

/** An error whose message the agent passes on to its model. */
export function refusal(message: string): RequestError {
  return new RequestError(RequestError.internalError().code, message);
}

export function runningTurn({ turn }: SessionContext): Turn {
  if (!turn || turn.signal.aborted) throw refusal("The turn has been stopped.");
  return turn;
}
