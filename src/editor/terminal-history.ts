import * as vscode from "vscode";
import { Tail } from "../system/process/tail.ts";
import type { TerminalRun } from "./view/terminal-text.ts";

const MOST_COMMANDS = 10;
/** Of each command. A progress bar's frames take up much of it. */
const KEPT_BYTES = 256_000;

/** In the order of their last sign of life, so that a server that is still printing counts as recent. */
const runs = new Map<vscode.TerminalShellExecution, TerminalRun>();
const running = new Map<vscode.TerminalShellExecution, { run: TerminalRun; terminal: vscode.Terminal }>();

/**
 * The editor connects a reader in a microtask, and drops the output that it gets before then. A quick command's output
 * comes in one batch with its start, so all of it would be lost, and the API has no other way to it. This has the
 * reader connected at once. Only the editor's synchronous `read` runs during the swap, so no other extension sees it.
 */
function readAtOnce(execution: vscode.TerminalShellExecution): AsyncIterable<string> {
  const { queueMicrotask } = globalThis;
  const postponed: (() => void)[] = [];
  globalThis.queueMicrotask = (task) => postponed.push(task);
  try {
    return execution.read();
  } finally {
    globalThis.queueMicrotask = queueMicrotask;
    for (const task of postponed) task();
  }
}

async function record({ execution, terminal }: vscode.TerminalShellExecutionStartEvent): Promise<void> {
  const run: TerminalRun = {
    terminal: terminal.name,
    command: execution.commandLine.value,
    folder: execution.cwd?.fsPath,
    output: new Tail(KEPT_BYTES),
  };
  const touch = (): void => {
    runs.delete(execution);
    runs.set(execution, run);
    for (const old of runs.keys()) if (runs.size > MOST_COMMANDS) runs.delete(old);
  };
  touch();
  running.set(execution, { run, terminal });
  for await (const chunk of readAtOnce(execution)) {
    run.output.add(chunk);
    touch();
  }
}

function end(execution: vscode.TerminalShellExecution, exitCode?: number): void {
  const { run } = running.get(execution) ?? {};
  running.delete(execution);
  // The editor may know the command line better by now.
  if (run) Object.assign(run, { command: execution.commandLine.value, end: { exitCode } });
}

/** The editor keeps no output for those who ask later, so this listens from activation on. It stays in memory. */
export function listenToTerminals(): vscode.Disposable[] {
  return [
    vscode.window.onDidStartTerminalShellExecution((event) => record(event).catch(() => end(event.execution))),
    vscode.window.onDidEndTerminalShellExecution(({ execution, exitCode }) => end(execution, exitCode)),
    vscode.window.onDidCloseTerminal((closed) => {
      for (const [execution, { terminal }] of running) if (terminal === closed) end(execution);
    }),
  ];
}

export function terminalRuns(): TerminalRun[] {
  return [...runs.values()];
}
