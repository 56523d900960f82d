import type { WindowEditor } from "../editor.ts";

export function activate(editor: WindowEditor): void {
  for (const action of ["applyWorktree", "undoApply"] as const) {
    editor.command(`fusion.${action}`, async (target?: unknown) =>
      (await import("./apply.ts"))[action](editor, target),
    );
  }
  for (const action of [
    "newWorktreeChat",
    "makeBranch",
    "openWorktree",
    "openWorktreeTerminal",
    "discardWorktree",
  ] as const) {
    editor.command(`fusion.${action}`, async (target?: unknown) =>
      (await import("./commands.ts"))[action](editor, target),
    );
  }
}
