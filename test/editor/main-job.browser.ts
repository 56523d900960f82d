import assert from "node:assert/strict";
import { realAgent } from "../support/agents/index.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { ANSWER, assertMended, brokenPackage, mainJobScript, TASK } from "../support/main-job.ts";
import { type ModelServer, scriptedSettings, startModelServer } from "../support/model/server.ts";
import { waitForExit } from "../support/process.ts";

describe("The main job, with the installed package", function () {
  this.timeout(300_000);
  let model: ModelServer;
  let editor: TestEditor | undefined;

  beforeEach(async () => {
    model = await startModelServer(mainJobScript());
  });

  afterEach(async () => {
    await editor?.close();
    await model.close();
  });

  async function mend(name: string, settings: Record<string, unknown>) {
    editor = await startEditor({ folder: brokenPackage(), settings: { ...scriptedSettings(model.url), ...settings } });
    assert.deepEqual(editor.agentProcesses(), [], "Nothing starts before the user writes");
    await editor.openChat();
    await editor.send(TASK);
    const questions = settings["fusion.permissions"] === "edits" ? 2 : 0;
    for (let asked = 0; asked < questions; asked++) {
      await editor.statusItem.getByText("sidekick waiting for you").waitFor();
      await editor.allow();
    }
    await editor.see(ANSWER.replaceAll("`", ""));
    await editor.statusItem.getByText("sidekick idle").waitFor();
    assertMended(editor.folder, model);
    await editor.screenshot(name);

    const started = editor.agentProcesses();
    assert.ok(started.length >= 2, "Each role has a process of its own");
    await editor.closeWindow();
    await waitForExit(started);
  }

  it("has the built-in pair mend a package in two handoffs, unasked, and leaves no process", () =>
    mend("main-job", {}));

  it("does the same with Claude as the lead, and a question for each command", async () => {
    const { entry } = realAgent("claude", model.url);
    const lead = { "fusion.agents": { claude: entry }, "fusion.lead.agent": "claude", "fusion.lead.model": "" };
    await mend("main-job-claude", { ...lead, "fusion.permissions": "edits" });
  });
});
