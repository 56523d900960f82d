import * as vscode from "vscode";
import type { TerminalCommand } from "../acp/editor-abilities.ts";

/** Runs the program in a terminal of its own, with no shell, and resolves to its exit code when that closes. */
export function openTerminal(launch: TerminalCommand, signal?: AbortSignal): Promise<number | undefined> {
  if (signal?.aborted) return Promise.resolve(undefined);
  const terminal = vscode.window.createTerminal({
    name: launch.title,
    shellPath: launch.command,
    shellArgs: launch.args,
    cwd: launch.cwd,
    env: { ELECTRON_RUN_AS_NODE: null, ...launch.env },
    // A terminal that came back after a reload would be a second writer of the session.
    isTransient: true,
  });
  terminal.show();
  const close = (): void => terminal.dispose();
  signal?.addEventListener("abort", close);
  return new Promise((resolve) => {
    const listener = vscode.window.onDidCloseTerminal((closed) => {
      if (closed !== terminal) return;
      listener.dispose();
      signal?.removeEventListener("abort", close);
      resolve(terminal.exitStatus?.code);
    });
  });
}
