import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { chosenAgents, OWN_TOOLS, Rig } from "./rig.ts";

const whenChosen = (name) => (chosenAgents().includes(name) ? it : it.skip);

describe("single real agents", function () {
  this.timeout(120_000);
  let rig: Rig;
  afterEach(() => rig.close());

  whenChosen("claude")("Claude says why it is retrying while its key is refused", async () => {
    rig = await Rig.start("claude", "lead");
    rig.model.use(() => ({ fault: { kind: "status", status: 401, message: "Bad key" } }));
    rig.chat.send({ text: "Go." });
    const notices = () => rig.chat.feed.state.entries.filter(({ type }) => type === "notice");
    await waitFor(() => notices().length > 0);
    assert.match(notices()[0].text, /Claude Code.*401.*retry 1 of \d+/);
  });

  whenChosen("gemini")("Gemini keeps the user's own policies beside Fusion's", async () => {
    rig = await Rig.start("gemini", "lead", { permissions: "all" });
    writeFiles(rig.agent.entry.env.HOME, {
      ".gemini/policies/mine.toml": '[[rule]]\ntoolName = "write_file"\ndecision = "deny"\npriority = 900\n',
    });
    const path = join(rig.test.root, "denied.txt");
    rig.scriptAgent(OWN_TOOLS.gemini.write(path, "text\n"), "Tried.");
    rig.chat.send({ text: "Write." });
    await rig.chat.idle();
    assert.equal(rig.requests().length, 2);
    assert.ok(!existsSync(path));
  });
});
