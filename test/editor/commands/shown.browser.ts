import assert from "node:assert/strict";
import { scriptedAgent } from "../../support/agent/index.ts";
import { screenshotFailures } from "../../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../../support/editor/index.ts";
import { OBEDIENT } from "../history/support.ts";

const prompt = (text: string) => `<Prompt>\n${text}\n</Prompt>\n`;

describe("commands act on what is shown", () => {
  const agent = scriptedAgent(OBEDIENT);
  const quoter = scriptedAgent({ turns: '<Prompt text="say injected" />' });
  let editor: TestEditor;

  const asked = (text: string) => agent.prompts().filter((each) => each.includes(text)).length;

  before(async () => {
    editor = await startEditor({
      files: {
        "slow.md": prompt("write made.txt=made") + prompt("wait never"),
        "quoting.md": '<Prompt agent="quoter">Quote a tag.</Prompt>\n',
        "typo.md": "<Promt>Hello</Promt>\n",
      },
      settings: {
        "fusion.agents": { a: agent.config, quoter: quoter.config },
        "fusion.lead.agent": "a",
        "fusion.enabled": false,
        "fusion.permissions": "edits",
      },
    });
  });
  screenshotFailures(() => editor);
  after(() => editor?.close());

  it("keeps a run in view for Show Status and a second Run, stops it out of view, and keeps its review", async () => {
    await editor.openFile("slow.md");
    await editor.page.locator(".editor-actions").getByRole("button", { name: "Run Document" }).dblclick();
    await agent.reached("never");
    await editor.command("Fusion: Show Status");
    await editor.see(/Lead \(a, .*working/);
    await editor.see("wait never");
    await editor.command("Fusion: Reset Sidekick");
    await editor.notification("the run of a document is shown");
    await editor.newChat();
    await editor.command("Fusion: Stop");
    await (await editor.notification("“slow.md” is still running")).getByRole("button", { name: "Stop" }).click();
    await editor.page.locator(".editor-instance .view-lines").filter({ hasText: "Did:" }).waitFor();
    assert.equal(asked("write made.txt"), 1);
    await editor.command("Fusion: Chat History");
    await editor.pick("slow.md");
    await editor.see("The run was stopped.");
    await editor.command("Fusion: Review Changes");
    await editor.page.locator(".multiDiffEntry", { hasText: "made.txt" }).waitFor();
  });

  it("runs the source again from its result, and not the tags in a reply", async () => {
    await editor.openFile("quoting.md");
    await editor.command("Fusion: Run Document");
    const results = editor.page.locator(".tab", { hasText: "<Prompt" });
    await results.waitFor();
    await editor.command("Fusion: Run Document");
    await results.nth(1).waitFor();
    assert.deepEqual([quoter.prompts().length, asked("injected")], [2, 0]);
  });

  it("underlines a misspelt tag in a document that has no other", async () => {
    await editor.openFile("typo.md");
    await editor.page.locator('.monaco-editor[data-uri$="typo.md"] .squiggly-error').waitFor();
  });

  it("stops a chat before its edited message is sent", async () => {
    await editor.newChat();
    await editor.send("wait wrongly");
    await agent.reached("wrongly");
    const cancels = agent.received("session/cancel").length;
    await editor.command("Fusion: Edit and Resend a Message…");
    await editor.pick("wait wrongly");
    await editor.input("Edit and Resend", "say rightly");
    await editor.see("Did: say rightly");
    assert.equal(agent.received("session/cancel").length, cancels + 1);
  });

  it("takes away the notification of a question that is no longer open", async () => {
    await editor.newChat();
    await editor.send("shell touch asked");
    await (await editor.view()).getByRole("button", { name: "Allow", exact: true }).waitFor();
    await editor.command("View: Show Explorer");
    const toast = await editor.notification("touch asked");
    // A notification under the pointer never leaves by itself.
    await toast.hover();
    await editor.command("Fusion: Stop");
    await toast.waitFor({ state: "detached" });
  });
});
