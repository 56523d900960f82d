import { readFileSync, statSync } from "node:fs";
import { performance } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type * as vscode from "vscode";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { readJournalTail } from "../../store/journal-tail.ts";
import { ChatFolder, JOURNAL_HEADER, lastChatFile } from "../../store/layout.ts";
import type { HostMessage } from "../../webview/protocol.ts";
import { homeOf } from "../windows/home.ts";
import { placeOf } from "../windows/place.ts";

/** The core reads and sends a shorter journal in a few milliseconds. */
const LONG_BYTES = 256 * 1024;
const MOST_WAIT_MS = 1000;
/** Longer than any pause within the compressing and sending of the page. */
const LULL_MS = 25;

/** Whether the page has been sent all of this conversation's events. */
export type PageHolds = (conversation: Conversation) => boolean;

/**
 * Shows this chat, or the last one, straight from its file while the core loads: its end, and then all of a long one.
 * Resolves once that has left, since loading the core would hold it, and the page with it, in this process.
 */
export async function sendGlimpse(
  webview: vscode.Webview,
  context: vscode.ExtensionContext,
  id?: string,
): Promise<PageHolds | undefined> {
  // The window confirms a message only once the view's frame has loaded, which is long after it has left.
  const send = (message: HostMessage): Promise<unknown> => Promise.race([webview.postMessage(message), lull()]);
  try {
    const stateDir = await homeOf(placeOf(context));
    const folder = new ChatFolder(stateDir, id ?? readFileSync(lastChatFile(stateDir), "utf8"));
    const sizeNow = (): number => statSync(folder.journal, { throwIfNoEntry: false })?.size ?? 0;
    const events = await readJournalTail(folder);
    const sent = send({ type: "glimpse", events });
    if (events.length === 0 || sizeNow() < LONG_BYTES) return void (await sent);
    const journal = readFileSync(folder.journal);
    const size = journal.length;
    // Packed in one go, it takes few turns of an event loop that other extensions are keeping busy as they start.
    const packed = await promisify(gzip)(journal.subarray(JOURNAL_HEADER.length), { level: 1, chunkSize: size });
    await send({ type: "journal", packed: new Uint8Array(packed) });
    // A journal only grows.
    return ({ id, feed }) => id === folder.id && !feed.hasGrown && sizeNow() === size;
  } catch {
    // There is no last chat, or opening it will name the trouble.
    return undefined;
  }
}

/** Resolves once this process has had next to nothing to do for a moment. */
async function lull(): Promise<void> {
  for (const deadline = performance.now() + MOST_WAIT_MS; performance.now() < deadline; ) {
    const before = performance.eventLoopUtilization();
    await setTimeout(LULL_MS);
    if (performance.eventLoopUtilization(before).utilization < 0.1) return;
  }
}
