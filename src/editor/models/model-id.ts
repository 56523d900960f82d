import * as vscode from "vscode";

/** These vendors only fill the model picker of another agent's sessions, and answer no request. */
const PLACEHOLDER_VENDOR = /^(?:claude-code|copilot-?cli|copilot-cloud-agent|agent-host\b.*)$/i;

export function idOf({ vendor, id }: vscode.LanguageModelChat): string {
  return `${vendor}/${id}`;
}

/** The editor's models that answer requests. */
export async function answeringModels(selector?: { vendor?: string }): Promise<vscode.LanguageModelChat[]> {
  return (await vscode.lm.selectChatModels(selector)).filter(({ vendor }) => !PLACEHOLDER_VENDOR.test(vendor));
}
