import * as vscode from "vscode";
import { check } from "../../documents/check.ts";
import { parse } from "../../documents/parse.ts";
import type { Place, Problem } from "../../documents/problems.ts";
import type { Editor } from "../context.ts";

const TYPING_PAUSE_MS = 250;
const MOST_SHOWN = 200;

export function rangeOf({ line, column, length }: Place): vscode.Range {
  return new vscode.Range(line, column, line, column + length);
}

function diagnosticOf(problem: Problem): vscode.Diagnostic {
  const { Error: error, Warning: warning } = vscode.DiagnosticSeverity;
  const diagnostic = new vscode.Diagnostic(
    rangeOf(problem),
    problem.message,
    problem.severity === "error" ? error : warning,
  );
  diagnostic.source = "Fusion";
  return diagnostic;
}

/** Marks what is wrong in the open agent documents, and tells the title bar which files those are. */
export class Diagnostics {
  readonly #editor: Editor;
  readonly #collection = vscode.languages.createDiagnosticCollection("fusion");
  readonly #timers = new Map<vscode.TextDocument, NodeJS.Timeout>();
  readonly #scripted = new Set<vscode.TextDocument>();

  constructor(editor: Editor) {
    this.#editor = editor;
    const checkAll = (): void => {
      for (const document of this.#scripted) this.check(document);
    };
    editor.context.subscriptions.push(
      this.#collection,
      vscode.workspace.onDidCloseTextDocument((document) => this.forget(document)),
      vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("fusion") && checkAll()),
      vscode.workspace.onDidGrantWorkspaceTrust(checkAll),
    );
  }

  check(document: vscode.TextDocument): void {
    const earlier = this.#timers.get(document);
    clearTimeout(earlier);
    this.#timers.set(
      document,
      setTimeout(() => void this.#update(document), earlier ? TYPING_PAUSE_MS : 0),
    );
  }

  forget(document: vscode.TextDocument): void {
    clearTimeout(this.#timers.get(document));
    this.#timers.delete(document);
    if (!this.#scripted.delete(document)) return;
    this.#collection.delete(document.uri);
    this.#publish();
  }

  async #update(document: vscode.TextDocument): Promise<void> {
    const { version } = document;
    const parsed = parse(document.getText());
    // Without a trusted folder there is no host, and only the tags are checked.
    const host = parsed.scripted ? await this.#editor.host().catch(() => undefined) : undefined;
    if (document.isClosed || document.version !== version) return;
    if (parsed.scripted !== this.#scripted.has(document)) {
      this.#scripted[parsed.scripted ? "add" : "delete"](document);
      this.#publish();
    }
    const problems = host ? check(host, parsed) : parsed.problems;
    this.#collection.set(document.uri, parsed.scripted ? problems.slice(0, MOST_SHOWN).map(diagnosticOf) : undefined);
  }

  #publish(): void {
    const uris = [...this.#scripted].map(({ uri }) => uri);
    void vscode.commands.executeCommand("setContext", "fusion.documents", uris);
  }
}
