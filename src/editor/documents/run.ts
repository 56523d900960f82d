import { basename, extname } from "node:path";
import * as vscode from "vscode";
import type { RunResult } from "../../documents/interpreter.ts";
import { StaleWorkflowError } from "../../documents/journal.ts";
import { DocumentError, listProblems, type Place } from "../../documents/problems.ts";
import type { Run } from "../../documents/run.ts";
import { type Prepared, prepareRun } from "../../documents/start.ts";
import { plural } from "../../fusion/text/strings.ts";
import { ActionableError } from "../availability.ts";
import type { Editor } from "../context.ts";
import { once } from "../once.ts";
import { withoutMarkup } from "../text.ts";
import { rangeOf } from "./diagnostics.ts";
import { noteOrigin, sourceOf } from "./origins.ts";
import { showMarkdown } from "./result.ts";

type Mode = "run" | "workflow" | "afresh";

const MOST_OFFERED = 2000;

/** The latest run of each document, by its address. */
const runs = new Map<string, Run>();

async function pickDocument(): Promise<vscode.Uri | undefined> {
  const files = await vscode.workspace.findFiles("**/*.{md,markdown}", "**/node_modules/**", MOST_OFFERED);
  if (files.length === 0) throw new Error("Open a Markdown file with a <Prompt> in it, or have Fusion plan one.");
  const items = files.map((uri) => ({ label: withoutMarkup(vscode.workspace.asRelativePath(uri)), uri }));
  items.sort((a, b) => a.label.localeCompare(b.label));
  return (await vscode.window.showQuickPick(items, { title: "Which document?" }))?.uri;
}

async function documentAt(given: unknown): Promise<vscode.TextDocument | undefined> {
  const active = vscode.window.activeTextEditor?.document;
  if (!(given instanceof vscode.Uri) && active?.languageId === "markdown") return active;
  const uri = given instanceof vscode.Uri ? given : await pickDocument();
  return uri && vscode.workspace.openTextDocument(uri);
}

function goTo(uri: vscode.Uri, place: Place): vscode.Command {
  return { title: "Show", command: "vscode.open", arguments: [uri, { selection: rangeOf(place) }] };
}

function startAfresh(uri: vscode.Uri): vscode.Command {
  return { title: "Start Afresh", command: "fusion.runWorkflowAfresh", arguments: [uri] };
}

/** The view comes first, or the run's first question would be raised as one that is out of sight. */
export async function watch<Result>(editor: Editor, { run, start }: Prepared<Result>): Promise<Result> {
  editor.show(run);
  await editor.view.focus().catch((error) => editor.report(error));
  return start();
}

function summaryOf({ status, failures, replayed }: RunResult): string {
  const failed = `The run has ended, and ${plural(failures.length, "step")} failed.`;
  const ending = { completed: "The run is complete.", failed, stopped: "The run was stopped." }[status];
  return replayed > 0 ? `${ending} ${plural(replayed, "step")} came from the journal.` : ending;
}

/** A failure may quote an agent, so it is shown and not logged. */
async function offer(message: string, action: vscode.Command, show = vscode.window.showErrorMessage): Promise<void> {
  if (await show(withoutMarkup(message), action.title))
    await vscode.commands.executeCommand(action.command, ...(action.arguments ?? []));
}

/** A document runs once at a time: asked again meanwhile, it shows that run. */
export async function runDocument(editor: Editor, mode: Mode, given: unknown): Promise<void> {
  await editor.host();
  const chosen = await documentAt(given);
  if (!chosen) return;
  const document = await sourceOf(editor, chosen);
  const address = document.uri.toString();
  const earlier = runs.get(address);
  if (!earlier?.running) return once(`run ${address}`, () => runToEnd(editor, mode, document));
  editor.show(earlier);
  await editor.view.focus();
}

async function runToEnd(editor: Editor, mode: Mode, document: vscode.TextDocument): Promise<void> {
  const host = await editor.host();
  const { uri } = document;
  if (mode !== "run" && uri.scheme !== "file")
    throw new Error("A workflow's journal belongs to a file. Save this document first.");

  const name = basename(uri.path);
  const workflow = mode === "run" ? undefined : { file: uri.fsPath, afresh: mode === "afresh" };
  const prepared = await prepareRun(host, { name, text: document.getText() }, workflow).catch((error: unknown) => {
    if (error instanceof StaleWorkflowError) throw new ActionableError(error.message, startAfresh(uri));
    const [first] = error instanceof DocumentError ? error.problems : [];
    throw first ? new ActionableError(`Nothing was run. ${listProblems(name, [first])}`, goTo(uri, first)) : error;
  });
  const { run } = prepared;
  runs.set(uri.toString(), run);
  const result = await watch(editor, prepared);

  run.notify(result.status === "failed" ? "warning" : "info", summaryOf(result));
  if (result.text) {
    const title = `${basename(name, extname(name))} (result)`;
    await noteOrigin(editor, await showMarkdown(editor, title, result.text, run.feed.state.ephemeral), document);
  }
  const [failure] = result.failures;
  if (failure) void offer(listProblems(name, [failure]), result.stale ? startAfresh(uri) : goTo(uri, failure));
  else if (result.replayed > 0 && run.feed.state.turns.length === 0 && result.status === "completed") {
    void offer(
      "This workflow had finished, so its saved answers are shown.",
      startAfresh(uri),
      vscode.window.showInformationMessage,
    );
  }
}
