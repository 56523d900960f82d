import * as vscode from "vscode";
import { chatSettingsOf, readConfig } from "../../fusion/model/settings.ts";
import { checkSetUp } from "../../host/doctor/check.ts";
import { formatFinding, needsMending, summaryOf } from "../../host/doctor/finding.ts";
import type { Editor } from "../context.ts";
import { showMarkdown } from "../documents/result.ts";
import { sourcesOf } from "./access.ts";
import { cancellably } from "./prompts.ts";

async function maySpend(detail: string): Promise<boolean> {
  return (await vscode.window.showInformationMessage("Call the models?", { modal: true, detail }, "Call")) === "Call";
}

/** Checks the pair of the chat that is shown, or else the one that a new chat would get. */
export async function showSetUpCheck(editor: Editor): Promise<void> {
  const host = await editor.host();
  sourcesOf(editor).editorModels.forget();
  const warnings: string[] = [];
  const config = readConfig(
    (key) => vscode.workspace.getConfiguration("fusion").get(key),
    (text) => warnings.push(text),
  );
  const { appName, remoteName } = vscode.env;
  const place = `${appName} ${vscode.version}${remoteName ? ", remote" : ""}`;
  const findings = await cancellably("Checking Fusion's set-up", (signal) =>
    checkSetUp(host, {
      product: `${editor.context.extension.packageJSON.version} in ${place}`,
      settings: editor.current?.feed.state.settings ?? chatSettingsOf(config),
      warnings,
      signal,
      maySpend,
      howToSpend: 'Run the check again, and choose "Call".',
    }),
  );
  if (!findings) return;
  const summary = summaryOf(findings);
  // Indented, it is code in any Markdown, whatever an agent or a server has said.
  const report = `# Fusion's set-up\n\n${summary}\n\n${findings.map(formatFinding).join("\n").replace(/^/gm, "    ")}\n`;
  await showMarkdown(editor, "Set-Up Check", report, true);
  const show = findings.some(needsMending) ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  void show(`Set-up check: ${summary}`, "Copy Report").then(
    (action) => action && vscode.env.clipboard.writeText(report),
  );
}
