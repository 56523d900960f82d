import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "../support/agent/index.ts";
import { converse, nextQuestion, TestHost } from "../support/host.ts";
import { call, scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { itOnPosix } from "../workspace/project.ts";

describe("rules for commands, in a chat", () => {
  let test: TestHost;
  afterEach(() => test.close());

  it("show the prefix that is offered, and tell the model of a deny rule without asking", async () => {
    const commands = ["touch a", "touch b", "sh -c 'touch forbidden'"];
    const model = await startModelServer(
      steps({ "*": [...commands.map((command) => call("bash", { command })), "Done."] }),
    );
    try {
      test = new TestHost({
        ...scriptedConfig(model.url),
        permissions: "edits",
        commands: { deny: ["touch forbidden"] },
      });
      const chat = test.host.newChat();
      const answer = converse(chat, "Go");
      const { id, question } = await nextQuestion(chat);
      assert.match(question.detail, /Commands that start with "touch"/);
      chat.answer(id, { choice: "always" });
      await answer;
      assert.deepEqual(
        ["a", "b", "forbidden"].map((name) => existsSync(join(test.root, name))),
        [true, true, false],
      );
      assert.match(model.requests.at(-1).latest, /forbids this by the deny rule "touch forbidden"/);
    } finally {
      await model.close();
    }
  });

  itOnPosix("judge an outside agent's command by its real words, in its real folder", async () => {
    const agent = scriptedAgent({
      turns: async (turn) => {
        const inputs = [
          { command: ["sort", "a b"] },
          { command: ["sort", "a", "#", "-o", "a"] },
          { command: ["sort", 'a" #"', "-o", "a"] },
          { command: "cat link" },
          { command: "cat link", cwd: "sub" },
          { command: "ls", workdir: ".." },
        ];
        for (const rawInput of inputs) {
          const call = turn.tool({ title: "Run", kind: "execute", rawInput });
          const allowed = Boolean(await call.permit());
          if (allowed) await call.done();
          turn.note(allowed);
        }
      },
    });
    test = new TestHost(
      { enabled: false, "lead.agent": "other", agents: { other: agent.config } },
      { attended: false },
    );
    writeFiles(test.root, { "sub/a": "" });
    symlinkSync(join(tempDir({ x: "" }), "x"), join(test.root, "sub", "link"));
    await converse(test.host.newChat(), "Go");
    assert.deepEqual(agent.notes(), [true, false, false, true, false, false]);
  });
});
