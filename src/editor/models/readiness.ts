import * as vscode from "vscode";
import type { Editor } from "../context.ts";
import { sourcesOf } from "./access.ts";

async function isReady(editor: Editor): Promise<boolean> {
  const host = await editor.host();
  if (Object.keys(host.options.config().providers).length > 0) return true;
  if ((await sourcesOf(editor).credentials.all()).size > 0) return true;
  return (await host.agents.catalog()).defaults !== undefined;
}

/** Tells whether the built-in agent has any provider: once soon, and again whenever that may have changed. */
export function watchReadiness(editor: Editor, listener: (ready: boolean) => void): vscode.Disposable {
  let latest = 0;
  const check = async (): Promise<void> => {
    const mine = ++latest;
    // If it cannot be told, let the user try: a prompt names the cause.
    const ready = await isReady(editor).catch(() => true);
    if (mine === latest) listener(ready);
  };
  void check();
  return vscode.Disposable.from(
    editor.context.secrets.onDidChange(check),
    vscode.lm.onDidChangeChatModels(check),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("fusion.providers") && check()),
    { dispose: () => latest++ },
  );
}
