import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { addSettings, readSettings } from "../../scripts/code-server.ts";
import { recording } from "../../scripts/demo/recording.ts";
import { converse, TestHost } from "../support/host.ts";
import { scriptedConfig, startModelServer } from "../support/model/server.ts";
import { projectRoot } from "../support/process.ts";
import { readFiles, tempDir } from "../support/temp.ts";

describe("What npm start sets up", () => {
  it("plays the demo again for each message", async () => {
    const root = tempDir();
    const play = recording(() => cpSync(join(projectRoot, "scripts/demo/sample"), root, { recursive: true }));
    const model = await startModelServer(async (request) => ({ ...((await play(request)) as object), paceMs: 0 }));
    const window = new TestHost({ ...scriptedConfig(model.url), permissions: "all" }, { roots: [root] });
    try {
      const chat = window.host.newChat();
      for (const text of ["Fix it", "Again"]) assert.match(await converse(chat, text), /Both tests pass/);
      const failures = chat.feed.state.handoffs.map(({ report }) => report.evidence.failedTools);
      assert.deepEqual(failures, [[], [], [], []]);
    } finally {
      await Promise.all([window.close(), model.close()]);
    }
  });

  it("adds to the profile's settings, and keeps the user's own with their comments", () => {
    const profile = tempDir({ "data/User/settings.json": '{\n  // mine\n  "a.b": 1\n}' });
    addSettings(profile, "User", { "a.b": 2, "c.d": 3 });
    assert.deepEqual(readSettings(profile, "User"), { "a.b": 1, "c.d": 3 });
    assert.match(readFiles(profile)["data/User/settings.json"], /\/\/ mine/);
  });
});
