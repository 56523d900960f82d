import type { Editor } from "../context.ts";

export function activate(editor: Editor): void {
  editor.command("fusion.setUpProvider", async () => (await import("./set-up.ts")).setUpProvider(editor));
}
