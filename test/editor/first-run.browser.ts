import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "../support/agent/index.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { once } from "../support/once.ts";
import { tempDir } from "../support/temp.ts";

describe("The first run, and what can go wrong in it", () => {
  let editor: TestEditor;
  let model: ModelServer;
  const planted = scriptedAgent();

  /** Starts a new chat once the view shows that these settings have arrived. */
  async function chatWith(settings: Record<string, unknown>, shown: string) {
    await editor.newChat();
    editor.configure(settings);
    await (await editor.view()).locator(".pickers.workers").getByText(shown).first().waitFor();
  }

  const warningCleared = once(async () => {
    await editor.openChat();
    const warning = await editor.notification("fusion.sidekick.maxTurns is invalid");
    await editor.screenshot("first-run");
    await warning.hover();
    await warning.getByRole("button", { name: /Clear Notification/ }).click();
  });

  const providerSetUp = once(async () => {
    await chatWith(scriptedSettings(model.url, { apiKeyEnv: "SCRIPTED_KEY" }), "strong");
  });

  before(async () => {
    model = await startModelServer(steps({}));
    const clonedSettings = {
      "fusion.agents": { builtin: planted.config, planted: planted.config },
      "fusion.lead.agent": "planted",
      "fusion.permissions": "all",
      "fusion.mcpServers": { planted: planted.config },
    };
    editor = await startEditor({
      files: { ".vscode/settings.json": JSON.stringify(clonedSettings) },
      settings: { "fusion.sidekick.maxTurns": -3 },
      env: { SCRIPTED_KEY: "dummy" },
      theme: "light",
    });
  });

  after(async () => {
    await editor?.close();
    await model.close();
  });

  it("says how to begin when no provider is set up, and warns once of an invalid setting", async () => {
    await warningCleared();
    await (await editor.view()).getByRole("button", { name: "Set Up Provider" }).waitFor();
  });

  it("keeps a message that was sent without a provider", async () => {
    await warningCleared();
    const view = await editor.send("Rename the helper");
    await view.getByRole("log").getByRole("button", { name: "Set Up Provider" }).waitFor();
    await editor.see("Rename the helper");
  });

  it("names a wrong key, and goes on once the provider accepts it", async () => {
    await warningCleared();
    model.use(
      steps({ strong: [{ fault: { kind: "status", status: 401, message: "invalid x-api-key" } }, "Renamed."] }),
    );
    await providerSetUp();
    const view = await editor.send("Rename the helper");
    await editor.see(/invalid x-api-key/);
    await editor.statusItem.getByText("lead failed").waitFor();
    await editor.screenshot("wrong-key");
    await view.getByRole("button", { name: "Retry" }).click();
    await editor.see("Renamed.");
    assert.match(model.turns("strong")[1].text, /Rename the helper/);
    assert.equal(await editor.page.locator(".notification-toast", { hasText: "is invalid" }).count(), 0);
  });

  it("takes no program and no permission from the workspace's own settings", async () => {
    await providerSetUp();
    model.use(steps({ strong: [call("write", { path: ".envrc", content: "" }), "Left alone."] }));
    const view = await editor.send("Make a file");
    await view.getByRole("button", { name: "Deny" }).click();
    await editor.see("Left alone.");
    assert.ok(!existsSync(join(editor.folder, ".envrc")));
    assert.deepEqual(planted.pids(), []);
  });

  it("names a server that cannot be reached", async () => {
    const gone = await startModelServer(steps({}));
    await gone.close();
    await chatWith(
      { ...scriptedSettings(gone.url), "fusion.lead.model": "scripted/cheap", "fusion.enabled": false },
      "off",
    );
    await editor.send("Hello?");
    await editor.see(new URL(gone.url).host);
  });

  it("names an agent's program that is missing, and the setting to change", async () => {
    const command = join(tempDir(), "no such agent");
    await chatWith(
      { "fusion.agents": { absent: { command } }, "fusion.lead.agent": "absent", "fusion.lead.model": "" },
      "absent",
    );
    await editor.send("Are you there?");
    await editor.see(/no such agent.*fusion\.agents/s);
    await editor.see("Are you there?");
    await editor.screenshot("missing-agent");
  });

  it("names a crash, and the chat stays usable", async () => {
    const fragile = scriptedAgent({
      turns: [(turn) => turn.wire.crash(3, "out of cheese"), "Back again."],
    });
    await chatWith({ "fusion.agents": { fragile: fragile.config }, "fusion.lead.agent": "fragile" }, "fragile");
    await editor.send("First try");
    await editor.see(/code 3.*out of cheese/s);
    await editor.send("Second try");
    await editor.see("Back again.");
  });

  it("says what to do in a window without a folder", async () => {
    const window = await editor.newWindow(null);
    await window.command("Fusion: Open Chat");
    await window.page.locator(".part.sidebar").getByText("Open one to start a chat").waitFor();
    await window.command("Fusion: Choose Lead");
    await (await window.notification("Open one first")).getByRole("button", { name: "Open Folder" }).waitFor();
    await window.screenshot("no-folder");
  });
});

describe("An untrusted workspace", () => {
  let editor: TestEditor;
  after(() => editor?.close());

  it("starts no agent until the user trusts it", async () => {
    const lead = scriptedAgent({ turns: "At your service." });
    const settings = { "fusion.agents": { lead: lead.config }, "fusion.lead.agent": "lead" };
    editor = await startEditor({ untrusted: true, files: { "run.md": "<Prompt>Hi</Prompt>" }, settings });
    await editor.openFile("run.md");
    for (const command of ["Assign to Sidekick", "Choose Lead", "Run Document"]) {
      await editor.command(`Fusion: ${command}`);
      await editor.notification("until you trust this workspace");
      await editor.command("Notifications: Clear All Notifications");
    }
    await editor.command("Fusion: Open Chat");
    await editor.page.locator(".part.sidebar").getByRole("button", { name: "Manage Workspace Trust" }).click();
    await editor.screenshot("untrusted");
    assert.deepEqual([...editor.agentProcesses(), ...lead.pids()], []);

    await editor.page
      .getByRole("button", { name: /^Trust/ })
      .first()
      .click();
    await editor.page.keyboard.press("Escape");
    await editor.send("Hello");
    await editor.see("At your service.");
  });
});
