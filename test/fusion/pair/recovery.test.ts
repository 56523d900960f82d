import assert from "node:assert/strict";
import { PairChat } from "../../../src/fusion/pair/pair-chat.ts";
import { originAt } from "../../../src/fusion/pair/recovery.ts";
import { settle, World } from "../world.ts";

const spend = { input: 5, output: 0, cacheRead: 0, cacheWrite: 0, cost: 1, basis: "reported" } as const;

describe("a chat whose host died", () => {
  it("shows the handoff as interrupted, withdraws its question, and tells the lead without waking it", async () => {
    const world = new World();
    await world.start();
    await world.dispatch("Work");
    world.sidekick.work({ kind: "execute", command: "npm test", exitCode: 1 });
    world.sidekick.spec.client.update({ type: "usage", spend });
    void world.sidekick.permit({ id: "a", title: "rm", kind: "execute", locations: [] });
    world.chat.assign("Also this");
    await settle();
    await world.reopen();
    await settle();
    assert.deepEqual(
      [world.state.questions, world.state.outcome, world.lead.prompts.length],
      [[], { type: "interrupted" }, 1],
    );
    assert.equal(world.state.sidekick.spend.cost, 1);
    await world.start("Go on");
    assert.match(
      world.lead.prompts[1],
      /Handoff 1 ended: interrupted\..*npm test → exit 1.*Undelivered update: Also this/s,
    );
  });

  it("gives a sidekick that had no checkpoint yet its earlier brief", async () => {
    const world = new World();
    await world.start();
    await world.dispatch("The first brief");
    await world.reopen();
    await world.start();
    await world.dispatch("Carry on");
    assert.match(world.sidekick.prompts[1], /Brief: The first brief.*Carry on$/s);
  });

  it("repeats a report that was on its way to the lead, but not one that had arrived", async () => {
    for (const arrived of [false, true]) {
      const world = new World();
      await world.start();
      world.lead.spec.client.update({ type: "checkpoint", checkpoint: { agent: "builtin", sessionId: "s" } });
      const { reply } = await world.dispatch("Work");
      world.sidekick.finish("The finding");
      await reply;
      if (arrived) world.lead.say("I see");
      await world.reopen();
      await world.start();
      assert.equal(world.lead.prompts[1].includes("The finding"), !arrived);
    }
  });

  it("repeats a report that the lead had just asked for, but not one that came with its prompt", async () => {
    for (const asked of [true, false]) {
      const world = new World();
      await world.start();
      await world.dispatch("Work", false);
      if (!asked) world.lead.finish();
      world.sidekick.finish("The finding");
      await settle();
      world.lead.spec.client.update({ type: "checkpoint", checkpoint: { agent: "builtin", sessionId: "s" } });
      if (asked) await world.tools.read({ block: false }, new AbortController().signal);
      await world.reopen();
      await world.start();
      assert.equal(world.lead.prompts.at(-1)?.includes("The finding"), asked);
    }
  });

  it("keeps the rest of a long report readable", async () => {
    const world = new World();
    await world.start();
    const { reply } = await world.dispatch("Work");
    world.sidekick.finish(`${"x".repeat(24_000)}The rest`);
    await reply;
    world.lead.say("I see");
    await world.reopen();
    await world.start();
    const read = async () => (await world.tools.read({ block: false }, new AbortController().signal)).text;
    assert.equal(await read(), "The rest");
    assert.match(await read(), /you have had every report/);
  });

  it("still sends a message that never reached the lead, once", async () => {
    const world = new World({ reminders: false });
    world.chat.send({ text: "Important", attachments: [{ type: "text", label: "a.txt", text: "x".repeat(5000) }] });
    await settle();
    await world.reopen();
    world.chat.retry();
    await settle();
    world.lead.finish();
    await world.chat.idle();
    await world.start("Next");
    assert.deepEqual(world.lead.context, [`Important\nAttached: a.txt\n\`\`\`\n${"x".repeat(5000)}\n\`\`\``, "Next"]);
  });
});

