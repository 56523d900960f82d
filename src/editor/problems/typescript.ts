import * as vscode from "vscode";
import { unlessAborted } from "../../fusion/util/promises.ts";
import { catchesUp } from "./documents.ts";
import type { FileError } from "./new-errors.ts";

const REQUESTS = ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"];

interface Response {
  body?: { start: { line: number }; text: string; category: string }[];
}

export function isCheckedByTypeScript(uri: vscode.Uri): boolean {
  const [, kind] = /\.[cm]?([jt])sx?$/i.exec(uri.path) ?? [];
  if (!kind || !vscode.extensions.getExtension("vscode.typescript-language-features")) return false;
  const languageId = kind.toLowerCase() === "t" ? "typescript" : "javascript";
  // Projects for Deno or Flow switch it off, since its errors would be wrong.
  const settings = vscode.workspace.getConfiguration(undefined, { uri, languageId });
  return [`${languageId}.validate.enable`, "js/ts.validate.enabled"].every((key) => settings.get(key) !== false);
}

/** VS Code publishes TypeScript's errors only for files in tabs, so its server is asked directly. */
export class TypeScriptErrors {
  #overdue = 0;

  /** `undefined` without an answer. Only a `patient` caller waits while an earlier one is overdue, as a project loads. */
  async of(uri: vscode.Uri, signal: AbortSignal, patient = false): Promise<FileError[] | undefined> {
    if (signal.aborted || (this.#overdue > 0 && !patient)) return undefined;
    const asking = ask(uri, signal).catch(() => undefined);
    const errors = await unlessAborted(asking, signal);
    if (signal.aborted) {
      this.#overdue++;
      void asking.then(() => this.#overdue--);
    }
    return errors;
  }
}

async function ask(file: vscode.Uri, signal: AbortSignal): Promise<FileError[] | undefined> {
  const document = await vscode.workspace.openTextDocument(file);
  if (!(await catchesUp(document, signal))) return undefined;
  const errors: FileError[] = [];
  for (const request of REQUESTS) {
    const response = await vscode.commands.executeCommand<Response | undefined>("typescript.tsserverRequest", request, {
      file,
    });
    if (!response?.body) return undefined;
    for (const { start, text, category } of response.body) {
      if (category === "error")
        errors.push({ line: start.line, message: text, code: document.lineAt(start.line - 1).text });
    }
  }
  return errors;
}
