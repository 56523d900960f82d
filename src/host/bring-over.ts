import { bringOverWorkflows } from "../documents/journal.ts";
import type { ChatSource } from "../store/chat-store.ts";
import type { Host } from "./contract.ts";

/**
 * Moves chats here from another state folder, with their snapshots and the workflow journals, and returns their ids.
 * The chats go last, so it can be called again after any failure.
 */
export function bringOverFolder({ store, workspace, options }: Host, source: ChatSource): Promise<string[]> {
  return store.bringOver(source, async (someStay) => {
    await workspace.bringOver(source.stateDir, someStay);
    await bringOverWorkflows(source.stateDir, options.stateDir);
  });
}
