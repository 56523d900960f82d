import * as vscode from "vscode";
import type { Editor } from "./context.ts";

/** The output channel is made on first use, which keeps it out of start-up. */
export function createLog(context: vscode.ExtensionContext): Editor["log"] {
  let channel: vscode.LogOutputChannel | undefined;
  let tracing: boolean | undefined;
  const open = (): vscode.LogOutputChannel => {
    channel ??= vscode.window.createOutputChannel("Fusion", { log: true });
    return channel;
  };
  context.subscriptions.push(
    vscode.workspace.onDidChangeConfiguration(() => {
      tracing = undefined;
    }),
  );
  return {
    info: (message) => open().info(message),
    trace(message) {
      tracing ??= vscode.workspace.getConfiguration("fusion").get("trace") === true;
      if (tracing) open().info(message);
    },
    show: () => open().show(true),
  };
}
