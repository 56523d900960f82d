import * as vscode from "vscode";
import type { Surroundings } from "../../webview/protocol.ts";
import type { Editor } from "../context.ts";
import { sourcesOf } from "./access.ts";

async function isReady(editor: Editor): Promise<boolean> {
  const host = await editor.host();
  if (Object.keys(host.options.config().providers).length > 0) return true;
  if ((await sourcesOf(editor).credentials.all()).size > 0) return true;
  return (await host.agents.catalog()).defaults !== undefined;
}

async function offeredServers(): Promise<Surroundings["localServers"]> {
  const servers = await (await import("./server-models.ts")).runningServers();
  return servers.map(({ kind, baseUrl }) => ({ name: kind.name, baseUrl }));
}

/**
 * Tells whether the built-in agent has any provider, and if not, which local servers are up: once soon, and again
 * whenever that may have changed.
 */
export function watchReadiness(editor: Editor, listener: (found: Surroundings) => void): vscode.Disposable {
  let latest = 0;
  let providerReady = true;
  const check = async (): Promise<void> => {
    const mine = ++latest;
    // If it cannot be told, let the user try: a prompt names the cause.
    const ready = await isReady(editor).catch(() => true);
    if (mine !== latest) return;
    providerReady = ready;
    listener({ providerReady });
    if (ready) return;
    const localServers = await offeredServers();
    if (mine === latest) listener({ localServers });
  };
  void check();
  return vscode.Disposable.from(
    editor.context.secrets.onDidChange(check),
    // The user may have gone to start a server.
    vscode.window.onDidChangeWindowState(({ focused }) => focused && !providerReady && check()),
    vscode.lm.onDidChangeChatModels(check),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("fusion.providers") && check()),
    { dispose: () => latest++ },
  );
}