describe("invocation agents", () => {
  it("store nothing as the lead", async () => {
    const world = new World({ "lead.agent": "passing" });
    await world.start();
    await world.dispatch("Work");
    assert.deepEqual(
      [world.stored, world.lead.spec.contextDir, world.sidekick.spec.contextDir],
      [[], undefined, undefined],
    );
  });

  it("store only briefs, reports and counts as the sidekick, which starts fresh after a reload", async () => {
    const world = new World({ "sidekick.agent": "passing" });
    await world.start();
    const { reply } = await world.dispatch("The brief");
    world.sidekick.say("secret musing");
    world.sidekick.work({ title: "secret title", output: "secret".repeat(1000) });
    world.sidekick.spec.client.update({ type: "usage", spend });
    world.sidekick.finish("The report");
    await reply;
    world.lead.finish();
    await world.chat.idle();
    assert.doesNotMatch(JSON.stringify(world.stored), /secret/);
    await world.reopen();
    await world.start();
    assert.deepEqual([world.state.handoffs[0].report?.message, world.state.sidekick.spend.input], ["The report", 5]);
    assert.match(world.lead.prompts[1], /sidekick starts fresh/);
  });

  it("store no more of the sidekick's calls than its report told the lead, in a fork too", async () => {
    const world = new World({ "sidekick.agent": "passing" });
    await world.start();
    const { reply } = await world.dispatch("The brief");
    world.sidekick.say("secret musing");
    world.sidekick.work({ kind: "execute", command: "echo secret", exitCode: 0 });
    for (let count = 0; count < 11; count++) {
      world.sidekick.work({ kind: "execute", command: `echo ${count} ${"x".repeat(200)} secret`, exitCode: 0 });
      world.sidekick.work({ status: "failed", title: count < 10 ? "Read" : "secret" });
    }
    world.sidekick.finish("The report");
    const told = await reply;
    world.lead.finish();
    await world.chat.idle();
    await world.start("Next");
    assert.doesNotMatch(told, /secret/);
    const fork = PairChat.fork({ ...world.ports, id: "fork" }, originAt(world.chat, world.state.turns[1].id));
    assert.doesNotMatch(JSON.stringify(world.stored), /secret/);
    assert.equal(fork.feed.state.handoffs[0].report?.message, "The report");
    assert.match(JSON.stringify(world.stored), /echo 10 x/);
  });
});

describe("a fork", () => {
  async function chatOfTwoTurns() {
    const world = new World();
    for (const at of ["one", "two"]) {
      await world.start(`Ask ${at}`);
      world.lead.spec.client.update({ type: "usage", spend });
      world.lead.spec.client.update({ type: "checkpoint", checkpoint: { agent: "builtin", sessionId: "s", at } });
      world.lead.finish(`Answer ${at}`);
      await world.chat.idle();
    }
    return world;
  }

  it("resumes a copy at the checkpoint before the message, and counts no spend again", async () => {
    const world = await chatOfTwoTurns();
    const original = JSON.stringify(world.chat.feed.events);
    const fork = PairChat.fork({ ...world.ports, id: "fork" }, originAt(world.chat, world.state.turns[1].id));
    fork.send({ text: "Ask otherwise" });
    await settle();
    assert.deepEqual(world.lead.spec.resume, {
      checkpoint: { agent: "builtin", sessionId: "s", at: "one" },
      fork: { contextDir: "chat/lead" },
    });
    assert.doesNotMatch(JSON.stringify(fork.feed.events), /two/);
    assert.equal(fork.feed.state.lead.spend.cost, null);
    assert.equal(JSON.stringify(world.chat.feed.events), original);
  });

  it("of a fork finds the session in the chat that holds it", async () => {
    const world = await chatOfTwoTurns();
    await world.start("Ask three");
    const fork = PairChat.fork({ ...world.ports, id: "fork" }, originAt(world.chat, world.state.turns[2].id));
    assert.equal(originAt(fork, world.state.turns[1].id).id, "chat");
  });
});
