import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { converse, noticesOf } from "../../support/host.ts";
import { writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { chosenAgents, OWN_TOOLS, Rig } from "./rig.ts";

const whenChosen = (name) => (chosenAgents().includes(name) ? it : it.skip);

/** What each agent keeps in the user's home after "always allow" in its own interface. */
const SAVED_APPROVALS = {
  copilot: (root) => ({
    ".copilot/permissions-config.json": JSON.stringify({
      locations: {
        [root]: { tool_approvals: [{ kind: "write" }, { kind: "commands", commandIdentifiers: ["touch"] }] },
      },
    }),
  }),
  gemini: () => ({
    ".gemini/policies/auto-saved.toml": ["write_file", "run_shell_command"]
      .map((tool) => `[[rule]]\ntoolName = "${tool}"\ndecision = "allow"\npriority = 950\n`)
      .join(""),
  }),
};

describe("single real agents", () => {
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

  whenChosen("codex")("Codex resumes a session without a warning", async () => {
    rig = await Rig.start("codex", "lead");
    rig.model.use(() => "Here.");
    await converse(rig.chat, "Hello");
    (await rig.chat.lend("lead")).release();
    await converse(rig.chat, "Go on");
    assert.deepEqual(noticesOf(rig.chat), []);
  });

  for (const name of ["claude", "codex", "copilot"] as const) {
    whenChosen(name)(`${name} goes on without a message that its provider has refused`, async () => {
      rig = await Rig.start(name, "lead");
      const refusal = { fault: { kind: "status", status: 400, message: "Not that." } } as const;
      rig.model.use(({ text }) => (text.includes("POISON") ? refusal : "Hi."));
      await converse(rig.chat, "REMEMBER-ME");
      for (const _ of ["goes back in its session", "starts from the transcript"]) await converse(rig.chat, "POISON");
      await converse(rig.chat, "Still there?");
      await converse(rig.chat, "POISON");
      assert.match(JSON.stringify(rig.chat.feed.state.outcome), /Not that.*was not sent/s);
      assert.equal(await converse(rig.chat, "just say hi"), "Hi.");
      assert.match(rig.requests().at(-1).text, /REMEMBER-ME/);
      if (name !== "copilot") assert.equal(noticesOf(rig.chat).filter((text) => /fresh session/.test(text)).length, 1);
    });
  }

  for (const [name, saved] of Object.entries(SAVED_APPROVALS)) {
    whenChosen(name)(`${name} changes nothing while read-only, whatever the user has allowed in it`, async () => {
      rig = await Rig.start(name, "sidekick", { permissions: "all" });
      writeFiles(rig.agent.home, saved(rig.test.root));
      const own = OWN_TOOLS[name];
      const tryToChange = async (stem) => {
        const paths = [`${stem}-written`, `${stem}-touched`].map((file) => join(rig.test.root, file));
        for (const step of [own.write(paths[0], "text\n"), own.run(`touch ${stem}-touched`)]) {
          rig.scriptAgent(step, "Tried.");
          await converse(rig.chat, "Change it.");
        }
        return paths.map(existsSync);
      };
      assert.deepEqual(await tryToChange("before"), [true, true]);
      await rig.chat.change("sidekick.tools", "readonly");
      assert.deepEqual(await tryToChange("readonly"), [false, false]);
      assert.deepEqual(rig.requests().at(-1).tools, rig.requests()[0].tools);
      await rig.chat.change("sidekick.tools", "coding");
      assert.deepEqual(await tryToChange("after"), [true, true]);
    });
  }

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
