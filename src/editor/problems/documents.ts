import * as vscode from "vscode";
import { readBytes } from "../../system/files/disk.ts";
import { decodeText } from "../../system/files/text-file.ts";

/** Resolves to true at the first event that passes the test, or to false once `signal` aborts. */
export function nextEvent<Event>(
  source: vscode.Event<Event>,
  test: (event: Event) => boolean,
  signal: AbortSignal,
): Promise<boolean> {
  if (signal.aborted) return Promise.resolve(false);
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const listener = source((event) => test(event) && resolve(true));
  const giveUp = (): void => resolve(false);
  signal.addEventListener("abort", giveUp);
  return promise.finally(() => {
    listener.dispose();
    signal.removeEventListener("abort", giveUp);
  });
}

export function openedDocument({ fsPath }: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === "file" && uri.fsPath === fsPath);
}

/** The editor hears of a write to disk a little later. Until then, servers speak of the old text. */
export async function catchesUp(document: vscode.TextDocument, signal: AbortSignal): Promise<boolean> {
  const file = decodeText(readBytes(document.uri.fsPath) ?? Buffer.alloc(0));
  // The editor evens out line endings, and may know an encoding that Fusion does not.
  const plain = (text: string): string => text.replace(file.encoding === "legacy" ? /\r|\P{ASCII}/gu : /\r/g, "");
  const isCurrent = (): boolean => document.isDirty || plain(document.getText()) === plain(file.text);
  const changed = (event: vscode.TextDocumentChangeEvent): boolean => event.document === document && isCurrent();
  return isCurrent() || nextEvent(vscode.workspace.onDidChangeTextDocument, changed, signal);
}
