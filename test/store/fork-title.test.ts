import assert from "node:assert/strict";
import { scriptedAgent } from "../support/agent/index.ts";
import { converse, TestHost } from "../support/host.ts";

describe("The title of a fork", () => {
  it("differs from that of every other, however long the original's is", async () => {
    const window = new TestHost({
      agents: { a: scriptedAgent({ turns: "Ok." }).config },
      "lead.agent": "a",
      enabled: false,
    });
    try {
      const chat = window.host.newChat();
      for (const text of ["Tidy up ".repeat(20), "Go on"]) await converse(chat, text);
      const fork = (from = chat) => window.host.forkChat(from, from.feed.state.turns[1].id);
      const [first, second] = [await fork(), await fork()];
      await converse(second, "Go back");
      const titles = [first, second, await fork(second)].map(({ feed }) => feed.state.title.split(" Tidy")[0]);
      assert.deepEqual(titles, ["Fork of", "Fork 2 of", "Fork 3 of"]);
    } finally {
      await window.close();
    }
  });
});
