import { RequestError } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { Remedy } from "../../fusion/model/agent-state.ts";
import { messageOf } from "../../fusion/util/errors.ts";

/** A failure that is already in the user's words. */
export class AgentFailure extends Error {
  readonly remedy: Remedy | undefined;

  constructor(message: string, remedy?: Remedy) {
    super(message);
    this.remedy = remedy;
  }
}

export function needsSignIn(error: unknown): boolean {
  return error instanceof RequestError && error.code === RequestError.authRequired().code;
}

const detailSchema = z.union([
  z.string(),
  z.object({ details: z.string() }).transform(({ details }) => details),
  z.object({ message: z.string() }).transform(({ message }) => message),
]);

/** Agents often answer "Internal error" and put the cause in the error's data. */
export function causeOf(error: unknown): string {
  const message = messageOf(error);
  const detail = error instanceof RequestError ? detailSchema.safeParse(error.data).data : undefined;
  return !detail || message.includes(detail) ? message : `${message}: ${detail}`;
}

const verdictSchema = z
  .object({
    accepted: z.boolean().optional(),
    remedy: z.enum(["set-up-provider", "choose-agent", "show-log"]).optional(),
  })
  .catch({});

/** What a failure says beyond its message. The built-in agent puts this in an error's data. */
export function verdictOf(error: unknown): { accepted?: boolean; remedy?: Remedy } {
  return verdictSchema.parse(error instanceof RequestError ? error.data : error);
}
