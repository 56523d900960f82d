import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { screenshotFailures } from "../../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../../support/editor/index.ts";
import { call, scriptedSettings, startModelServer } from "../../support/model/server.ts";
import { once } from "../../support/once.ts";
import { readFiles, tempDir } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { say } from "./support.ts";

describe("history and forks in the editor", () => {
  const parent = tempDir({ "old/notes.txt": "attached words\n", "old/a.js": "first file", "old/b.js": "second file" });
  const slow = Promise.withResolvers<void>();
  let model: Awaited<ReturnType<typeof startModelServer>>;
  let editor: TestEditor;

  const titles = async () =>
    (await editor.quickInput.locator(".quick-input-list-row:first-child .label-name").allTextContents()).map((text) =>
      text.trim(),
    );
  const listBecomes = (...expected: string[]) =>
    waitFor(async () => assert.deepEqual(await titles(), expected) ?? true);
  const press = async (title: string, name: string) => {
    const row = await editor.row(title);
    await row.hover();
    await row.getByRole("button", { name }).click();
  };

  const forkedAtBananas = once(async () => {
    await say(editor, "say apples");
    await editor.openFile("notes.txt");
    await editor.command("Add to Fusion");
    await (await editor.view()).getByLabel(/^Remove notes/).waitFor();
    await say(editor, "say bananas @a.js now");
    await say(editor, "write cherries");

    const view = await editor.view();
    const message = view.getByRole("article", { name: "You" }).filter({ hasText: "bananas" });
    await message.hover();
    await message.getByRole("button", { name: "Edit and resend" }).click();
    await view.getByLabel("Edit, and resend in a fork").fill("say dates @b.js now");
    await editor.page.keyboard.press("Enter");
    await editor.see("Did: say dates");
  });

  const slowChatStarted = once(async () => {
    await forkedAtBananas();
    await editor.newChat();
    await editor.send("say $(bug) slowly");
    await model.waitFor(({ latest }) => latest.includes("slowly"));
  });

  before(async () => {
    model = await startModelServer(({ latest, messages }) => {
      const asked = messages
        .flatMap(({ role, text }) => (role === "user" && text.match(/^(say|write) .*/gm)) || [])
        .at(-1);
      if (asked.startsWith("write") && latest.includes(asked))
        return call("write", { path: "made.txt", content: "made" });
      return { text: `Did: ${asked}`, hold: asked.includes("slowly") ? slow.promise : undefined };
    });
    editor = await startEditor({ folder: join(parent, "old"), settings: scriptedSettings(model.url) });
    await editor.openChat();
  });
  screenshotFailures(() => editor);
  after(() => Promise.all([editor?.close(), model?.close()]));

  it("resends an edited message in a fork, with its attachment, its new mentions and only what came before", async () => {
    await forkedAtBananas();
    await editor.screenshot("history-fork");
    const { text, latest } = model.turns("strong").at(-1);
    assert.match(latest, /say dates.*attached words.*second file/s);
    assert.doesNotMatch(text, /first file/);
    assert.deepEqual([/apples/.test(text), /bananas|cherries/.test(text)], [true, false]);
    assert.equal(readFiles(editor.folder)["made.txt"], "made");
  });

  it("forks from the palette, and puts the message into the draft", async () => {
    await forkedAtBananas();
    const requests = model.turns().length;
    await editor.command("Fusion: Fork Chat from a Message…");
    await editor.pick("say apples");
    const box = (await editor.view()).getByLabel("Message", { exact: true });
    await waitFor(async () => (await box.inputValue()) === "say apples");
    assert.equal(model.turns().length, requests);
  });

  it("marks a running chat, searches the text of all chats, and leaves the one it switches from running", async () => {
    await slowChatStarted();
    await editor.command("Fusion: Chat History");
    await (await editor.row("slowly")).getByText(/running · shown/).waitFor();
    await listBecomes("say $\u200b(bug) slowly", "Fork of say apples", "say apples");
    await editor.screenshot("history-list");
    await editor.page.keyboard.type("CHERRIES");
    await listBecomes("say apples");
    await editor.screenshot("history-search");
    await editor.page.keyboard.press("Enter");
    await editor.see("Did: write cherries");

    slow.resolve();
    await editor.command("Fusion: Chat History");
    await editor.pick("slowly");
    await editor.see("Did: say $(bug) slowly");
  });

  it("renames, exports, and deletes only after asking", async () => {
    await slowChatStarted();
    slow.resolve();
    await editor.see("Did: say $(bug) slowly");
    await editor.command("Fusion: Chat History");
    await press("Fork of", "Rename");
    await editor.input("Rename Chat", "Dates");
    await press("slowly", "Delete");
    await editor.confirm("Cancel");
    await press("slowly", "Delete");
    await editor.confirm("Delete");
    await listBecomes("Dates", "say apples");
    await press("Dates", "Export as Markdown");
    await editor.page.locator(".editor-instance .view-lines", { hasText: /#\sDates.*say\sdates/ }).waitFor();
    await editor.command("View: Revert and Close Editor");
  });

  it("brings the chats of a moved folder over, with their contexts and restore points", async () => {
    await forkedAtBananas();
    await editor.closeWindow();
    await waitFor(() => editor.agentProcesses().length === 0);
    const moved = join(parent, "new");
    renameSync(editor.folder, moved);
    const window = await editor.newWindow(moved);
    await window.command("Fusion: Chat History");
    await window.pick("Bring over 2 chats");
    await window.confirm("Bring Over");
    await window.pick("say apples");
    await window.see("Did: write cherries");
    await say(window, "say figs");
    assert.match(model.turns("strong").at(-1).text, /apples.*cherries.*figs/s);

    await window.command("Fusion: Restore Files to Before a Turn…");
    await window.pick("write cherries");
    await window.row("made.txt");
    await window.page.keyboard.press("Enter");
    await waitFor(() => !readFiles(moved)["made.txt"]);
  });
});
