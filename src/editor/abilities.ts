import * as vscode from "vscode";
import type { Diagnostic, EditorAbilities } from "../acp/editor-abilities.ts";
import type { ProxySettings } from "../builtin/protocol.ts";
import { openTerminal } from "./terminal.ts";

const SEVERITIES = ["error", "warning", "information", "hint"] as const;

function diagnostics(): Diagnostic[] {
  const position = ({ line, character }: vscode.Position): Diagnostic["range"]["start"] => ({ line, character });
  return vscode.languages
    .getDiagnostics()
    .filter(([uri]) => uri.scheme === "file")
    .flatMap(([uri, problems]) =>
      problems.map(({ message, severity, range, source }) => ({
        path: uri.fsPath,
        message,
        severity: SEVERITIES[severity],
        range: { start: position(range.start), end: position(range.end) },
        source,
      })),
    );
}

function activeFile(): ReturnType<NonNullable<EditorAbilities["activeFile"]>> {
  const active = vscode.window.activeTextEditor;
  return active && { path: active.document.fileName, selection: active.document.getText(active.selection) };
}

/** Only the user's own settings count: a repository must not choose where requests and their keys go. */
function proxy(): ProxySettings | undefined {
  const users = <Value>(key: string): Value | undefined =>
    vscode.workspace.getConfiguration("http").inspect<Value>(key)?.globalValue;
  const url = users<string>("proxy")?.trim();
  return url && users("proxySupport") !== "off" ? { url, except: users<string[]>("noProxy") ?? [] } : undefined;
}

export const abilities: EditorAbilities = {
  remoteName: vscode.env.remoteName,
  activeFile,
  diagnostics,
  proxy,
  runInTerminal: openTerminal,
  openUrl: async (url) => void (await vscode.env.openExternal(vscode.Uri.parse(url, true))),
  externalUrl: async (url) => (await vscode.env.asExternalUri(vscode.Uri.parse(url, true))).toString(true),
};
