import type { WindowEditor } from "../editor.ts";

export function activate(editor: WindowEditor): void {
  editor.command("fusion.history", async () => (await import("./picker.ts")).showHistory(editor));
  for (const action of ["renameChat", "exportChat", "deleteChat"] as const) {
    editor.command(`fusion.${action}`, async (id?: unknown) => {
      const actions = await import("./actions.ts");
      const target = typeof id === "string" ? id : (await editor.conversation()).id;
      await (await import("../once.ts")).once(`${action} ${target}`, () => actions[action](editor, target));
    });
  }
  editor.command("fusion.fork", async (target?: unknown) => (await import("./fork.ts")).fork(editor, target));
  editor.command("fusion.editMessage", async (target?: unknown) =>
    (await import("./fork.ts")).editMessage(editor, target),
  );
}
