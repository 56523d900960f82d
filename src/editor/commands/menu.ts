import * as vscode from "vscode";
import { isRunning } from "../context.ts";
import type { WindowEditor } from "../editor.ts";
import { withoutMarkup } from "../text.ts";

interface MenuItem extends vscode.QuickPickItem {
  run?: [command: string, ...args: unknown[]];
}

const item = (icon: string, label: string, command: string, description?: string): MenuItem => ({
  label: `$(${icon}) ${label}`,
  description,
  run: [command],
});
const separator = (label: string): MenuItem => ({ label, kind: vscode.QuickPickItemKind.Separator });

/** The status bar item's menu. It shows what is known without loading the core. */
export async function showMenu(editor: WindowEditor): Promise<void> {
  const state = editor.current?.feed.state;
  const defaults = vscode.workspace.getConfiguration("fusion");
  const settings: Record<string, unknown> | undefined = state?.settings;
  const setting = (key: string): unknown => (settings ? settings[key] : defaults.get(key));
  const describe = (role: string): string =>
    withoutMarkup([setting(`${role}.agent`), setting(`${role}.model`)].filter(Boolean).join(", "));
  const others = editor.open.filter((other) => other !== editor.current);

  const items: MenuItem[] = [
    item("comment-discussion", "Open Chat", "fusion.openChat"),
    ...(editor.open.some(isRunning) ? [item("debug-stop", "Stop", "fusion.stop")] : []),
    item("add", "New Chat", "fusion.newChat"),
    item("git-branch", "New Worktree Chat", "fusion.newWorktreeChat"),
    item("tasklist", "Show Tasks", "fusion.tasks"),
    item("history", "Chat History", "fusion.history"),
    item("diff-multiple", "Review Changes", "fusion.review"),
    separator("Also open"),
    ...others.map(
      (other): MenuItem => ({
        label: `$(${isRunning(other) ? "loading~spin" : "comment"}) ${withoutMarkup(other.feed.state.title || "New chat")}`,
        run: ["fusion.openChat", other.id],
      }),
    ),
    separator("Pair"),
    item("person", "Choose Lead", "fusion.chooseLead", describe("lead")),
    item("tools", "Choose Sidekick", "fusion.chooseSidekick", describe("sidekick")),
    setting("enabled") === false
      ? item("check", "Turn Sidekick On", "fusion.on")
      : item("circle-slash", "Turn Sidekick Off", "fusion.off"),
    item("key", "Set Up Provider", "fusion.setUpProvider"),
    separator(""),
    item("shield", "Manage Permission Rules", "fusion.permissionRules"),
    item("gear", "Open Settings", "fusion.openSettings"),
    item("pulse", "Check Set-Up", "fusion.doctor"),
    item("output", "Show Log", "fusion.showLog"),
  ];
  const picked = await vscode.window.showQuickPick(items, { title: "Fusion" });
  if (picked?.run) await vscode.commands.executeCommand(...picked.run);
}
