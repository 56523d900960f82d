import * as vscode from "vscode";
import { obstacle } from "../availability.ts";

export function needsFixing({ severity }: vscode.Diagnostic): boolean {
  return severity <= vscode.DiagnosticSeverity.Warning;
}

export function offerQuickFix(): vscode.Disposable {
  const provider: vscode.CodeActionProvider = {
    provideCodeActions({ uri }, _range, { diagnostics }) {
      const problems = diagnostics.filter(needsFixing);
      if (problems.length === 0 || obstacle()) return [];
      const action = new vscode.CodeAction("Fix with Fusion", vscode.CodeActionKind.QuickFix);
      action.diagnostics = problems;
      action.command = { title: action.title, command: "fusion.fix", arguments: [uri, problems] };
      return [action];
    },
  };
  const providedCodeActionKinds = [vscode.CodeActionKind.QuickFix];
  return vscode.languages.registerCodeActionsProvider({ scheme: "file" }, provider, { providedCodeActionKinds });
}
