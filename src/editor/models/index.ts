import type { Editor } from "../context.ts";

export function activate(editor: Editor): void {
  editor.command("fusion.setUpProvider", async (offered?: { id?: unknown }) =>
    (await import("./set-up.ts")).setUpProvider(editor, offered?.id),
  );
  editor.command("fusion.doctor", async () => (await import("./doctor.ts")).showSetUpCheck(editor));
}
