const vscode = require("vscode");

/** Puts the window back to one open file with one problem, and the chat out of sight. */
async function tidy(problems) {
  const steps = ["notifications.clearAll", "workbench.action.closePanel", "workbench.view.explorer"];
  for (const step of steps) await vscode.commands.executeCommand(step);
  const uri = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, "task.md");
  // Exports and results open as unsaved files, which would ask before they close.
  for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
    await vscode.window.showTextDocument(document);
    await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
  }
  for (const tab of vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs)) {
    if (tab.input?.uri?.path !== uri.path) await vscode.window.tabGroups.close(tab);
  }
  await vscode.window.showTextDocument(uri, { preview: false });
  problems.set(uri, [new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), "A problem")]);
}

/** It answers a message by taking the focus, as Fusion's page does. */
const PAGE = `<textarea></textarea>
<script>onmessage = () => document.querySelector("textarea").focus();</script>`;

function offerView() {
  const { promise: resolved, resolve } = Promise.withResolvers();
  const resolveWebviewView = ({ webview }) => {
    webview.options = { enableScripts: true };
    webview.html = PAGE;
    resolve(webview);
  };
  const options = { webviewOptions: { retainContextWhenHidden: true } };
  vscode.window.registerWebviewViewProvider("floor.view", { resolveWebviewView }, options);
  vscode.commands.registerCommand("floor.open", async () => {
    await vscode.commands.executeCommand("floor.view.focus");
    await (await resolved).postMessage("focus");
  });
}

exports.activate = () => {
  const problems = vscode.languages.createDiagnosticCollection();
  const item = vscode.window.createStatusBarItem("tidied");
  item.text = "Floor";
  item.command = "floor.tidy";
  item.show();
  let count = 0;
  offerView();
  vscode.commands.registerCommand("floor.pick", () => vscode.window.showQuickPick(["One", "Two"], { title: "Floor" }));
  vscode.commands.registerCommand("floor.tidy", async () => {
    await tidy(problems);
    item.text = `Floor: tidied ${++count}`;
  });
};
