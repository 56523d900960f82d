import { signal } from "@preact/signals";
import { messageOf } from "../fusion/util/errors.ts";
import type { CommandIntent, Envelope, Intent } from "./intents.ts";
import type { HostMessage, ReplyTo } from "./protocol.ts";

declare function acquireVsCodeApi(): { postMessage(message: Envelope): void; setState(state: unknown): void };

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

/** The editor keeps this for a tab, and hands it to the host after a reload. */
export function keepForReload(chat: string, isNew: boolean): void {
  vscode.setState({ chat, isNew });
}

export function request<I extends Intent>(intent: I): Promise<ReplyTo<I>> {
  const reply = Promise.withResolvers<unknown>();
  awaited.set(++lastRequestId, reply);
  post(intent, lastRequestId);
  return reply.promise as Promise<ReplyTo<I>>;
}

const underWay = new Set<string>();

/** Does nothing while the same intent is still under way. Resolves to whether this call has carried it out. */
export async function requestOnce(intent: Intent): Promise<boolean> {
  const key = JSON.stringify(intent);
  if (underWay.has(key)) return false;
  underWay.add(key);
  try {
    await request(intent);
    return true;
  } catch (error) {
    showFailure(error);
    return false;
  } finally {
    underWay.delete(key);
  }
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

export const isInTab = document.body.dataset.place === "tab";
