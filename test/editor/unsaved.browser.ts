import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { call, type ModelServer, scriptedSettings, startModelServer } from "../support/model/server.ts";
import { readFiles, tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";

describe("what the user has typed, with the built-in agent", () => {
  const files = { "early.txt": "old\n", "late.txt": "\uFEFFold\r\n", "twice.txt": "old\n" };
  let script: object[] = [];
  let model: ModelServer;
  let editor: TestEditor;
  let folder: string;

  const edit = (path: string, oldText = "old", newText = "new") =>
    call("edit", { path, edits: [{ oldText, newText }] });
  const becomes = (name: string, text: string) => waitFor(() => readFiles(folder)[name] === text, `${name}: ${text}`);
  const changed = (name: string) =>
    editor.page.locator(".pane", { hasText: "Changes" }).getByRole("treeitem").filter({ hasText: name });

  async function typeLine(name: string) {
    await editor.openFile(name);
    await editor.page.keyboard.press("ControlOrMeta+Home");
    await editor.page.keyboard.type("mine\n");
    await editor.page.locator(".tab.dirty", { hasText: name }).waitFor();
  }

  /** Runs a turn of these steps, and types into the file while the model holds back the last of them. */
  async function typeMidTurn(name: string, ...steps: object[]) {
    const typed = Promise.withResolvers<void>();
    script = [...steps.slice(0, -1), { ...steps.at(-1), hold: typed.promise }, { text: "Edited." }];
    await editor.send("Edit it");
    await waitFor(() => script.length === 1);
    await typeLine(name);
    // The extension hears of the keys a moment after the window, but before any later command.
    await editor.command("Fusion: Set Reminders");
    await editor.row(/^off$/i);
    await editor.page.keyboard.press("Escape");
    typed.resolve();
  }

  async function reviewAndRevert(name: string) {
    await editor.see("1 file changed");
    assert.equal(await editor.page.locator(".tab.dirty, .notification-toast").count(), 0);
    await editor.command("Fusion: Review Changes");
    await changed(name).filter({ hasText: "+1 −1" }).waitFor();
    assert.doesNotMatch(await changed(name).innerText(), /mixed|unknown|since/);
    const before = editor.page.locator(".multiDiffEntry .original .view-lines", { hasText: "old" });
    await before.filter({ hasText: "mine" }).waitFor({ state: "attached" });
    await editor.page.locator(".tab .monaco-icon-label:not(.italic)", { hasText: "Review" }).waitFor();
    await editor.screenshot(`unsaved-${name}`);
    await editor.openFile(name);
    await editor.command("Fusion: Revert File");
  }

  before(async () => {
    model = await startModelServer(() => script.shift());
    folder = tempDir(files);
    // Opened through a link, so that the editor and the agent know each file by another path.
    const link = join(tempDir(), "project");
    symlinkSync(folder, link);
    const settings = scriptedSettings(model.url, { strong: { images: false } });
    editor = await startEditor({ folder: link, settings: { ...settings, "fusion.reminders": false } });
    await editor.openChat();
  });
  beforeEach(async () => {
    await editor.command("View: Close All Editors");
    await editor.command("Notifications: Clear All Notifications");
    await editor.newChat();
  });
  screenshotFailures(() => editor);
  after(async () => {
    await editor?.close();
    await model.close();
  });

  it("stays out of the review, and survives a revert, when it came before the message", async () => {
    script = [edit("early.txt"), { text: "Edited." }];
    await typeLine("early.txt");
    await editor.send("Edit it");
    await becomes("early.txt", "mine\nnew\n");
    await reviewAndRevert("early.txt");
    await becomes("early.txt", "mine\nold\n");
  });

  it("does so too when it came during the turn", async () => {
    await typeMidTurn("late.txt", edit("late.txt"));
    await becomes("late.txt", "\uFEFFmine\r\nnew\r\n");
    await reviewAndRevert("late.txt");
    await becomes("late.txt", "\uFEFFmine\r\nold\r\n");
  });

  it("makes the authors mixed when it came between two edits", async () => {
    await typeMidTurn("twice.txt", edit("twice.txt"), edit("twice.txt", "new", "newer"));
    await becomes("twice.txt", "mine\nnewer\n");
    await editor.see("1 file changed");
    await editor.command("Fusion: Review Changes");
    await changed("twice.txt").filter({ hasText: "mixed authors" }).waitFor();
  });

  it("returns to the box with its attachments when the message is refused, and the chat goes on", async () => {
    const view = await editor.view();
    const box = view.getByLabel("Message", { exact: true });
    await box.evaluate(async (target) => {
      const canvas = new OffscreenCanvas(10, 10);
      canvas.getContext("2d");
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([await canvas.convertToBlob()], "shot.png", { type: "image/png" }));
      target.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    });
    const remove = view.getByRole("button", { name: "Remove shot.png" });
    await remove.waitFor();
    await editor.send("What is this?");
    await editor.see(/takes no images/);
    await remove.waitFor();
    assert.equal(await box.inputValue(), "What is this?");
    await editor.screenshot("refused-message");

    await remove.click();
    script = [{ text: "Edited." }];
    await editor.send("Just say so");
    await editor.see("Edited.");
    assert.doesNotMatch(model.requests.at(-1).text, /What is this/);
  });
});
