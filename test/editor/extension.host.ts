import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import * as vscode from "vscode";
import { type Script, scriptedAgent } from "../support/agent/index.ts";
import { processTree } from "../support/process.ts";
import { waitFor } from "../support/wait.ts";

const extension = vscode.extensions.getExtension("fusion.fusion") as vscode.Extension<unknown>;
const root = vscode.workspace.workspaceFolders?.[0].uri.fsPath as string;
const execute = vscode.commands.executeCommand;
const setting = (key: string) => vscode.workspace.getConfiguration("fusion").get(key);
const set = (key: string, value: unknown) => vscode.workspace.getConfiguration("fusion").update(key, value, true);

async function useSidekick(script: Script) {
  const [lead, sidekick] = [scriptedAgent({ turns: "Noted." }), scriptedAgent(script)];
  // In desktop VS Code the test's own Node is the editor.
  const env = { ELECTRON_RUN_AS_NODE: "1" };
  await set("agents", { lead: { ...lead.config, env }, sidekick: { ...sidekick.config, env } });
  await set("lead.agent", "lead");
  await set("sidekick.agent", "sidekick");
  await set("permissions", "all");
  await execute("fusion.newChat");
  return sidekick;
}

async function open(name: string, content: string) {
  writeFileSync(join(root, name), content);
  return (await vscode.window.showTextDocument(vscode.Uri.file(join(root, name)), { preview: false })).document;
}

async function type(document: vscode.TextDocument, text: string) {
  const edit = new vscode.WorkspaceEdit();
  edit.insert(document.uri, new vscode.Position(0, 0), text);
  assert.ok(await vscode.workspace.applyEdit(edit));
  await waitFor(() => document.isDirty);
}

