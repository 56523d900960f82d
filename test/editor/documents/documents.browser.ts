import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ECHO, manualExamples, prompts } from "../../documents/support.ts";
import { standInDevin } from "../../support/agent/devin.ts";
import { scriptedAgent } from "../../support/agent/index.ts";
import { startEditor, type TestEditor } from "../../support/editor/index.ts";
import { scriptedSettings, startModelServer } from "../../support/model/server.ts";
import { waitForExit } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";

describe("agent documents in the editor", () => {
  const [agent, devin] = [scriptedAgent(ECHO), standInDevin(ECHO)];
  let model: Awaited<ReturnType<typeof startModelServer>>;
  let editor: TestEditor;

  const shown = (text: string | RegExp) =>
    editor.page.locator(".editor-instance .view-lines").filter({ hasText: text }).waitFor();
  const runButton = () => editor.page.locator(".editor-actions").getByRole("button", { name: "Run Document" });
  const click = async (name: string) =>
    (await editor.view('[role="log"]')).getByRole("button", { name, exact: true }).first().click();
  const respond = async (message: RegExp, name: string) =>
    (await editor.notification(message)).getByRole("button", { name }).click();

  before(async () => {
    model = await startModelServer(() => '# Planned\n\n<Prompt agent="echo">planned step</Prompt>');
    editor = await startEditor({
      files: {
        "notes.md": "The <Session> element, and Array<string>.\n\n```md\n<Prompt>\n```\n",
        "wrong.md": `<Prompt sesion="a">one</Prompt>\n\n<Agent name="nobody">\n${prompts("two")}</Agent>\n`,
        "review.md": manualExamples().review,
        "flow.md": `<Agent name="echo">\n${prompts("write", "wait")}</Agent>\n`,
        "nested.md": "<Plan>Check it.</Plan>\n",
        "empty.md": "",
        "launch.md": `<Agent name="opencode"><Session.Launch>before</Session.Launch>${prompts("after")}</Agent>`,
      },
      settings: {
        ...scriptedSettings(model.url),
        "fusion.enabled": false,
        "fusion.agents": { echo: agent.config, opencode: agent.config, devin: { command: join(devin.bin, "devin") } },
      },
    });
  });
  afterEach(async function () {
    if (this.currentTest.state === "failed") await editor.screenshot("documents-failed");
  });
  after(() => Promise.all([editor?.close(), model?.close()]));

  it("marks mistakes with their lines, runs nothing, and leaves ordinary Markdown alone", async () => {
    await editor.openFile("notes.md");
    await editor.page.locator(".tab", { hasText: "notes.md" }).dblclick();
    await editor.openFile("wrong.md");
    await editor.command("View: Toggle Problems");
    const problems = editor.page.locator(".markers-panel .monaco-list-row");
    await problems.filter({ hasText: /no agent "nobody".*Ln 3/ }).waitFor();
    await problems.filter({ hasText: /Did you mean "session".*Ln 1/ }).waitFor();
    assert.equal(await problems.count(), 3);
    await runButton().click();
    await editor.notification(/Nothing was run\. wrong\.md:1:1/);
    await editor.screenshot("documents-diagnostics");
    await editor.command("View: Toggle Panel Visibility");
    await editor.openFile("notes.md");
    await runButton().waitFor({ state: "detached" });
    assert.deepEqual(editor.agentProcesses(), []);
  });

  it("runs the review from the title bar, asks in the view, shows the result and ends Devin", async () => {
    await editor.command("Notifications: Clear All Notifications");
    await editor.openFile("review.md");
    await runButton().click();
    await (await editor.view("form.question")).locator("form.question button").first().click();
    await shown(/check\?\s#2.*The\schange:\sRead.*#1/);
    await editor.see("The run is complete.");
    await editor.screenshot("documents-run");
    await waitForExit(devin.pids());
  });

  it("stops a workflow, continues it after a reload, replays it, and starts afresh", async () => {
    await editor.openFile("flow.md");
    await editor.command("Fusion: Run as Workflow");
    await agent.reached("mended");
    await editor.see("So far");
    await editor.screenshot("documents-running");
    await click("Stop");
    await editor.see("The run was stopped.");
    await click("Review");
    await editor.page.locator(".multiDiffEntry", { hasText: "made.txt" }).waitFor();

    await editor.reload();
    agent.open("mended");
    await editor.openFile("flow.md");
    await editor.command("Fusion: Run as Workflow");
    await editor.see("The run is complete. 1 step came from the journal.");
    await shown(/write\s#1\s*wait\s#\d/);
    assert.deepEqual(agent.prompts(), ["write", "wait", "wait"]);

    await editor.openFile("flow.md");
    await editor.command("Fusion: Run as Workflow");
    await respond(/had finished/, "Start Afresh");
    await shown(/write\s#1\s*wait\s#2/);
    await waitFor(() => agent.prompts().length === 5);
  });

  it("shows the draft of a <Plan> for approval, and runs it once approved", async () => {
    await editor.openFile("nested.md");
    await editor.command("Fusion: Run Document");
    await editor.see("Run this plan?");
    await editor.screenshot("documents-approval");
    assert.equal(agent.prompts().includes("planned step"), false);
    await click("Run the Plan");
    await shown(/Planned\s*planned\sstep\s#1/);
  });

  it("opens the Plan command's draft, and runs it only when asked", async () => {
    const earlier = agent.prompts().length;
    await editor.command("Fusion: Plan a Document…");
    await editor.input("Plan a Document", "Check the release");
    await shown(/<Prompt\sagent="echo">planned/);
    await editor.notification(/has not run/);
    const asked = agent.prompts().length;
    await editor.screenshot("documents-plan");
    await respond(/has not run/, "Run Document");
    await shown(/Planned\s*planned\sstep\s#1/);
    assert.deepEqual([asked, agent.prompts().length], [earlier, earlier + 1]);
  });

  it("opens a session in a terminal, and goes on in that session when the terminal closes", async () => {
    await editor.openFile("launch.md");
    await editor.command("Fusion: Run Document");
    await waitFor(() => agent.recorded("start").at(-1).args.includes("--session"));
    assert.equal(agent.prompts().at(-1), "before");
    await editor.command("Terminal: Kill All Terminals");
    await shown(/^after\s#2/);
  });

  it("inserts a tag from a snippet", async () => {
    await editor.openFile("empty.md");
    await editor.command("Snippets: Insert Snippet");
    await editor.pick("prompt-as");
    await shown(/<Prompt\sas="reply">/);
    await editor.command("File: Save");
    await waitFor(() => readFileSync(join(editor.folder, "empty.md"), "utf8").endsWith("</Prompt>\n\n{reply}"));
  });
});
