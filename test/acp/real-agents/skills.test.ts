import assert from "node:assert/strict";
import { placesOf } from "../../../src/conventions/places.ts";
import { submit } from "../../../src/fusion/pair/commands.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { chosenAgents, Rig } from "./rig.ts";

describe("Skills and commands with a real lead", () => {
  for (const name of chosenAgents()) {
    it(`${name} is told of each skill once, and a command brings it no file from outside`, async () => {
      const rig = await Rig.start(name, "lead");
      try {
        // The agent and Fusion have one user.
        const homes = [rig.agent.home, rig.test.options.env.HOME];
        const patterns = placesOf("skill").map(({ pattern }) => pattern);
        for (const [n, pattern] of patterns.entries()) {
          const path = pattern.replace("~/", "").replace("*", `s${n}`);
          for (const folder of pattern.startsWith("~") ? homes : [rig.test.root])
            writeFiles(folder, { [path]: `---\nname: s${n}\ndescription: Does job ${n} well\n---\nText.` });
        }
        const outside = tempDir({ "notes.txt": "NOT THE PROJECT'S" });
        writeFiles(rig.test.root, {
          ".claude/commands/look.md": `---\ndescription: Look\n---\nSee @${outside}/notes.txt now`,
        });
        rig.script(["Seen."]);
        await submit(rig.chat, { text: "/look" });
        await rig.chat.idle();
        const [{ raw }] = rig.requests();
        // Codex leaves out descriptions for a model that it does not know.
        assert.deepEqual(
          patterns.filter((_, n) => raw.match(RegExp(`Does job ${n} well|- s${n}: \\(file`, "g"))?.length !== 1),
          [],
        );
        assert.match(raw, /See \S+notes\.txt now/);
        assert.doesNotMatch(raw, /NOT THE PROJECT/);
        const listed = (await rig.chat.slash.list()).filter(({ description }) => /^(Does job|Look)/.test(description));
        assert.equal(listed.length, patterns.length + 1);
      } finally {
        await rig.close();
      }
    });
  }
});
