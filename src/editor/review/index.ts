import type { WindowEditor } from "../editor.ts";
import { OPEN_REVIEW } from "./open-review.ts";
import { serveSnapshots } from "./snapshots.ts";

export function activate(editor: WindowEditor): void {
  editor.context.subscriptions.push(serveSnapshots(editor));
  if (editor.context.workspaceState.get(OPEN_REVIEW))
    import("./commands.ts").then(({ resume }) => resume(editor)).catch((error) => editor.report(error));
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
