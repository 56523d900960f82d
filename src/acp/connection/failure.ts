import { RequestError } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { Remedy } from "../../fusion/model/agent-state.ts";
import { messageOf } from "../../fusion/util/errors.ts";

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

const remedySchema = z.object({ remedy: z.enum(["set-up-provider", "choose-agent", "choose-model", "show-log"]) });

/** The built-in agent puts a remedy in its error's data. */
export function remedyOf(error: unknown): Remedy | undefined {
  return remedySchema.safeParse(error instanceof RequestError ? error.data : error).data?.remedy;
}
