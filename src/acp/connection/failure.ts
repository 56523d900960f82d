import { RequestError } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { Remedy } from "../../fusion/model/agent-state.ts";
import { PromptRefused } from "../../fusion/ports/agent-failure.ts";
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

const saysRefused = z.object({ refused: z.boolean() });
const REFUSAL =
  /\b(400|413|415|422)\b|too (long|large)|(context|token) (length|limit|window)|\bimages?\b|invalid[ _](params|request)/i;
const ACCOUNT = /\b(401|402|403|429)\b|api.?key|credit|billing|quota/i;

export function soundsLikeRefusal(words: string): boolean {
  return REFUSAL.test(words) && !ACCOUNT.test(words);
}

/** Whether the prompt itself is the cause. The built-in agent says so; of any other, only its words can tell. */
export function refusesPrompt(error: unknown): boolean {
  if (!(error instanceof RequestError)) return error instanceof PromptRefused;
  return saysRefused.safeParse(error.data).data?.refused ?? soundsLikeRefusal(causeOf(error));
}
