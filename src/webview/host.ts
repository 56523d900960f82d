import { signal } from "@preact/signals";
import { messageOf } from "../fusion/util/errors.ts";
import type { CommandIntent, Envelope, Intent } from "./intents.ts";
import type { HostMessage, ReplyTo } from "./protocol.ts";

declare function acquireVsCodeApi(): { postMessage(message: Envelope): void };

const vscode = acquireVsCodeApi();
const awaited = new Map<number, PromiseWithResolvers<unknown>>();
let lastRequestId = 0;

/** Why the user's last action failed. */
export const failure = signal<string>();

export function showFailure(error: unknown): void {
  failure.value = messageOf(error);
}

export function post(intent: Intent, requestId?: number): void {
  vscode.postMessage({ intent, requestId });
}

export function request<I extends Intent>(intent: I): Promise<ReplyTo<I>> {
  const reply = Promise.withResolvers<unknown>();
  awaited.set(++lastRequestId, reply);
  post(intent, lastRequestId);
  return reply.promise as Promise<ReplyTo<I>>;
}

export function runCommand(name: CommandIntent["name"], target?: CommandIntent["target"]): void {
  post({ type: "command", name, target });
}

export function takeReply({ requestId, result, error }: HostMessage & { type: "reply" }): void {
  const reply = awaited.get(requestId);
  awaited.delete(requestId);
  if (error === undefined) reply?.resolve(result);
  else reply?.reject(new Error(error));
}
