import assert from "node:assert/strict";
import { cpSync, statSync } from "node:fs";
import { join } from "node:path";
import { changesOf } from "../../src/editor/review/subject.ts";
import { doubtAbout } from "../../src/fusion/model/changes.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser } from "../support/cli.ts";
import { converse, nextQuestion, TestHost } from "../support/host.ts";
import { call, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { closePairs, held, inRole, startPair } from "./pair.ts";

const brief = call("sidekick", { message: "Task" });
const bash = (command: string) => call("bash", { command });
const write = (path: string, content: string) => call("write", { path, content });
const described = ({ files }) => files.map((file) => `${file.path}: ${doubtAbout(file) ?? file.author}`);

/** Writes until the disk's clock, which may be coarse, has moved past all that came before. */
function writeLater(root: string, name: string, text: string) {
  const begun = Date.now() + 5;
  return waitFor(() => {
    writeFiles(root, { [name]: text });
    return statSync(join(root, name)).ctimeMs > begun;
  });
}

describe("the changes of a handoff", () => {
  afterEach(closePairs);

  it("name the command that wrote, moved or removed each file, and restore asks for each command", async () => {
    const commands = ["rm gone.txt", "echo 1 >> edited.txt; echo 1 > made.txt", "mv old new"];
    const { chat, state, host, leadHeard } = await startPair({
      files: { "gone.txt": "0\n", "old/inner.txt": "0\n" },
      lead: [brief, "Done."],
      sidekick: [write("edited.txt", "0\n"), ...commands.map(bash), write("z.txt", "0\n"), "Done."],
    });
    await converse(chat, "Go");
    assert.equal(
      leadHeard()[1].split("\n")[1],
      "[Fusion] Fusion saw 5 tool calls; changed z.txt (added, +1 -0); " +
        `changed by \`${commands[1]}\`: edited.txt (added, +2 -0), made.txt (added, +1 -0); ` +
        "changed by `rm gone.txt`: gone.txt (deleted, +0 -1); " +
        "changed by `mv old new`: new/inner.txt (added, +1 -0), old/inner.txt (deleted, +0 -1)",
    );
    const { items } = await host.host.workspace.planRestore([state.turns[0].changes]);
    assert.deepEqual(
      items.map(({ path, status, command }) => [path, status, command]),
      [
        ["edited.txt", "ask", commands[1]],
        ["gone.txt", "ask", commands[0]],
        ["made.txt", "ask", commands[1]],
        ["new/inner.txt", "ask", commands[2]],
        ["old/inner.txt", "ask", commands[2]],
        ["z.txt", "safe", undefined],
      ],
    );
  });

  it("hold a file that the user saved before allowing its removal", async () => {
    const { chat, state, host, leadHeard } = await startPair({
      files: { "a.txt": "old\n" },
      config: { permissions: "edits" },
      lead: [brief, "Done."],
      sidekick: [bash("rm a.txt"), "Done."],
    });
    chat.send({ text: "Go" });
    const { id } = await nextQuestion(chat);
    writeFiles(host.root, { "a.txt": "saved\n" });
    host.host.workspace.userSaved("a.txt");
    chat.answer(id, { choice: "allow" });
    await chat.idle();
    assert.match(leadHeard()[1], /changed a\.txt \(deleted, \+0 -1, mixed authors: `rm a\.txt` and someone else\)/);
    const { workspace } = host.host;
    await workspace.applyRestore(chat.id, await workspace.planRestore([state.turns[0].changes]), ["a.txt"]);
    assert.deepEqual(readFiles(host.root), { "a.txt": "old\n" });
  });

  it("count an edit from what the user saved before it, and are mixed if the user saved after one", async () => {
    const [first, second] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const edit = (path: string) => call("edit", { path, edits: [{ oldText: "old", newText: "new" }] });
    const { chat, state, host, model } = await startPair({
      files: { after: "old\n", before: "old\n", ".gitignore": "ignored", ignored: "old\n" },
      lead: [brief, "Done."],
      sidekick: [
        { ...edit("before"), hold: first.promise },
        ...["after", "ignored", "made"].map(edit),
        { text: "Done.", hold: second.promise },
      ],
    });
    const { workspace } = host.host;
    const save = (name: string, text: string) => {
      workspace.userWillSave(name);
      writeFiles(host.root, { [name]: text });
      workspace.userSaved(name);
    };
    const answered = converse(chat, "Go");
    await waitFor(() => model.turns("cheap").length === 1 && state.handoff.before);
    for (const name of ["before", "ignored", "made"]) save(name, "mine\nold\n");
    first.resolve();
    await waitFor(() => model.turns("cheap").length === 5);
    save("after", "mine\nnew\n");
    second.resolve();
    await answered;
    for (const changes of [state.handoffs[0].report.evidence.changes, state.turns[0].changes]) {
      assert.deepEqual(described(changes), ["after: mixed authors", "before: sidekick", "made: sidekick"]);
      assert.deepEqual([changes.files[1].added, changes.files[1].removed], [1, 1]);
    }
    await workspace.applyRestore(chat.id, await workspace.planRestore([state.turns[0].changes]), ["before", "made"]);
    const { before, made } = readFiles(host.root);
    assert.deepEqual([before, made], ["mine\nold\n", "mine\nold\n"]);
  });

  it("name the one edit before a build's many files", async () => {
    const { chat, leadHeard } = await startPair({
      lead: [brief, "Done."],
      sidekick: [bash("for n in $(seq 200); do : > a$n; done"), write("z.txt", "0\n"), "Done."],
    });
    await converse(chat, "Go");
    assert.match(leadHeard()[1], /; changed z\.txt \(added, \+1 -0\); changed by `for .* and 160 more\n/);
  });

  it("claim nothing of ignored files", async () => {
    const { chat, leadHeard } = await startPair({
      files: { ".gitignore": "data", data: "0" },
      lead: [brief, "Done."],
      sidekick: [bash("rm data"), "Done."],
    });
    await converse(chat, "Go");
    assert.match(leadHeard()[1], /1 tool call; no change in the workspace's files \(ignored ones are not checked\)/);
  });

  it("can be reviewed while it runs, and after a kill keep their authors and leave out what came later", async () => {
    const last = held("Done.");
    const { chat, state, host, model } = await startPair({
      files: { "a.txt": "old\n" },
      lead: [write("lead.txt", "1\n"), brief, "Done."],
      sidekick: [call("read", { path: "a.txt" }), write("a.txt", "new\n"), bash("echo 1 > b.txt"), last.step],
    });
    chat.send({ text: "Go" });
    await waitFor(() => model.turns("cheap").length === 4 && chat.feed.events.at(-1).type !== "tool");
    const ofHandoff = ["a.txt: sidekick", "b.txt: by echo 1 > b.txt"];
    const ofTurn = [ofHandoff[0], "lead.txt: lead", ofHandoff[1]];
    const reviewed = async (ids: object) =>
      (await changesOf(chat, { conversationId: chat.id, title: "", ...ids })).map(described);
    assert.deepEqual(await reviewed({ handoffId: state.handoff.id }), [ofHandoff]);
    assert.deepEqual(await reviewed({ turnId: state.turns[0].id }), [ofTurn]);
    assert.deepEqual(await reviewed({}), [ofTurn]);

    // The storage as a kill would leave it, but for the dead writer's lock.
    const stateDir = tempDir();
    cpSync(host.stateDir, stateDir, { recursive: true, filter: (path) => !path.endsWith("lock") });
    await writeLater(host.root, "later.txt", "user\n");
    const reopened = new TestHost(host.config, { roots: [host.root], stateDir });
    try {
      const { handoffs, turns } = (await reopened.host.openChat(chat.id)).feed.state;
      assert.deepEqual(described(handoffs[0].report.evidence.changes), ofHandoff);
      assert.deepEqual(described(turns[0].changes), ofTurn);
    } finally {
      await reopened.close();
    }
  });

  it("are not restored unasked where the user's change lies beneath an unasked edit", async () => {
    const agent = scriptedAgent({
      asksToWrite: false,
      turns: async (turn) => {
        await turn.gate("edited");
        for (const name of ["alone", "shared"]) await turn.write(name, `${await turn.read(name)}agent\n`);
      },
    });
    const { chat, state, host } = await startPair({
      files: { alone: "0\n", shared: "0\n" },
      config: inRole("sidekick", agent),
      lead: [brief, "Done."],
    });
    const answered = converse(chat, "Go");
    await agent.reached("edited");
    writeFiles(host.root, { shared: "user\n0\n" });
    agent.open("edited");
    await answered;
    assert.deepEqual(described(state.turns[0].changes), ["alone: sidekick", "shared: mixed authors"]);
  });

  it("are null in --json while snapshots are off", async () => {
    const model = await startModelServer(steps({ strong: [brief, "Done."], cheap: ["Done."] }));
    try {
      const user = new CliUser(scriptedSettings(model.url));
      user.folder = user.env.HOME;
      const { handoffs } = JSON.parse((await user.run("run", "--json", "Go")).stdout);
      assert.equal(handoffs[0].files, null);
      assert.match(handoffs[0].report, /file changes are unknown: File snapshots are off/);
    } finally {
      await model.close();
    }
  });
});
