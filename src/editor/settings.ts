import * as vscode from "vscode";
import { type Config, readConfig, type SettingKey } from "../fusion/model/settings.ts";
import type { Editor } from "./context.ts";
import { withoutMarkup } from "./text.ts";

/** Returns the reader of the live settings. Each invalid value is warned of once. */
export function watchConfig({ context, log }: Editor): () => Config {
  const warned = new Set<string>();
  const warn = async (message: string): Promise<void> => {
    if (warned.has(message)) return;
    warned.add(message);
    log.info(message);
    if (await vscode.window.showWarningMessage(withoutMarkup(message), "Open Settings")) await openSettings(context);
  };

  let config: Config | undefined;
  context.subscriptions.push(
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("fusion")) config = undefined;
    }),
  );
  return () => {
    config ??= readConfig(
      (key) => vscode.workspace.getConfiguration("fusion").get(key),
      (message) => void warn(message),
    );
    return config;
  };
}

export async function saveDefault(key: SettingKey, value: unknown): Promise<void> {
  await vscode.workspace.getConfiguration("fusion").update(key, value ?? undefined, vscode.ConfigurationTarget.Global);
}

export async function openSettings(context: vscode.ExtensionContext): Promise<void> {
  // A remote window keeps machine settings, which most of Fusion's are, on a tab of their own.
  const command = vscode.env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
  await vscode.commands.executeCommand(command, { query: `@ext:${context.extension.id}` });
}
