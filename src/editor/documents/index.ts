import * as vscode from "vscode";
import type { WindowEditor } from "../editor.ts";
import type { Diagnostics } from "./diagnostics.ts";

/** A tag, or what may be a misspelt one. Ordinary Markdown fails this test, and then nothing more is loaded for it. */
const MAY_HOLD_TAGS = /<\/?[APS][A-Za-z]{2,9}[\s/>.]/;
/** Checking a longer text at every pause in typing would hold up the editor. It is checked when it is run. */
const LONGEST_CHECKED = 200_000;

function isCandidate(document: vscode.TextDocument): boolean {
  if (document.languageId !== "markdown" || (document.uri.scheme !== "file" && !document.isUntitled)) return false;
  const text = document.getText();
  return text.length <= LONGEST_CHECKED && MAY_HOLD_TAGS.test(text);
}

export function activate(editor: WindowEditor): void {
  for (const [id, mode] of [
    ["fusion.runDocument", "run"],
    ["fusion.runWorkflow", "workflow"],
    ["fusion.runWorkflowAfresh", "afresh"],
  ] as const) {
    editor.command(id, async (uri?: unknown) => (await import("./run.ts")).runDocument(editor, mode, uri));
  }
  editor.command("fusion.plan", async (request?: unknown) => (await import("./plan.ts")).plan(editor, request));

  let diagnostics: Promise<Diagnostics> | undefined;
  const look = (document: vscode.TextDocument): void => {
    const candidate = isCandidate(document);
    if (candidate) diagnostics ??= import("./diagnostics.ts").then(({ Diagnostics }) => new Diagnostics(editor));
    diagnostics?.then((loaded) => (candidate ? loaded.check(document) : loaded.forget(document))).catch(() => {});
  };
  editor.context.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(look),
    vscode.workspace.onDidChangeTextDocument(({ document }) => look(document)),
  );
  for (const document of vscode.workspace.textDocuments) look(document);
}
