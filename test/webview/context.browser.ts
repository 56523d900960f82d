import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { type ModelServer, scriptedSettings, startModelServer } from "../support/model/server.ts";
import { assertShipped, MONOREPOS, shipping } from "../support/monorepos.ts";
import { cleanEnv } from "../support/process.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { assertAccessible, assertFits, box, button } from "./support.ts";

const FILES = {
  ".env": "TOKEN=tok-1a2b3c4d5e\n",
  "AGENTS.md": "Use tabs.\n".repeat(40),
  ".cursor/rules/api.mdc": "---\nglobs: src/api/**\n---\nCheck all input.",
  ".cursor/rules/broken.mdc": "---\nglobs: never closed",
  ".claude/skills/review/SKILL.md": "---\ndescription: Review a change\n---\nRead the diff first.",
  ".mcp.json": JSON.stringify({ mcpServers: { tickets: { command: "tickets-server" } } }),
};

describe("Context in the view", () => {
  let model: ModelServer;
  let editor: TestEditor;

  before(async () => {
    model = await startModelServer((request) => (request.text.includes("add-route") ? shipping(request) : "Seen."));
    const folder = tempDir(FILES);
    execFileSync("git", ["init", "-q"], { cwd: folder, env: cleanEnv() });
    const terminal = {
      "terminal.integrated.defaultProfile.linux": "bash",
      "terminal.integrated.gpuAcceleration": "off",
    };
    editor = await startEditor({ folder, settings: { ...scriptedSettings(model.url), ...terminal } });
  });
  after(() => Promise.all([editor?.close(), model?.close()]));
  screenshotFailures(() => editor);

  function useFiles(files) {
    for (const name of readdirSync(editor.folder).filter((each) => ![".git", ".env"].includes(each)))
      rmSync(join(editor.folder, name), { recursive: true });
    writeFiles(editor.folder, files);
  }

  for (const { product, files, broken } of MONOREPOS) {
    it(`works in a monorepo as it was set up for ${product}, with one warning for its broken file`, async () => {
      useFiles(files());
      const earlier = model.turns().length;
      const shot = (name) => editor.screenshot(`monorepo-${product.split(" ")[0].toLowerCase()}-${name}`, "sidebar");
      const view = await editor.newChat();
      await box(view).pressSequentially("/sh");
      await view.getByRole("option", { name: /\/ship.*Ship/ }).waitFor();
      await shot("commands");
      await box(view).pressSequentially("ip 42");
      await box(view).press("Enter");
      await view.getByRole("button", { name: "Allow", exact: true }).click();
      await editor.see("Shipped.");
      assert.equal(await view.getByText(`${broken} is not loaded`).count(), 1);
      await shot("warning");
      assertShipped(model.turns().slice(earlier), editor.folder);
      await editor.send("/context");
      await view.getByRole("checkbox", { name: "add-route" }).waitFor();
      await shot("context");
    });
  }

  it("shows what was loaded, opens its file and switches it off, among 500 rows too", async () => {
    useFiles(FILES);
    const requests = model.requests.length;
    const view = await editor.newChat();
    await editor.command("Fusion: Show What Was Loaded");
    const card = view.getByRole("region", { name: "What was loaded" });
    await card.getByText(/broken\.mdc is not loaded/).waitFor();
    await card.getByRole("checkbox", { name: "review" }).uncheck();
    await card.getByRole("status").getByText("review is now off in this workspace.").waitFor();
    await button(card, "Give to the sidekick").click();
    await button(card, "Take from the sidekick").waitFor();
    await button(card, "AGENTS.md").click();
    await editor.page.locator('.monaco-editor[data-uri$="AGENTS.md"]').waitFor();
    await editor.resizeSidebar(420);
    await editor.screenshot("context-dark", "sidebar");
    await assertAccessible(view);

    const commands = Array.from({ length: 500 }, (_, n) => [`.claude/commands/task-${n}.md`, "Do it."]);
    writeFiles(editor.folder, Object.fromEntries(commands));
    await editor.send("/context");
    await button(card, "Show all 500").click();
    await card.getByRole("checkbox", { name: "/task-499" }).uncheck();
    await card.getByText("499 of 500 on").waitFor();
    assert.equal(await card.getByRole("checkbox", { name: "review" }).isChecked(), false);
    await card.getByRole("searchbox").fill("task-49");
    await card.getByText("10 of 11 on").waitFor();
    await card.getByRole("searchbox").fill("i");
    await editor.theme("light");
    await editor.resizeSidebar(220);
    await view.waitForFunction(() => innerWidth < 230);
    await editor.screenshot("context-light-narrow", "sidebar");
    await assertFits(view);
    assert.equal(model.requests.length, requests);
  });

  it("attaches the terminal's last commands and the uncommitted changes", async () => {
    useFiles({ ".claude/commands/fix.md": "Fix it." });
    await editor.command("Terminal: Create New Terminal");
    await editor.page.locator(".terminal-command-decoration").first().waitFor({ state: "attached" });
    await editor.page.locator(".terminal.xterm textarea").focus();
    // With nothing but the shell's own commands, the start, the output and the end reach the editor together.
    await editor.page.keyboard.type("printf '1%%\\r\\e[32m99%%\\e[0m\\n'; read line < .env; echo $line; false\n");
    await editor.page.locator(".terminal-command-decoration.error").first().waitFor({ state: "attached" });

    const view = await editor.newChat();
    await box(view).pressSequentially("See @git and @termi");
    await view.getByRole("option", { name: "Terminal", selected: true }).click();
    await box(view).press("Enter");
    const { latest } = await model.waitFor(({ latest }) => latest.includes("Attached: Terminal"));
    assert.match(latest, /; false\n99%\nTOKEN=\[masked secret TOKEN\]\n\[exit code 1; terminal bash/);
    assert.match(latest, /Attached: Git changes\n.*\?\? \.claude\//s);
  });
});
