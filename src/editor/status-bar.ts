import * as vscode from "vscode";
import { ROLES } from "../fusion/model/roles.ts";
import { activityOf, type ChatState } from "../fusion/model/state.ts";
import { formatCost, formatTokens, tokenCount } from "../fusion/model/usage.ts";
import { obstacle } from "./availability.ts";
import type { WindowEditor } from "./editor.ts";
import { type Status, statusOf } from "./status.ts";

const ACTIVITIES = {
  idle: "idle",
  working: "working",
  waiting: "waiting for the sidekick",
  asking: "waiting for you",
  stopping: "stopping",
};

function labelOf(status: Status): [icon: string, words: string] {
  switch (status.type) {
    case "asking":
      return ["bell-dot", `${status.role} waiting for you`];
    case "stopping":
      return ["loading~spin", "stopping"];
    case "working":
      return ["loading~spin", `${status.role} working`];
    case "elsewhere":
      return ["loading~spin", "working in another window"];
    case "background":
      return ["loading~spin", status.count === 1 ? "another chat working" : `${status.count} other chats working`];
    case "failed":
      return ["error", "lead failed"];
    case "idle":
      return ["organization", status.paired ? "sidekick idle" : "sidekick off"];
  }
}

function describeRoles(state: ChatState): string[] {
  return ROLES.map((role) => {
    const { model, spend } = state[role];
    const agent = [state.settings?.[`${role}.agent`], model ?? state.settings?.[`${role}.model`]].filter(Boolean);
    const off = role === "sidekick" && state.settings?.enabled === false;
    const facts = [off ? "off" : ACTIVITIES[activityOf(state, role)], agent.join(", ")];
    if (tokenCount(spend) > 0) facts.push(formatTokens(spend), formatCost(spend));
    return `${role === "lead" ? "Lead" : "Sidekick"}: ${facts.filter(Boolean).join(" · ")}`;
  });
}

function tooltipOf(status: Status, state: ChatState | undefined): string {
  const lines = state
    ? [state.title ? `“${state.title}”` : "New chat", ...describeRoles(state)]
    : [obstacle()?.message];
  const hint = status.type === "asking" ? "Click to answer." : "Click for Fusion's menu.";
  return [...lines, hint].filter(Boolean).join("\n");
}

export function showStatusBar(editor: WindowEditor): void {
  const item = vscode.window.createStatusBarItem("fusion.status", vscode.StatusBarAlignment.Right, 100);
  item.name = "Fusion";
  let drawn = "";
  const render = (): void => {
    const paired = vscode.workspace.getConfiguration("fusion").get("enabled") !== false;
    const status = statusOf(editor.current, editor.open, paired);
    const tooltip = tooltipOf(status, editor.current?.feed.state);
    const next = JSON.stringify([status, tooltip]);
    if (next === drawn) return;
    drawn = next;

    const [icon, words] = labelOf(status);
    const asking = status.type === "asking";
    item.text = `$(${icon}) Fusion: ${words}`;
    item.accessibilityInformation = { label: `Fusion: ${words}` };
    item.tooltip = tooltip;
    item.backgroundColor = asking ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command = asking
      ? { title: "Answer", command: "fusion.openChat", arguments: [status.conversationId] }
      : "fusion.showMenu";
  };

  // One drawing for a whole burst of events.
  let pending: NodeJS.Timeout | undefined;
  const schedule = (): void => {
    pending ??= setTimeout(() => {
      pending = undefined;
      render();
    }, 16);
  };
  render();
  item.show();
  editor.context.subscriptions.push(
    item,
    editor.onActivity(schedule),
    vscode.workspace.onDidChangeConfiguration(schedule),
    vscode.workspace.onDidGrantWorkspaceTrust(schedule),
    { dispose: () => clearTimeout(pending) },
  );
}
