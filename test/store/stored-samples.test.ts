import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Decisions } from "../../src/editor/review/decisions.ts";
import { SavedDraft } from "../../src/editor/view/saved-draft.ts";
import { digest } from "../../src/system/digest.ts";
import { Reviews } from "../../src/workspace/review/reviews.ts";
import { standInDevin } from "../support/agent/devin.ts";
import { converse, noticesOf, TestHost } from "../support/host.ts";
import { call, scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { cleanEnv, projectRoot } from "../support/process.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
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

  it("gives back the unsent message, and the files that a review has kept", async () => {
    const { text, items } = await new SavedDraft(join(SAMPLES, "state"), { info: assert.fail, trace() {} }).read();
    assert.deepEqual([text, items.map(({ type }) => type)], ["And in Dutch?", ["text", "file"]]);

    const state = JSON.parse(readFileSync(join(SAMPLES, "editor-state.json"), "utf8"));
    const window = new TestHost({});
    cpSync(join(SAMPLES, "state"), window.stateDir, { recursive: true });
    try {
      const [{ id }] = await window.host.store.list();
      const chat = { state: (await window.host.openChat(id)).feed.state, absolute: (name) => join(window.root, name) };
      const reviews = new Reviews(window.stateDir, assert.ifError);
      const decisions = new Decisions(reviews, { conversationId: id }, chat, { get: (key) => state[key] }, Date.now());
      const states = ["one", "two"].map((after) => decisions.stateOf({ after, path: "src/greeting.txt" }));
      assert.deepEqual(states, ["kept", "open"]);
    } finally {
      await window.close();
    }
  });

  it("holds the consent to an agent that cannot be made to ask", async () => {
    const devin = standInDevin({ turns: "Hello." });
    const env = cleanEnv({ PATH: devin.PATH });
    const window = new TestHost({ enabled: false, "lead.agent": "devin" }, { env, attended: false });
    writeFiles(window.options.globalDir, { [`consent/devin-${digest(window.root).slice(0, 16)}`]: "" });
    assert.equal(await converse(window.host.newChat(), "Hi").finally(() => window.close()), "Hello.");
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
