import * as vscode from "vscode";
import { COMMANDS } from "../../fusion/model/command-list.ts";
import { obstacle } from "../availability.ts";
import type { WindowEditor } from "../editor.ts";
import { offerQuickFix } from "./quick-fix.ts";

const IN_SIDEBAR = "InSidebar";

async function openChat(editor: WindowEditor, id?: unknown): Promise<void> {
  // In place of the chat, the side bar then says what to do.
  if (obstacle()) return vscode.commands.executeCommand("fusion.unavailable.focus");
  if (typeof id === "string") editor.show(await editor.find(id));
  else if (id && typeof id === "object" && "chat" in id) await editor.chat();
  await editor.view.focus();
}

async function newChat(editor: WindowEditor): Promise<void> {
  editor.show((await editor.host()).newChat());
  await editor.view.focus();
}

/** A button in the side bar's title is told nothing of where it is, so each has a command of its own. */
function offerInSidebar(editor: WindowEditor): void {
  const declared: { command: `fusion.${string}` }[] = editor.context.extension.packageJSON.contributes.commands;
  for (const { command } of declared.filter(({ command }) => command.endsWith(IN_SIDEBAR))) {
    editor.command(command, async () => {
      (await editor.placement()).focus({});
      await vscode.commands.executeCommand(command.slice(0, -IN_SIDEBAR.length));
    });
  }
}

export function activate(editor: WindowEditor): void {
  offerInSidebar(editor);
  for (const action of ["openInTab", "newChatInTab", "moveToSidebar"] as const) {
    editor.command(`fusion.${action}`, async (target?: unknown) => (await import("./tabs.ts"))[action](editor, target));
  }
  editor.command("fusion.openChat", (id?: unknown) => openChat(editor, id));
  editor.command("fusion.tasks", async () => {
    await editor.host();
    await (await editor.view.reveal())?.showTasks();
  });
  editor.command("fusion.newChat", () => newChat(editor));
  editor.command("fusion.showLog", () => editor.log.show());
  editor.command("fusion.showMenu", async () => (await import("./menu.ts")).showMenu(editor));
  editor.command("fusion.openSettings", async () => (await import("../settings.ts")).openSettings(editor.context));
  editor.command("fusion.permissionRules", async () =>
    (await import("./permission-rules.ts")).managePermissionRules(editor),
  );
  editor.command("fusion.openInTerminal", async (role?: unknown) => {
    (await import("./shown.ts")).refuseOverRun(editor, "Open in Terminal");
    return (await import("./open-in-terminal.ts")).openRoleInTerminal(editor, role);
  });
  editor.command("fusion.addToChat", async (clicked?: vscode.Uri, selected?: unknown) =>
    (await import("./add-to-chat.ts")).addToChat(editor, clicked, selected),
  );
  editor.command("fusion.fix", async (uri?: vscode.Uri, problems?: vscode.Diagnostic[]) =>
    (await import("./add-to-chat.ts")).fixProblems(editor, uri, problems),
  );

  for (const [id, role] of [
    ["fusion.chooseLead", "lead"],
    ["fusion.chooseSidekick", "sidekick"],
  ] as const) {
    editor.command(id, async (step?: unknown) => {
      (await import("./shown.ts")).refuseOverRun(editor, role === "lead" ? "Choose Lead" : "Choose Sidekick");
      const { chooseAgent, chooseModel } = await import("./choose.ts");
      return (step === "model" ? chooseModel : chooseAgent)(editor, role);
    });
  }

  for (const spec of COMMANDS) {
    editor.command(`fusion.${spec.id ?? spec.name}`, async (given?: unknown) =>
      spec.name === "stop"
        ? (await import("./stop.ts")).stop(editor)
        : (await import("./shown.ts")).runOnShown(editor, spec, given),
    );
  }

  editor.context.subscriptions.push(offerQuickFix());
}
