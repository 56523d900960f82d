import assert from "node:assert/strict";
import { join } from "node:path";
import { converse } from "../../support/host.ts";
import { call } from "../../support/model/server.ts";
import { chosenAgents, OWN_TOOLS, Rig } from "./rig.ts";

const CHECK = "test -e done.txt || { echo 'done.txt is missing'; exit 3; }";

for (const name of chosenAgents()) {
  describe(`the check, with ${name} as the sidekick`, () => {
    let rig: Rig;
    before(async function () {
      this.timeout(600_000); // The agent may have to be installed.
      rig = await Rig.start(name, "sidekick", { commands: { allow: ["test", "echo", "exit"] } });
    });
    after(() => rig.close());

    it("catches two wrong claims of success first-hand, at no lead call", async () => {
      rig.script(
        [call("sidekick", { message: "Make done.txt.", check: CHECK }), ({ latest }) => latest],
        ["Done.", "Surely done.", OWN_TOOLS[name].write(join(rig.test.root, "done.txt"), "yes\n"), "Now it is."],
      );
      assert.match(
        await converse(rig.chat, "Go"),
        /passed at attempt 3\.\n\[Fusion\] Fusion saw 1 tool call; changed done.txt/,
      );
      assert.match(rig.requests()[1].latest, /The check failed \(exit 3\).*\ndone.txt is missing/s);
      assert.equal(rig.requests("lead").length, 2);
      const [{ entries }] = rig.chat.feed.state.handoffs;
      const exitCodes = entries.flatMap((entry) =>
        entry.type === "tool" && entry.call.check ? entry.call.exitCode : [],
      );
      assert.deepEqual(exitCodes, [3, 3, 0]);
      const raised = entries.some((entry) => entry.type === "notice" && /thinks at the level high/.test(entry.text));
      // The others offer no thinking level to raise.
      assert.equal(raised, ["claude", "codex", "opencode"].includes(name));
    });
  });
}
