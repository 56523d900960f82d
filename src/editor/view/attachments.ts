import * as vscode from "vscode";
import type { Attachment } from "../../fusion/model/events.ts";
import { heldBack, INLINED_BYTES, listing, onlyNamed } from "../../fusion/pair/attachments.ts";
import type { Site } from "../../host/site.ts";
import { checkImageFile } from "../../system/files/image.ts";
import type { DraftItem } from "../../webview/intents.ts";
import { LIMITS, refuseIfLarger } from "../../webview/protocol.ts";
import { terminalRuns } from "../terminal-history.ts";
import { foldersOf, labelOf, pathFor, type Where } from "./folders.ts";

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;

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

/** A file as the editor has it, an image, or a folder's listing. */
async function attachPath(where: Where, path: string): Promise<Attachment> {
  const uri = vscode.Uri.file(pathFor(where, path));
  const label = labelOf(where, uri.fsPath);
  const { type, size } = await Promise.resolve(vscode.workspace.fs.stat(uri)).catch(() => {
    throw new Error(`${label} cannot be attached: it no longer exists, or cannot be read.`);
  });
  if (type & vscode.FileType.Directory) {
    const children = await vscode.workspace.fs.readDirectory(uri);
    const names = children.map(([name, kind]) => (kind & vscode.FileType.Directory ? `${name}/` : name));
    return listing(`${label}/`, names, "The folder is empty.");
  }
  const { SecretFiles } = await import("../../system/files/secret-files.ts");
  const roots = [...(vscode.workspace.workspaceFolders ?? []), ...foldersOf(where)].map((folder) => folder.uri.fsPath);
  if (new SecretFiles(roots).holds(uri.fsPath)) return heldBack(label);
  if (IMAGE_NAME.test(uri.path)) {
    checkImageFile(label, size);
    const { fitImage } = await import("../../system/files/fit-image.ts");
    const { mimeType, bytes } = await fitImage(label, Buffer.from(await vscode.workspace.fs.readFile(uri)));
    return { type: "image", label, mimeType, base64: bytes.toString("base64") };
  }
  const named = onlyNamed(label, uri.fsPath, size);
  if (size > INLINED_BYTES) return named;
  const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
  return document ? { type: "text", label, text: document.getText() } : named;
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
      return attachPath(site.options, item.path);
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
