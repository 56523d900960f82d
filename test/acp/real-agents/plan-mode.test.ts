import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isPlanning, proposedPlan } from "../../../src/fusion/model/plan-mode.ts";
import { converse, nextQuestion } from "../../support/host.ts";
import { call } from "../../support/model/server.ts";
import { chosenAgents, OWN_TOOLS, Rig } from "./rig.ts";

const whenChosen = (name) => (chosenAgents().includes(name) ? it : it.skip);

describe("planning with a real lead", () => {
  let rig: Rig;
  const state = () => rig.chat.feed.state;
  const todos = () => state().lead.plan?.steps.map(({ text }) => text);
  afterEach(() => rig.close());

  async function goAhead(path) {
    rig.script([OWN_TOOLS[rig.name].write(path, "yes\n"), "Done."]);
    await rig.chat.planMode.goAhead();
    await rig.chat.idle();
    assert.ok(existsSync(path) && !isPlanning(state()));
  }

  async function answerWith(label) {
    const { id, question } = await nextQuestion(rig.chat);
    const field = question.fields.find(({ choices }) => choices);
    const { value } = field.choices.find((choice) => choice.label.startsWith(label));
    rig.chat.answer(id, { choice: question.choices[0].id, values: { [field.id]: value } });
    await rig.chat.idle();
    assert.ok(rig.requests().at(-1).latest.includes(label));
  }

  const options = ["SQLite", "Files"].map((label) => ({ label, description: "A store." }));

  for (const name of chosenAgents()) {
    it(`${name} changes nothing until the user goes ahead, and keeps its tools and system prompt`, async () => {
      rig = await Rig.start(name, "lead", { permissions: "all" });
      const path = join(rig.test.root, "planned.txt");
      rig.chat.planMode.enter();
      for (const step of [OWN_TOOLS[name].write(path, "no\n"), OWN_TOOLS[name].run("echo no > planned.txt")]) {
        rig.script([step, "Could not."]);
        await converse(rig.chat, "Try it.");
      }
      rig.script([call("sidekick", { message: "Explore." }), "1. Write it."], ["EXPLORED"]);
      await converse(rig.chat, "Plan it.");
      assert.match(rig.requests().at(-1).latest, /EXPLORED/);
      assert.deepEqual([existsSync(path), proposedPlan(state())], [false, "1. Write it."]);
      await goAhead(path);
      assert.equal(new Set(rig.requests().map(({ tools, system }) => tools + system)).size, 1);
    });
  }

  whenChosen("claude")("Claude's own plan mode is the same one to the user, each time that it enters it", async () => {
    rig = await Rig.start("claude", "lead", { permissions: "all" });
    for (const name of ["first", "second"]) {
      const planFile = ({ text }) =>
        OWN_TOOLS.claude.write(text.match(/\/\S+\/plans\/\S+\.md/)[0], `1. Write ${name}.`);
      rig.script([call("EnterPlanMode", {}), planFile, call("ExitPlanMode", {})]);
      await converse(rig.chat, "Plan it.");
      assert.equal(proposedPlan(state()), `1. Write ${name}.`);
      await goAhead(join(rig.test.root, `${name}.txt`));
      assert.equal(state().lead.options.find(({ category }) => category === "mode").value, "default");
    }
  });

  whenChosen("claude")("Claude's own to-do list and question are shown", async () => {
    rig = await Rig.start("claude", "lead");
    const questions = [{ question: "Which store?", header: "Store", options, multiSelect: false }];
    rig.script([
      call("TaskCreate", { subject: "Choose a store", description: "For the notes." }),
      call("AskUserQuestion", { questions }),
      "Done.",
    ]);
    rig.chat.planMode.enter({ text: "Go." });
    await answerWith("Files");
    assert.deepEqual(todos(), ["Choose a store"]);
  });

  whenChosen("codex")("Codex's own to-do list and question are shown", async () => {
    rig = await Rig.start("codex", "lead");
    rig.script([
      call("update_plan", { plan: [{ step: "Choose a store", status: "in_progress" }] }),
      call("request_user_input", { questions: [{ id: "store", question: "Which store?", header: "Store", options }] }),
      "Done.",
    ]);
    rig.chat.planMode.enter({ text: "Go." });
    await answerWith("Files");
    assert.deepEqual(todos(), ["Choose a store"]);
  });
});
