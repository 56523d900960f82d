import assert from "node:assert/strict";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "../support/agent/index.ts";
import { converse, TestHost } from "../support/host.ts";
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