describe("Fusion in the extension host", () => {
  it("activates without starting a process or loading the core", async () => {
    await extension.activate();
    const dist = vscode.Uri.file(join(extension.extensionPath, "dist")).fsPath;
    assert.deepEqual(
      processTree(process.pid).filter(({ commandLine }) => commandLine.includes(dist)),
      [],
    );
    const loaded = Object.keys(require.cache).filter((path) => path.startsWith(dist));
    assert.ok(loaded.length > 0);
    assert.ok(loaded.reduce((bytes, path) => bytes + readFileSync(path).length, 0) < 50_000, loaded.join("\n"));
  });

  it("registers exactly the commands that it declares", async () => {
    await extension.activate();
    const declared = extension.packageJSON.contributes.commands.map(({ command }: vscode.Command) => command);
    const registered = (await vscode.commands.getCommands()).filter((id) => /^fusion\.\w+$/.test(id));
    assert.deepEqual(registered.sort(), declared.sort());
  });

  it("binds only keys that VS Code leaves free", async () => {
    await execute("workbench.action.openDefaultKeybindingsFile");
    const text = await waitFor(() => vscode.window.activeTextEditor?.document.getText());
    const bindings: { key: string; command: string }[] = parse(text);
    const own = bindings.filter(({ command }) => /^fusion\.\w+$/.test(command));
    assert.equal(own.length, extension.packageJSON.contributes.keybindings.length);
    for (const binding of own) {
      assert.deepEqual(
        bindings.filter(({ key }) => key.split(" ")[0] === binding.key),
        [binding],
      );
    }
  });

  it("saves a changed preference as the default, and a refused one not at all", async () => {
    await execute("fusion.turns", "12");
    assert.equal(setting("sidekick.maxTurns"), 12);
    await execute("fusion.turns", "0");
    assert.equal(setting("sidekick.maxTurns"), 12);
    await execute("fusion.budget", "2.5");
    assert.equal(setting("budget"), 2.5);
    await execute("fusion.budget", "none");
    assert.equal(vscode.workspace.getConfiguration("fusion").inspect("budget")?.globalValue, undefined);
  });

  it("saves unsaved files before a turn, so that an agent's direct write loses nothing", async () => {
    const sidekick = await useSidekick({
      turns: async (turn) => turn.note(await turn.write("notes.txt", `${await turn.read("notes.txt")}agent\n`)),
    });
    await type(await open("notes.txt", "saved\n"), "typed\n");
    await execute("fusion.assign", "Add a line");
    await waitFor(() => sidekick.notes().length > 0);
    assert.equal(readFileSync(join(root, "notes.txt"), "utf8"), "typed\nsaved\nagent\n");
  });

  it("gives an agent the unsaved text, and keeps the file's line ends and byte order mark when it writes", async () => {
    const sidekick = await useSidekick({
      turns: async (turn) => {
        await turn.gate("typed");
        const path = require("node:path").join(turn.session.cwd, "windows.txt");
        const { content } = await turn.request("fs/read_text_file", { path });
        await turn.request("fs/write_text_file", { path, content: `${content.replaceAll("\r", "")}agent\n` });
        turn.note("written");
      },
    });
    const document = await open("windows.txt", "\uFEFFsaved\r\n");
    await execute("fusion.assign", "Add a line");
    await sidekick.reached("typed");
    await type(document, "typed\n");
    sidekick.open("typed");
    await waitFor(() => sidekick.notes().length > 0);
    assert.equal(readFileSync(document.fileName, "utf8"), "\uFEFFtyped\r\nsaved\r\nagent\r\n");
    assert.equal(document.isDirty, false);
  });

  it("saves a notebook before a turn, and refuses a write that unsaved work could not survive", async () => {
    const sidekick = await useSidekick({
      turns: async (turn) => {
        await turn.gate("typed");
        for (const [name, added] of [
          ["a.ipynb", " "],
          ["legacy.txt", "✓"],
          ["legacy.txt", "€"],
        ]) {
          const path = require("node:path").join(turn.session.cwd, name);
          const { content } = await turn.request("fs/read_text_file", { path });
          const writing = turn.request("fs/write_text_file", { path, content: content + added });
          turn.note(
            await writing.then(
              () => "written",
              (error) => error.message,
            ),
          );
        }
      },
    });
    const [book, legacy] = [join(root, "a.ipynb"), join(root, "legacy.txt")];
    writeFileSync(book, JSON.stringify({ cells: [], metadata: {}, nbformat: 4, nbformat_minor: 2 }));
    writeFileSync(legacy, "café\n", "latin1");
    const notebook = await vscode.workspace.openNotebookDocument(vscode.Uri.file(book));
    const addCell = async (text: string) => {
      const edit = new vscode.WorkspaceEdit();
      const cell = new vscode.NotebookCellData(vscode.NotebookCellKind.Markup, text, "markdown");
      edit.set(notebook.uri, [vscode.NotebookEdit.insertCells(0, [cell])]);
      assert.ok(await vscode.workspace.applyEdit(edit));
      await waitFor(() => notebook.isDirty);
    };
    await addCell("early");
    await execute("fusion.assign", "Add to them");
    await sidekick.reached("typed");
    assert.match(readFileSync(book, "utf8"), /early/);

    await addCell("late");
    const document = await vscode.workspace.openTextDocument(legacy, { encoding: "windows1252" });
    await vscode.window.showTextDocument(document);
    await type(document, "typed\n");
    sidekick.open("typed");
    await waitFor(() => sidekick.notes().length === 3);
    assert.match(sidekick.notes().join("\n"), /unsaved changes in the notebook.*\n.*cannot hold "✓".*\nwritten/);
    assert.equal(readFileSync(legacy, "latin1"), "typed\ncafé\n\x80");
    assert.ok(await notebook.save());
  });

  it("gives an agent the disk's text for an open file that has no unsaved changes", async () => {
    const sidekick = await useSidekick({
      turns: async (turn) => {
        const path = require("node:path").join(turn.session.cwd, "clean.txt");
        require("node:fs").writeFileSync(path, "new");
        turn.note((await turn.request("fs/read_text_file", { path })).content);
      },
    });
    await open("clean.txt", "old");
    await execute("fusion.assign", "Change it");
    assert.equal(await waitFor(() => sidekick.notes()[0]), "new");
  });

  it("offers Fix with Fusion on a problem and nowhere else, and sends the problem with its code", async () => {
    await useSidekick({});
    const lead = scriptedAgent({ turns: "Fixed." });
    await set("agents", {
      ...(setting("agents") as object),
      lead: { ...lead.config, env: { ELECTRON_RUN_AS_NODE: "1" } },
    });
    const { uri } = await open("menu.txt", "soup\nsallad\n");
    const range = new vscode.Range(1, 0, 1, 6);
    vscode.languages.createDiagnosticCollection().set(uri, [new vscode.Diagnostic(range, "Unknown word")]);
    const fixAt = async (at: vscode.Range) =>
      (await execute<vscode.CodeAction[]>("vscode.executeCodeActionProvider", uri, at)).find(
        ({ title }) => title === "Fix with Fusion",
      );
    assert.equal(await fixAt(new vscode.Range(0, 0, 0, 1)), undefined);
    const command = (await fixAt(range))?.command as vscode.Command;
    await execute(command.command, ...(command.arguments ?? []));
    const prompt = await waitFor(() => lead.prompts()[0]);
    for (const part of ["menu.txt", "Unknown word", "sallad"]) assert.ok(prompt.includes(part), prompt);
  });
});
