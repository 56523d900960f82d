import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../src/store/disk.ts";
import { converse, noticesOf, TestHost } from "../support/host.ts";
import { call, scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { projectRoot } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { TestStore } from "./chats.ts";

// These files were written by version 1 and must never be regenerated: every later version has to open them.
const SAMPLES = join(projectRoot, "test", "fixtures", "stored", "v1");

describe("what version 1 stored", () => {
  it("opens with its transcript, totals, bodies, snapshots, rules and both contexts", async () => {
    const model = await startModelServer(
      steps({ strong: [call("sidekick", { message: "Go on" }), "Ja."], cheap: ["Ok."] }),
    );
    const window = new TestHost(scriptedConfig(model.url));
    cpSync(join(SAMPLES, "state"), window.stateDir, { recursive: true });
    cpSync(join(SAMPLES, "rules"), join(window.stateDir, "permissions", digest(window.root)), { recursive: true });
    const { host } = window;
    try {
      const [{ id, title }] = await host.store.list();
      assert.equal(title, "Translate the greeting");
      const chat = await host.openChat(id);
      const { lead, sidekick, turns, handoffs } = chat.feed.state;
      assert.deepEqual([lead.spend.input, sidekick.spend.input, noticesOf(chat)], [2000, 300, []]);
      const command = handoffs[0].entries.find((entry) => entry.type === "tool" && entry.call.command === "seq 700");
      assert.match(await chat.readBody(command.call.output.ref), /^1\n2\n.*\n700\n$/s);
      const { before, after } = turns[0].changes;
      const versions = await Promise.all([before, after].map((id) => host.workspace.read(id, "src/greeting.txt")));
      assert.deepEqual(versions.map(String), ["Hello\n", "Bonjour\n"]);
      assert.deepEqual(await host.permissions.rules(), ["Run seq 700"]);

      assert.equal(await converse(chat, "And German?"), "Ja.");
      assert.match(model.turns("strong")[0].text, /The greeting is French now/);
      assert.match(model.turns("cheap")[0].text, /I wrote Bonjour/);
    } finally {
      await window.close();
      await model.close();
    }
  });

  it("is found through its index of folders", async () => {
    // The sample's paths are relative, so that it names no machine.
    const [copy, cwd] = [tempDir(), process.cwd()];
    cpSync(SAMPLES, copy, { recursive: true });
    process.chdir(copy);
    const moved = await new TestStore({ globalDir: "global" }).movedFolders().finally(() => process.chdir(cwd));
    assert.deepEqual(
      moved.map(({ root, chats }) => [root, chats[0].title]),
      [["gone", "Translate the greeting"]],
    );
  });
});
