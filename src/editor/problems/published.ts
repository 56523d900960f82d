import { extname } from "node:path";
import * as vscode from "vscode";
import { nextEvent, openedDocument } from "./documents.ts";
import type { FileError } from "./new-errors.ts";

/** A server may clear a file's errors first, and publish the new ones a moment later. */
const QUIET_MS = 150;

export function shownErrors(uri: vscode.Uri, diagnostics = vscode.languages.getDiagnostics(uri)): FileError[] {
  const errors = diagnostics.filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error);
  const document = errors.length > 0 ? openedDocument(uri) : undefined;
  return errors.map(({ message, range: { start } }) => ({
    line: start.line + 1,
    message,
    code: document?.lineAt(document.validatePosition(start)).text,
  }));
}

/** Many servers follow only open files, so those count as a kind of their own. */
function kindOf(uri: vscode.Uri): string {
  return `${extname(uri.path)} ${openedDocument(uri) ? "open" : "closed"}`;
}

/** What language servers publish by themselves. Nothing says that one listens or has finished, so both are inferred. */
export class PublishedErrors implements vscode.Disposable {
  /** The kinds of file that a server has spoken of, and has not left without an answer since. */
  readonly #heard = new Set<string>();
  readonly #times = new Map<string, number>();
  readonly #listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => this.#hear(uris));

  constructor() {
    this.#hear(vscode.languages.getDiagnostics().map(([uri]) => uri));
  }

  listensTo(uri: vscode.Uri): boolean {
    return this.#heard.has(kindOf(uri));
  }

  /** The file's errors, once a server has spoken of it after `since`. `undefined` if none does before `signal` aborts. */
  async after(uri: vscode.Uri, since: number, signal: AbortSignal): Promise<FileError[] | undefined> {
    const next = (until: AbortSignal): Promise<boolean> =>
      nextEvent(
        vscode.languages.onDidChangeDiagnostics,
        ({ uris }) => uris.some(({ fsPath }) => fsPath === uri.fsPath),
        until,
      );
    if ((this.#times.get(uri.fsPath) ?? 0) <= since && !(await next(signal))) {
      this.#heard.delete(kindOf(uri));
      return undefined;
    }
    while (await next(AbortSignal.any([signal, AbortSignal.timeout(QUIET_MS)])));
    return shownErrors(uri);
  }

  dispose(): void {
    this.#listener.dispose();
  }

  #hear(uris: readonly vscode.Uri[]): void {
    for (const uri of uris.filter(({ scheme }) => scheme === "file")) {
      this.#heard.add(kindOf(uri));
      this.#times.set(uri.fsPath, Date.now());
    }
  }
}
