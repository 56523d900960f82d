import assert from "node:assert/strict";
import { scriptedAgent } from "../../support/agent/index.ts";
import { pairOf } from "../../support/cli.ts";
import { screenshotFailures } from "../../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../../support/editor/index.ts";
import { once } from "../../support/once.ts";
import { readFiles, writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { OBEDIENT, say } from "../history/support.ts";

describe("review and restore in the editor", () => {
  const [lead, sidekick] = [scriptedAgent(OBEDIENT), scriptedAgent(OBEDIENT)];
  let editor: TestEditor;

  const filesBecome = (expected: Record<string, string | undefined>) =>
    waitFor(() => {
      const files = readFiles(editor.folder);
      assert.deepEqual(Object.fromEntries(Object.keys(expected).map((name) => [name, files[name]])), expected);
      return true;
    });
  const changed = (name: string) =>
    editor.page.locator(".pane", { hasText: "Changes" }).getByRole("treeitem").filter({ hasText: name });
  const decide = async (name: string, action: string) => {
    await changed(name).hover();
    await changed(name).getByRole("button", { name: action }).click();
  };
  const diffs = () => editor.page.locator(".multiDiffEntry .header .title:not(.original) .label-name:visible");
  const click = async (name: string) => (await editor.view()).getByRole("button", { name, exact: true }).last().click();
  const ticked = async (name: string) =>
    (await (await editor.row(name)).getByRole("checkbox").getAttribute("aria-checked")) === "true";

  const handoffMade = once(async () => {
    await say(editor, "delegate write a.txt=A src/b.txt=B new.txt=N");
  });

  const twoTurnsAndUserEdits = once(async () => {
    await editor.newChat();
    await say(editor, "write a.txt=first");
    await say(editor, "write a.txt=second c.txt=C d.txt=D");
    writeFiles(editor.folder, { "mine.txt": "mine\n" });
    await editor.openFile("c.txt");
    await editor.page.keyboard.type("typed ");
    await editor.page.locator(".tab.dirty").waitFor();
  });

  before(async () => {
    editor = await startEditor({
      files: {
        "a.txt": "old a\r\n",
        "src/b.txt": "old b\n",
        "c.txt": "old c\n",
        ".gitignore": "build/\n",
        "build/out": "",
      },
      settings: { ...pairOf(lead, sidekick), "fusion.permissions": "all" },
    });
    await editor.openChat();
  });
  screenshotFailures(() => editor);
  after(() => editor?.close());

  it("says so when there is nothing to review or undo", async () => {
    await editor.command("Fusion: Review Changes");
    await editor.notification("There is nothing to review");
    await editor.command("Fusion: Undo Restore");
    await editor.notification("no restore or revert to undo");
    await editor.command("Notifications: Clear All Notifications");
  });

  it("opens a handoff's changes in the multi-file diff, and keeps or reverts each file", async () => {
    await handoffMade();
    await (await editor.view()).getByLabel("Handoff 1").getByRole("button", { name: "Review" }).click();
    await editor.page
      .locator(".multiDiffEntry .view-lines", { hasText: /old\sa/ })
      .first()
      .waitFor();
    await changed("new.txt").hover();
    await editor.screenshot("review-handoff");
    assert.deepEqual((await diffs().allTextContents()).sort(), ["a.txt", "b.txt", "new.txt"]);

    await decide("a.txt", "Revert File");
    await changed("a.txt").filter({ hasText: "reverted" }).waitFor();
    await decide("b.txt", "Keep File");
    await changed("b.txt").filter({ hasText: "kept" }).waitFor();
    await editor.screenshot("review-decided");
    await decide("new.txt", "Revert File");
    await filesBecome({ "a.txt": "old a\r\n", "src/b.txt": "B\n", "new.txt": undefined });
    await editor.page.locator(".tab", { hasText: "Review" }).waitFor({ state: "detached" });

    await editor.command("Fusion: Undo Restore");
    await filesBecome({ "a.txt": "old a\r\n", "new.txt": "N\n" });
    await editor.command("Notifications: Clear All Notifications");
  });

  it("marks a command's files and those of mixed authorship, and asks before reverting them", async () => {
    await handoffMade();
    await say(editor, "write e.txt=1");
    await editor.see("1 file changed");
    writeFiles(editor.folder, { "e.txt": "mine\n" });
    await say(editor, "write e.txt=2");
    await say(editor, "shell echo built> shell.txt");
    await editor.command("Fusion: Review Changes");
    await changed("shell.txt").filter({ hasText: "by echo built" }).waitFor();
    await changed("e.txt").filter({ hasText: "mixed authors" }).waitFor();
    await editor.screenshot("review-chat");
    await changed("b.txt").click();
    await editor.page.locator(".tab", { hasText: "b.txt (review)" }).waitFor();
    await decide("shell.txt", "Revert File");
    await editor.page
      .locator(".monaco-dialog-box", { hasText: "It changed while this command ran: echo built" })
      .waitFor();
    await editor.confirm("Cancel");
    await editor.command("Fusion: Revert All Reviewed Files");
    assert.deepEqual([await ticked("new.txt"), await ticked("shell.txt")], [true, false]);
    await editor.page.keyboard.press("Enter");
    await filesBecome({ "new.txt": undefined, "shell.txt": "built\n" });
    await editor.command("Fusion: Keep All Reviewed Files");
    await changed("shell.txt").waitFor({ state: "detached" });
    await editor.command("Fusion: Review Changes");
    await changed("shell.txt").filter({ hasText: "kept" }).waitFor();
    await diffs().first().waitFor();
    await editor.command("View: Close All Editors");
    await changed("shell.txt").waitFor({ state: "detached" });
    await editor.command("Notifications: Clear All Notifications");
  });

  it("restores to before a turn, keeps the user's work, asks where both wrote, and can be undone", async () => {
    await twoTurnsAndUserEdits();

    await editor.command("Fusion: Restore Files to Before a Turn…");
    await editor.pick("write a.txt=second");
    await editor.confirm("Save and Continue");
    assert.deepEqual([await ticked("a.txt"), await ticked("d.txt"), await ticked("c.txt")], [true, true, false]);
    await editor.row("build");
    await editor.screenshot("restore-preview");
    await editor.page.keyboard.press("Enter");
    await filesBecome({ "a.txt": "first\n", "c.txt": "typed C\n", "d.txt": undefined, "mine.txt": "mine\n" });
    await editor.see(/Restored to before/);

    await editor.command("Fusion: Review Changes");
    await changed("c.txt").filter({ hasText: "changed since" }).waitFor();
    await editor.reload();
    await editor.page
      .locator(".multiDiffEntry .view-lines", { hasText: /old\sa/ })
      .first()
      .waitFor();
    await editor.openChat();
    await click("Undo");
    await filesBecome({ "a.txt": "second\n", "c.txt": "typed C\n", "d.txt": "D\n" });
  });

  it("stops a running chat before it restores, and tells the lead afterwards", async () => {
    await twoTurnsAndUserEdits();
    await editor.send("wait never");
    await lead.reached("never");
    await editor.command("Fusion: Restore Files to Before a Turn…");
    await editor.pick("write a.txt=first");
    await editor.confirm("Stop and Continue");
    await (await editor.row("c.txt")).getByRole("checkbox").click();
    await editor.quickInput.getByRole("button", { name: "OK" }).click();
    await filesBecome({ "a.txt": "old a\r\n", "c.txt": "old c\n", "d.txt": undefined, "mine.txt": "mine\n" });
    await say(editor, "say hello");
    assert.match(lead.prompts().at(-1), /changed files back .*first.*a\.txt, c\.txt, d\.txt/);
  });
});
