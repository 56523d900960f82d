import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startEditor } from "../support/editor/index.ts";
import { call, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { button } from "../webview/support.ts";

const KEY = "mk7Qz2Lw9Xc4Vb8Nn1Rt";

describe("Secrets in the editor", () => {
  it("holds back a mention, and gives an allowed read to the model but not to the journal", async function () {
    this.timeout(240_000);
    const model = await startModelServer(steps({ strong: [call("read", { path: "prod.env" }), `It is ${KEY}.`] }));
    const editor = await startEditor({
      files: { "prod.env": `API_KEY=${KEY}\n` },
      settings: scriptedSettings(model.url),
    });
    try {
      const view = await editor.openChat();
      await editor.send("See @prod.env please");
      await editor.see("prod.env may hold secrets.");
      await editor.screenshot("secrets", "sidebar");
      assert.match(model.requests[0].latest, /Attached: prod\.env \(held back/);
      assert.ok(!model.requests[0].raw.includes(KEY));
      await button(view, /^Allow$/).click();
      await editor.see("It is [masked secret API_KEY].");
      assert.ok(model.requests[1].latest.includes(KEY));
      const [journal] = globSync("**/chats/*/journal.jsonl", { cwd: editor.profile });
      assert.ok(!readFileSync(join(editor.profile, journal), "utf8").includes(KEY));
    } finally {
      await editor.close();
      await model.close();
    }
  });
});
