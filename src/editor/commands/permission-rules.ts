import * as vscode from "vscode";
import type { Editor } from "../context.ts";
import { withoutMarkup } from "../text.ts";

/** Lists what "Always allow" has stored for this workspace, and removes the rules that the user ticks. */
export async function managePermissionRules(editor: Editor): Promise<void> {
  const { permissions } = await editor.host();
  const rules = await permissions.rules();
  if (rules.length === 0) {
    void vscode.window.showInformationMessage("This workspace has no permission rules. “Always allow” adds them.");
    return;
  }
  const picked = await vscode.window.showQuickPick(
    rules.map((rule) => ({ label: withoutMarkup(rule), rule })),
    { title: "Always allowed in this workspace", placeHolder: "Tick the rules to remove", canPickMany: true },
  );
  if (!picked?.length) return;
  for (const { rule } of picked) await permissions.forget(rule);
  void vscode.window.showInformationMessage(`Removed ${picked.length} permission rule${picked.length > 1 ? "s" : ""}.`);
}
