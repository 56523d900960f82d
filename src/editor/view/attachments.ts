import * as vscode from "vscode";
import type { Attachment } from "../../fusion/model/events.ts";
import { listing } from "../../fusion/pair/attachments.ts";
import type { Site } from "../../host/site.ts";
import type { DraftItem } from "../../webview/intents.ts";
import { LIMITS, refuseIfLarger } from "../../webview/protocol.ts";
import { terminalRuns } from "../terminal-history.ts";
import { foldersOf, labelOf, pathFor, type Where } from "./folders.ts";

function nameOf(uri: vscode.Uri): string {
  return vscode.workspace.asRelativePath(uri);
}

/** A mention, which is read when the message is sent. */
export function mentionOf(uri: vscode.Uri, type: "file" | "folder"): DraftItem {
  return { type, label: type === "folder" ? `${nameOf(uri)}/` : nameOf(uri), path: uri.fsPath };
}

/** Mentions of the files that the user picks, in the chat's folder or elsewhere. */
export async function pickFiles({ options }: Site): Promise<DraftItem[]> {
  const picked = await vscode.window.showOpenDialog({
    title: "Attach Files",
    openLabel: "Attach",
    canSelectMany: true,
    defaultUri: vscode.Uri.file(options.roots[0]),
  });
  return (picked ?? []).map((uri) => mentionOf(uri, "file"));
}

/** A file's text is as the editor has it. */
async function attachMention(where: Where, path: string): Promise<Attachment> {
  const uri = vscode.Uri.file(pathFor(where, path));
  const { attachPath } = await import("../../workspace/attach-path.ts");
  const roots = [...(vscode.workspace.workspaceFolders ?? []), ...foldersOf(where)].map((folder) => folder.uri.fsPath);
  return attachPath(labelOf(where, uri.fsPath), uri.fsPath, roots, () =>
    vscode.workspace.openTextDocument(uri).then(
      (document) => document.getText(),
      () => undefined,
    ),
  );
}

export function selectionLabel(document: vscode.TextDocument, { start, end }: vscode.Range): string {
  const last = end.character === 0 && end.line > start.line ? end.line : end.line + 1;
  return `${nameOf(document.uri)}:${start.line + 1}${last > start.line + 1 ? `-${last}` : ""}`;
}

export function attachSelection(document: vscode.TextDocument, range: vscode.Range): Attachment {
  const label = selectionLabel(document, range);
  refuseIfLarger(label, document.offsetAt(range.end) - document.offsetAt(range.start), LIMITS.textBytes);
  return { type: "text", label, text: document.getText(range) };
}

/** The worst come first. */
export function attachProblems(label: string, problems: [vscode.Uri, readonly vscode.Diagnostic[]][]): Attachment {
  const lines = problems
    .flatMap(([uri, diagnostics]) => diagnostics.map((diagnostic) => ({ uri, diagnostic })))
    .sort((a, b) => a.diagnostic.severity - b.diagnostic.severity)
    .map(({ uri, diagnostic: { range, severity, message, source } }) => {
      const place = `${nameOf(uri)}:${range.start.line + 1}:${range.start.character + 1}`;
      return `${place} ${vscode.DiagnosticSeverity[severity].toLowerCase()}: ${message}${source ? ` (${source})` : ""}`;
    });
  return listing(label, lines, "The editor reports no problems.");
}

async function attachTerminal(label: string, { workspace: { secrets } }: Site): Promise<Attachment> {
  // A command may have made the very file whose values it printed.
  const [{ describeTerminals }] = await Promise.all([import("./terminal-text.ts"), secrets.refresh()]);
  const active = vscode.window.activeTerminal;
  const unheard = active && !active.shellIntegration ? active.name : undefined;
  return { type: "text", label, text: describeTerminals(terminalRuns(), unheard, secrets) };
}

/** `site` is where the chat works. */
export async function attachItem(item: DraftItem, site: Site): Promise<Attachment> {
  switch (item.type) {
    case "file":
    case "folder":
      return attachMention(site.options, item.path);
    case "problems":
      return attachProblems(item.label, vscode.languages.getDiagnostics());
    case "terminal":
      return attachTerminal(item.label, site);
    case "git":
      return (await import("../../host/git-mention.ts")).attachGitChanges(site);
    default:
      return item;
  }
}
