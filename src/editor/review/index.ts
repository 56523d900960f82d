import { messageOf } from "../../fusion/util/errors.ts";
import type { WindowEditor } from "../editor.ts";
import { OPEN_REVIEW, pendingKey } from "./open-review.ts";
import { serveSnapshots } from "./snapshots.ts";

export function activate(editor: WindowEditor): void {
  editor.context.subscriptions.push(serveSnapshots(editor));
  if (editor.context.workspaceState.get(OPEN_REVIEW))
    import("./commands.ts").then(({ resume }) => resume(editor)).catch((error) => editor.report(error));
  // The hunks are drawn once the core has loaded.
  if (editor.context.globalState.get(pendingKey())) editor.host().catch((error) => editor.log.info(messageOf(error)));
  for (const action of ["nextHunk", "previousHunk", "keepHunk", "revertHunk", "undoDecision"] as const) {
    editor.command(`fusion.${action}`, async (aim?: unknown) =>
      (await import("./hunks/commands.ts"))[action](editor, aim),
    );
  }
  for (const action of ["review", "keepFile", "revertFile", "keepAll", "revertAll"] as const) {
    editor.command(`fusion.${action}`, async (target?: unknown) =>
      (await import("./commands.ts"))[action](editor, target),
    );
  }
  for (const action of ["restore", "undoRestore"] as const) {
    editor.command(`fusion.${action}`, async (target?: unknown) =>
      (await import("./restore.ts"))[action](editor, target),
    );
  }
}
