import assert from "node:assert/strict";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "../support/agent/index.ts";
import { converse, TestHost } from "../support/host.ts";
import { call, scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { writeFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";

/** Goes on until the disk's clock, which may be coarse, has moved past all that came before. */
function editElsewhere(path: string) {
  const begun = Date.now() + 5;
  return waitFor(() => {
    appendFileSync(path, "user\n");
    return statSync(path).ctimeMs > begun;
  });
}

describe("a file that only the built-in agent edits", () => {
  it("stays the agent's over edits in one reply and in several, and with a command that leaves it alone", async () => {
    const write = (content: string) => call("write", { path: "a", content });
    const both = { calls: [write("1"), write("2")].flatMap(({ calls }) => calls) };
    const model = await startModelServer(
      steps({ strong: [both, call("bash", { command: "echo x" }), write("3"), "Done."] }),
    );
    const window = new TestHost({ ...scriptedConfig(model.url), permissions: "all" });
    try {
      const chat = window.host.newChat();
      await converse(chat, "Go");
      const { entries, turns } = chat.feed.state;
      assert.equal(entries.filter((entry) => entry.type === "tool" && entry.call.status === "done").length, 4);
      assert.deepEqual(
        turns[0].changes.files.map(({ author }) => author),
        ["lead"],
      );
    } finally {
      await Promise.all([window.close(), model.close()]);
    }
  });
});

describe("a file that another program changes during an agent's turn", () => {
  it("is not restored unasked, whether that came before, between or after the agent's edits", async () => {
    const agent = scriptedAgent({
      turns: async (turn) => {
        for (const name of ["alone", "between", "after"]) await turn.write(name, "first\n");
        await turn.say("Halfway.");
        await turn.gate("edited");
        for (const name of ["alone", "before", "between"]) await turn.write(name, "second\n");
      },
    });
    const window = new TestHost({ enabled: false, "lead.agent": "a", agents: { a: agent.config } });
    writeFiles(window.root, { alone: "", before: "", between: "", after: "" });
    try {
      const chat = window.host.newChat();
      const answered = converse(chat, "Go");
      await waitFor(() => chat.feed.events.some(({ type }) => type === "text"));
      for (const name of ["before", "between", "after"]) await editElsewhere(join(window.root, name));
      agent.open("edited");
      await answered;
      const { items } = await window.host.workspace.planRestore([chat.feed.state.turns[0].changes]);
      assert.deepEqual(
        items.map(({ path, status }) => `${path} ${status}`),
        ["after ask", "alone safe", "before ask", "between ask"],
      );
    } finally {
      await window.close();
    }
  });
});
