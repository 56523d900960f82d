import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { change, lines, repository, texts } from "../../host/worktree/repository.ts";
import { scriptedAgent } from "../../support/agent/index.ts";
import { pairOf } from "../../support/cli.ts";
import { screenshotFailures } from "../../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../../support/editor/index.ts";
import { waitFor } from "../../support/wait.ts";
import { OBEDIENT, say } from "../history/support.ts";

describe("a worktree chat in the editor", () => {
  let editor: TestEditor;
  screenshotFailures(() => editor);
  after(() => editor?.close());

  it("works apart, is applied around unsaved text and through a conflict, and asks before work is dropped", async () => {
    const folder = repository({ "a.txt": lines(), "b.txt": lines() });
    const agent = scriptedAgent(OBEDIENT);
    const settings = {
      ...pairOf(agent),
      "fusion.permissions": "all",
      "fusion.worktreeSetup": "echo ready",
    };
    editor = await startEditor({ folder, settings, theme: "light" });
    const view = await editor.openChat();
    const bar = view.getByRole("region", { name: "Worktree" });
    const press = (name: string) => bar.getByRole("button", { name }).click();
    const file = (name = "a.txt") => texts(folder)[name];
    await editor.page.getByRole("button", { name: "New Worktree Chat" }).click();
    await bar.getByText("no changes").waitFor();
    await editor.screenshot("worktree-new", "sidebar");

    await say(editor, "shell sed -i '5s/.*/chat/' a.txt b.txt; echo only here > new.txt");
    await bar.getByText("not applied").waitFor();
    assert.equal(file(), lines());
    await view.getByRole("button", { name: "3 files changed" }).click();
    await view.getByText("new.txt", { exact: true }).click();
    await editor.page.locator(".view-line", { hasText: /only\shere/ }).waitFor();
    await editor.command("View: Close All Editors");
    await say(editor, "say @new.txt now");
    assert.match(JSON.stringify(agent.prompts().at(-1)), /only here/);

    await editor.openFile("a.txt");
    await editor.page.keyboard.type("typed ");
    await editor.page.locator(".tab.dirty").waitFor();
    await press("Apply");
    await bar.getByText("applied", { exact: true }).waitFor();
    assert.equal(file(), lines({ 1: "typed line 1", 5: "chat" }));
    await editor.page.locator(".codelens-decoration:visible", { hasText: "1 of 1" }).waitFor();
    await editor.screenshot("worktree-applied");
    await view.getByRole("button", { name: "Undo" }).click();
    await bar.getByText("not applied").waitFor();
    assert.deepEqual(texts(folder), { "a.txt": lines({ 1: "typed line 1" }), "b.txt": lines() });

    await editor.command("View: Close All Editors");
    change(folder, { "b.txt": lines({ 5: "mine" }) });
    await press("Apply");
    await editor.page.getByText("you and the chat changed the same lines").waitFor();
    await editor.screenshot("worktree-conflict");
    await editor.confirm("Merge in the Editor");
    await editor.page.locator(".merge-editor .view-line", { hasText: "mine" }).first().waitFor();
    await editor.page.locator(".tab.dirty").waitFor();
    await editor.screenshot("worktree-merge");
    assert.match(file("b.txt"), /mine\n=======\nchat\n/);

    await say(editor, "write late.txt=1");
    await bar.getByText("not applied").waitFor();
    await press("Apply");
    await editor.notification(/could not be saved: b.txt/);
    assert.match(file("b.txt"), /mine\n=======\nchat\n/);
    await editor.resizeSidebar(220);
    await editor.screenshot("worktree-narrow", "sidebar");
    await press("Discard the Worktree");
    await editor.page.getByText(/not applied, in 1 file:\s+late.txt/).waitFor();
    await editor.confirm("Discard");
    await bar.getByText("removed").waitFor();
    await waitFor(() => !existsSync(join(folder, ".git/worktrees")));
  });
});
