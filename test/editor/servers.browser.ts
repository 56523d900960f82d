import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startEditor } from "../support/editor/index.ts";
import { npmServer, protectedServer } from "../support/mcp-servers.ts";
import { call, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { button } from "../webview/support.ts";

const TYPED = "mk7Qz2Lw9Xc4Vb8Nn1Rt";

describe("MCP servers in the editor", () => {
  it("asks for consent, an input and a sign-in, and keeps the secrets out of its files", async function () {
    this.timeout(240_000);
    const team = await protectedServer();
    const echo = ({ latest }) => /"TYPED": "[^"]*"|You are Ada/.exec(latest)?.[0] ?? latest;
    const turns = [call("mcp__all__get_env"), echo, call("mcp__team__whoami"), echo];
    const model = await startModelServer(steps({ strong: turns }));
    const inputs = [{ type: "promptString", id: "key", description: "Your API key", password: true }];
    const servers = { all: { ...npmServer("everything"), env: { TYPED: `\${input:key}` } }, team: { url: team.url } };
    const editor = await startEditor({
      files: { ".vscode/mcp.json": JSON.stringify({ inputs, servers }) },
      settings: { ...scriptedSettings(model.url), "fusion.permissions": "all" },
    });
    try {
      const view = await editor.openChat();
      await editor.send("Go");
      await editor.see("Use this repository's 2 MCP servers?");
      await editor.screenshot("servers-consent", "sidebar");
      await button(view, /^Allow all$/).click();
      await view.locator('input[type="password"]').fill(TYPED);
      await button(view, /^Save$/).click();
      await button(view, /^Sign in with the browser$/).click();
      // code-server would open a loopback address without its path, so the question's link is followed here.
      const link = await view
        .getByRole("form")
        .getByText(/\/auth\/authorize\?/)
        .innerText();
      const tab = await editor.page.context().newPage();
      await tab.goto(link);
      await tab.close();
      await editor.page.bringToFront();
      await editor.see('"TYPED": "[masked secret key]"');
      await editor.send("Who am I?");
      await editor.see(/^You are Ada$/);
      await editor.send("/context");
      await editor.see("1 tool, always");
      await editor.screenshot("servers-context", "sidebar");
      const stored = globSync("**/*.{json,jsonl,log}", { cwd: editor.profile }).filter((path) => /fusion/i.test(path));
      assert.ok(stored.some((path) => path.endsWith("journal.jsonl")));
      for (const path of stored) {
        const text = readFileSync(join(editor.profile, path), "utf8");
        assert.ok(
          [TYPED, ...team.issued].every((secret) => !text.includes(secret)),
          path,
        );
      }
    } finally {
      await editor.close();
      await model.close();
      team.close();
    }
  });
});
