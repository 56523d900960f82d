import * as vscode from "vscode";
import { preparePlan } from "../../documents/start.ts";
import type { Editor } from "../context.ts";
import { showMarkdown } from "./result.ts";
import { runDocument, watch } from "./run.ts";

function askForRequest(): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: "Plan a Document",
    prompt: "An agent drafts it without changing any file. Nothing runs until you say so.",
    placeHolder: "What should the document do?",
    ignoreFocusOut: true,
  });
}

export async function plan(editor: Editor, given: unknown): Promise<void> {
  // A refusal comes before the user has typed a request.
  const { run, start } = preparePlan(await editor.host());
  const request = typeof given === "string" ? given : await askForRequest();
  if (!request?.trim()) return;
  const draft = await watch(editor, { run, start: () => start(request) });
  if (!draft) return;
  const document = await showMarkdown(editor, "Plan", draft, false);
  const message = "The plan is checked and has not run. Read it, change what you like, and then run or save it.";
  void vscode.window.showInformationMessage(message, "Run Document").then(async (approved) => {
    if (!approved) return;
    // The name of a closed untitled file passes to the next one, which the user has not approved.
    if (document.isClosed) editor.report(new Error("The plan was saved or closed. Run it from its own editor."));
    else await runDocument(editor, "run", document.uri).catch((error) => editor.report(error));
  });
}
