import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream } from "@agentclientprotocol/sdk/unstable";
import { CliUser } from "../support/cli.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";

const write = call("write", { path: "a.txt", content: "a" });

describe("plan mode on the command line", () => {
  let model: ModelServer;
  let user: CliUser;
  const isWritten = () => existsSync(join(user.folder, "a.txt"));

  beforeEach(async () => {
    const ask = call("ask", { question: "Which file?", choices: ["a", "b"] });
    model = await startModelServer(steps({ strong: [ask, write, "1. Write a.", write, "Done."] }));
    user = new CliUser(scriptedSettings(model.url));
  });
  afterEach(() => model.close());

  it("prints the plan in one run, and carries it out in the next", async () => {
    const planned = await user.run("run", "/plan Make a");
    assert.deepEqual([planned.code, planned.stdout.trim(), isWritten()], [0, "1. Write a.", false]);
    assert.match(planned.stderr, /Go ahead with `fusion run --continue \/go`/);
    assert.match(model.turns("strong")[1].latest, /nobody to ask/);
    const done = await user.run("run", "--continue", "/go but be quick");
    assert.deepEqual([done.code, done.stdout.trim(), isWritten()], [0, "Done.", true]);
    assert.match(model.turns("strong")[3].latest, /Go ahead with the plan\.\s+but be quick/);
  });

  it("is a session mode of fusion acp", async () => {
    const { child, result } = user.start("acp");
    const updates = [];
    const bytes = Readable.toWeb(child.stdout).pipeThrough(new TextEncoderStream());
    const { agent } = client({ name: "test" })
      .onNotification("session/update", ({ params }) => void updates.push(params.update))
      .onRequest("session/request_permission", ({ params }) => ({
        outcome: { outcome: "selected", optionId: params.options.find(({ name }) => name === "b").optionId },
      }))
      .connect(ndJsonStream(Writable.toWeb(child.stdin), bytes));
    try {
      await agent.request("initialize", { protocolVersion: 1 });
      const { sessionId, modes } = await agent.request("session/new", { cwd: user.folder, mcpServers: [] });
      const prompt = (text) => agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      assert.equal(modes.currentModeId, "default");
      await assert.rejects(agent.request("session/set_mode", { sessionId, modeId: "other" }), /no mode "other"/);
      await agent.request("session/set_mode", { sessionId, modeId: "plan" });
      await prompt("Make a");
      assert.ok(!isWritten());
      assert.equal(model.turns("strong")[1].latest, "The user answers: b");
      await prompt("/go");
      assert.ok(isWritten());
      assert.match(updates.map(({ content }) => content?.text ?? "").join(""), /1\. Write a\.\s+\*\*Go ahead\*\*/);
      assert.deepEqual(
        updates.flatMap(({ currentModeId }) => currentModeId ?? []),
        ["plan", "default"],
      );
    } finally {
      child.stdin.end();
      await result;
    }
  });
});
