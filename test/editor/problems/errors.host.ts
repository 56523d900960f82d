import assert from "node:assert/strict";
import { join } from "node:path";
import * as vscode from "vscode";
import { LanguageErrors } from "../../../src/editor/problems/errors.ts";
import { Roots } from "../../../src/workspace/roots.ts";
import { closePairs, startPair } from "../../host/pair.ts";
import { converse } from "../../support/host.ts";
import { call } from "../../support/model/server.ts";
import { writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";

const root = vscode.workspace.workspaceFolders[0].uri.fsPath;
const OLD = 'export const old: number = "was wrong before";\n';
const WRONG = "Type 'number' is not assignable to type 'string'.";
const edit = (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] });

describe("errors after edits", function () {
  this.timeout(150_000);
  let errors: LanguageErrors;
  const watching = (ms) => {
    errors = new LanguageErrors(new Roots([root]), { edit: ms, report: ms });
    return errors;
  };
  const pair = (scripts) =>
    startPair({
      lead: [call("mcp__fusion__sidekick", { message: "Edit." }), "Done."],
      ...scripts,
      options: { roots: [root], editor: { errors: watching(60_000) } },
    });
  afterEach(async () => {
    errors.dispose();
    await closePairs();
  });

  it("come from TypeScript with the edit of a closed file, and in the report", async () => {
    const { chat, leadHeard, sidekickHeard } = await pair({
      files: { "a.ts": `export const a: string = "a";\n${OLD}`, "b.ts": `export const b = 1;\n${OLD}`, "c.txt": "1" },
      sidekick: [
        edit("a.ts", 'export const a: string = "a"', "\nexport const a: string = 1"),
        edit("b.ts", "1", "2"),
        edit("c.txt", "1", "2"),
        "Done.",
      ],
    });
    await converse(chat, "Go");
    assert.deepEqual(sidekickHeard().slice(1), [
      `Changed.\n[Fusion] New error at a.ts:2: ${WRONG}`,
      "Changed.\n[Fusion] The editor finds no new error in b.ts.",
      "Changed.",
    ]);
    assert.deepEqual(leadHeard()[1].match(/^\[Fusion\].*error.*/gim), [`[Fusion] New error at a.ts:2: ${WRONG}`]);
    assert.ok(!vscode.window.tabGroups.all.some(({ tabs }) => tabs.some(({ label }) => label === "a.ts")));
  });

  it("are in the report when the file was written straight to disk, as outside agents do", async () => {
    const { chat, leadHeard } = await pair({
      files: { "d.ts": OLD },
      sidekick: [call("bash", { command: "echo 'export const d: string = 1;' >> d.ts" }), "Done."],
    });
    await converse(chat, "Go");
    assert.match(leadHeard()[1], /New error at d\.ts:2: .*\n\[Fusion\] Error, perhaps older, at d\.ts:1: /);
  });

  it("are found in a file that is open in a tab", async () => {
    writeFiles(root, { "e.ts": 'export const e: string = "";\n' });
    await vscode.window.showTextDocument(vscode.Uri.file(join(root, "e.ts")));
    const look = await watching(60_000).beforeEdit(join(root, "e.ts"));
    writeFiles(root, { "e.ts": "export const e: string = 1;\n" });
    assert.deepEqual((await look()).errors, [{ path: "e.ts", line: 1, message: WRONG }]);
  });

  it("are waited for only where a server has spoken, whose silence is no pass", async () => {
    writeFiles(root, { "f.toy": "1" });
    const uri = vscode.Uri.file(join(root, "f.toy"));
    assert.equal(await watching(2000).beforeEdit(uri.fsPath), undefined);
    const server = vscode.languages.createDiagnosticCollection();
    const publish = (...messages) =>
      server.set(
        uri,
        messages.map((message) => new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), message)),
      );
    publish("old");
    const look = await waitFor(() => errors.beforeEdit(uri.fsPath), "the server to be heard");
    writeFiles(root, { "f.toy": "2" });
    publish("old", "new");
    await waitFor(async () => (await look()).errors[0]?.message === "new", "the new error");

    const silent = await errors.beforeEdit(uri.fsPath);
    writeFiles(root, { "f.toy": "3" });
    assert.deepEqual(await silent(), { errors: [], more: 0, checked: [], unanswered: ["f.toy"] });
    assert.equal(await errors.beforeEdit(uri.fsPath), undefined);
    server.dispose();
  });
});
