import { bringOverWorkflows } from "../documents/journal.ts";
import type { MovedFolder } from "../store/chat-store.ts";
import type { Host } from "./contract.ts";

/** Moves here all that a moved folder left behind, and returns its chats' ids. They go last, so a failure can be retried. */
export async function bringOverFolder({ store, workspace, options }: Host, folder: MovedFolder): Promise<string[]> {
  await workspace.bringOver(folder.stateDir);
  await bringOverWorkflows(folder.stateDir, options.stateDir);
  return store.bringOver(folder);
}
