import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type * as vscode from "vscode";
import { readJournalTail } from "../../store/journal-tail.ts";
import { ChatFolder, lastChatFile } from "../../store/layout.ts";
import type { HostMessage } from "../../webview/protocol.ts";
import { homeOf } from "../windows/home.ts";
import { placeOf } from "../windows/place.ts";

/** The window confirms a message only once the view's frame has loaded, which can stall. */
const MOST_WAIT_MS = 1000;

/**
 * Shows the end of this chat, or of the last one, straight from its file, until the core has loaded and read all of it.
 * Resolves once that has left, since loading the core would hold it, and the page with it, in this process.
 */
export async function sendGlimpse(
  webview: vscode.Webview,
  context: vscode.ExtensionContext,
  id?: string,
): Promise<void> {
  try {
    const stateDir = await homeOf(placeOf(context));
    const events = await readJournalTail(new ChatFolder(stateDir, id ?? readFileSync(lastChatFile(stateDir), "utf8")));
    const sent = webview.postMessage({ type: "glimpse", events } satisfies HostMessage);
    await Promise.race([sent, setTimeout(MOST_WAIT_MS)]);
  } catch {
    // There is no last chat, or opening it will name the trouble.
  }
}
