import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "../../support/agent/index.ts";
import { pairOf } from "../../support/cli.ts";
import { screenshotFailures } from "../../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../../support/editor/index.ts";
import { readFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { OBEDIENT, say } from "../history/support.ts";

describe("whose changes a review and a restore show", () => {
  const lead = scriptedAgent(OBEDIENT);
  const sidekick = scriptedAgent({
    turns: async (turn) => {
      await turn.write("early.txt", "early\n");
      await turn.run("echo built > built.txt");
      await turn.gate("saved");
    },
  });
  let editor: TestEditor;

  const changed = (name: string) =>
    editor.page.locator(".pane", { hasText: "Changes" }).getByRole("treeitem").filter({ hasText: name });
  const exist = (...names: string[]) => names.filter((name) => name in readFiles(editor.folder));

  before(async () => {
    editor = await startEditor({ settings: { ...pairOf(lead, sidekick), "fusion.permissions": "all" } });
    await editor.openChat();
  });
  beforeEach(async () => {
    await editor.command("View: Close All Editors");
    await editor.newChat();
  });
  screenshotFailures(() => editor);
  after(() => editor?.close());

  it("keeps and reverts the open file when no review is open", async () => {
    await say(editor, "write one.txt=1 three.txt=3 two.txt=2");
    await editor.see("3 files changed");
    await editor.openFile("three.txt");
    await editor.command("Fusion: Keep File");
    await editor.openFile("two.txt");
    await editor.command("Fusion: Revert File");
    await editor.see("Reverted two.txt");
    await waitFor(() => exist("two.txt").length === 0);
    assert.deepEqual(exist("one.txt", "three.txt"), ["one.txt", "three.txt"]);
    await editor.command("Fusion: Review Changes");
    await changed("three.txt").filter({ hasText: "kept" }).waitFor();
    assert.doesNotMatch(await changed("one.txt").innerText(), /kept/);
  });

  it("has one tick for each command's files", async () => {
    await say(editor, "shell touch x1 x2 x3");
    await say(editor, "shell touch y1 y2");
    await editor.command("Fusion: Restore Files to Before a Turn…");
    await editor.pick("touch x1");
    await (await editor.row("touch x1 x2 x3")).getByRole("checkbox").click();
    await (await editor.row("touch y1 y2")).hover();
    await editor.screenshot("restore-commands");
    await (await editor.row("touch y1 y2")).getByRole("button", { name: "List Its Files" }).click();
    await (await editor.row(/^\s*y2/)).getByRole("checkbox").click();
    await editor.quickInput.getByRole("button", { name: "OK" }).click();
    await waitFor(() => exist("x1", "x2", "x3", "y1", "y2").join() === "y1");
  });

  it("reviews a running handoff, and keeps a command's file that the user has saved since", async () => {
    const view = await editor.send("delegate work");
    await sidekick.reached("saved");
    await editor.openFile("built.txt");
    await editor.page.keyboard.type("mine ");
    await editor.command("File: Save");
    await waitFor(() => readFiles(editor.folder)["built.txt"].includes("mine"));
    await view.getByLabel("Handoff 1").getByRole("button", { name: "Review" }).click();
    await changed("early.txt").waitFor();
    await changed("built.txt").filter({ hasText: "mixed authors" }).waitFor();
    sidekick.open("saved");
    await editor.see("Did: delegate work");
  });

  it("brings the list back after a reload, and ends it with its chat", async () => {
    symlinkSync("target", join(editor.folder, "link"));
    await say(editor, "shell echo 1 > target; ln -sfn ./target link");
    await editor.see("2 files changed");
    await editor.command("Fusion: Review Changes");
    await changed("link").first().waitFor();
    await editor.reload();
    await changed("by echo 1").first().waitFor();
    await editor.screenshot("review-reloaded");
    assert.equal(await changed("changed since").count(), 0);
    await editor.command("Fusion: Chat History");
    const row = await editor.row("shell echo 1");
    await row.hover();
    await row.getByRole("button", { name: "Delete" }).click();
    await editor.confirm("Delete");
    await editor.page.locator(".tab", { hasText: "Review" }).waitFor({ state: "detached" });
    await changed("link").first().waitFor({ state: "detached" });
  });
});
