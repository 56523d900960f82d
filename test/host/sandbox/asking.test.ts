import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Answer, Question } from "../../../src/fusion/model/questions.ts";
import type { Chat } from "../../../src/fusion/pair/chat.ts";
import { scriptedAgent } from "../../support/agent/index.ts";
import { converse, noticesOf } from "../../support/host.ts";
import { runLongJob } from "../../support/long-job.ts";
import { call } from "../../support/model/server.ts";
import { cleanEnv, pathWithoutSandbox } from "../../support/process.ts";
import { tempDir } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { closePairs, inRole, type PairSetUp, startPair, untilExists } from "../pair.ts";
import { git, repository, usersServer } from "./confined.ts";

const bash = (command: string, more = {}) => call("bash", { command, ...more });

/** Answers the chat's questions in this order, and denies any further one. */
function answering(chat: Chat, ...answers: (string | Answer)[]): Question[] {
  const asked: Question[] = [];
  chat.feed.subscribe((event) => {
    if (event.type !== "question") return;
    const answer = answers[asked.push(event.question) - 1] ?? "deny";
    queueMicrotask(() => chat.answer(event.id, typeof answer === "string" ? { choice: answer } : answer));
  });
  return asked;
}

describe("commands in auto", () => {
  before(function () {
    if (process.platform !== "linux") this.skip();
  });
  afterEach(closePairs);

  function start({ files = {}, config, options, ...scripts }: PairSetUp) {
    const roots: [string] = [repository({ ".gitignore": ".env\ndata", ...files })];
    return startPair({ ...scripts, config: { permissions: undefined, ...config }, options: { roots, ...options } });
  }

  it("ask at most 5 times in a job of 200", async function () {
    this.timeout(600_000);
    const asked = (await runLongJob()).map(({ command }) => command);
    assert.ok(asked.length <= 5, `It asked ${asked.length} times:\n${asked.join("\n")}`);
  });

  it("hold a handoff's check too, which asks for the access that it turns out to need", async () => {
    const check = "sh ci.sh";
    const { chat, host, state } = await start({
      files: { "ci.sh": "echo x >> log; git commit --allow-empty -m checked" },
      lead: [call("sidekick", { message: "Work.", check }), "Done."],
      sidekick: ["Done."],
    });
    const asked = answering(chat, "allow");
    await converse(chat, "Go");
    assert.deepEqual(
      asked.map(({ command }) => command),
      [check],
    );
    assert.equal(readFileSync(join(host.root, "log"), "utf8"), "x\nx\n");
    assert.equal(state.handoffs[0].report.check.result, "passed");
  });

  it("are free, without the providers' keys, and tell the model what was blocked and how to ask", async () => {
    const { chat, host, leadHeard } = await start({
      files: { "data/rows": "1", ".env": "TOKEN=1" },
      options: { env: cleanEnv({ OPENAI_API_KEY: "made-up-key-for-this-test" }) },
      lead: [
        bash("cat /proc/*/environ 2> /dev/null | tee seen > /dev/null"),
        bash("rm -r data"),
        bash("cat .env"),
        "Done.",
      ],
    });
    const asked = answering(chat);
    await converse(chat, "Go");
    assert.match(readFileSync(join(host.root, "seen"), "utf8"), /^(?!.*made-up-key).*PATH=/s);
    assert.match(leadHeard()[2], /may not change or move data\..*access \["outside"\] and a reason/);
    assert.deepEqual(
      asked.map(({ command }) => command),
      ["cat .env"],
    );
  });

  it("may change what the agent has edited, and not what the user has saved meanwhile", async () => {
    const save = () => {
      writeFileSync(join(host.root, "mine"), "typed");
      return bash("rm mine written");
    };
    const { chat, host } = await start({ lead: [call("write", { path: "written", content: "1" }), save, "Done."] });
    await converse(chat, "Go");
    assert.deepEqual(
      ["mine", "written"].map((name) => existsSync(join(host.root, name))),
      [true, false],
    );
  });

  it("ask for a host with a reason, once, for the chat, or always", async () => {
    const server = await usersServer();
    const address = `127.0.0.1:${server.port}`;
    const get = bash(`curl -s ${address}`, { access: [`http://${address}/`], reason: "To fetch the schema" });
    const { chat, host, leadHeard } = await start({ lead: [get, get, get, "Done.", get, "Done.", get, "Done."] });
    const asked = answering(chat, "allow", "chat");
    await converse(chat, "Go");
    assert.equal(asked[0]?.title, `The lead wants to reach ${address}`);
    assert.match(asked[0]?.detail ?? "", /^Its reason: To fetch the schema\n.*adds: Reach/);
    assert.match(leadHeard()[3], /the user's/);
    const [second, third] = [host.host.newChat(), host.host.newChat()];
    const later = [answering(second, "always"), answering(third)];
    for (const other of [second, third]) await converse(other, "Go");
    assert.deepEqual(
      [asked, ...later].map(({ length }) => length),
      [2, 1, 0],
    );
    assert.equal(server.connections, 5);
  });

  it("install a package from the host that the user allows", async () => {
    const source = tempDir({ "package/package.json": '{"name":"tiny","version":"1.0.0"}' });
    const server = await usersServer(0, execFileSync("tar", ["-cz", "-C", source, "package"]));
    const access = [`127.0.0.1:${server.port}`];
    const install = bash(`npm install --no-audit --no-fund http://${access[0]}/tiny.tgz`, { access });
    const { chat, host } = await start({ files: { "package.json": "{}" }, lead: [install, "Done."] });
    answering(chat, "allow");
    await converse(chat, "Go");
    assert.ok(existsSync(join(host.root, "node_modules/tiny/package.json")));
  });

  it("leave a server for the next command, and end with Stop", async () => {
    const serve = `node -e 'http.createServer((_, r) => r.end("up")).listen(4000, () => fs.writeFileSync("ready", ""))' &`;
    const { chat, host, leadHeard } = await start({
      lead: [
        bash(`${serve} ${untilExists("ready")}`),
        bash("curl -s localhost:4000"),
        bash("flock lock sh -c 'touch held; sleep 600'"),
      ],
    });
    chat.send({ text: "Go" });
    await waitFor(() => existsSync(join(host.root, "held")));
    assert.equal(leadHeard()[2], "up");
    await chat.stop();
    await waitFor(() => execFileSync("flock", ["-n", "lock", "true"], { cwd: host.root }));
  });

  it("ask once for everyday git, which lets no other program or destructive option in", async () => {
    const others = ["git add -A && rm -r .git/objects", "git branch -D side", "git reflog expire --expire=now --all"];
    const everyday = ["git add -A", "git commit -qm second && git log | head -1", "git branch side"];
    const { chat, host } = await start({
      lead: [
        bash("touch a"),
        ...everyday.map((each) => bash(each)),
        ...others.map((each) => bash(each, { access: ["git"] })),
        "Done.",
      ],
    });
    const asked = answering(chat, "always");
    await converse(chat, "Go");
    assert.equal(asked[0]?.title, "The lead wants to write to the git repository");
    assert.deepEqual(
      asked.map(({ command }) => command),
      ["git add -A", ...others],
    );
    assert.equal(git(host.root, "log", "--format=%s", "side"), "second\nstart\n");
  });

  it("run outside only when allowed, and bring the user's words for a refusal to the model", async () => {
    const file = join(tempDir(), "made");
    const touch = bash(`echo x >> ${file}`, { access: ["outside"] });
    const { chat, leadHeard } = await start({ lead: [touch, touch, bash("ls", { access: ["*.com"] }), "Done."] });
    const asked = answering(chat, "explain", { choice: "send", values: { words: "Keep it in the project." } }, "allow");
    await converse(chat, "Go");
    assert.equal(asked[0]?.title, "The lead wants to run a command outside the sandbox");
    assert.match(leadHeard()[1], /denied this call, and says: Keep it in the project\./);
    assert.equal(readFileSync(file, "utf8"), "x\n");
    assert.match(leadHeard()[3], /whole host names, not "\*\.com"/);
  });

  it("confine an outside agent's terminals, even the same command twice at once, and ask when it is run again", async () => {
    const agent = scriptedAgent({
      turns: async (turn) => {
        const remove = () => turn.terminal("sleep 0.2; rm data/rows");
        for (const { output } of [...(await Promise.all([remove(), remove()])), await remove()]) turn.note(output);
      },
    });
    const { chat, host } = await start({ files: { "data/rows": "1" }, config: inRole("lead", agent) });
    const asked = answering(chat, "allow");
    await converse(chat, "Go");
    assert.deepEqual(
      agent.notes().map((output) => /run the same command again/.test(output)),
      [true, true, false],
    );
    assert.equal(asked.length, 1);
    assert.ok(!existsSync(join(host.root, "data/rows")));
  });

  it("still ask when an outside agent runs them itself, and send it the user's words", async () => {
    const agent = scriptedAgent({
      turns: [async (turn) => turn.note(Boolean(await turn.run("touch a"))), (turn) => turn.note(turn.text)],
    });
    const { chat } = await start({ config: inRole("lead", agent) });
    answering(chat, "explain", { choice: "send", values: { words: "Call it b." } });
    await converse(chat, "Go");
    assert.equal(agent.notes()[0], false);
    assert.match(agent.notes()[1], /Call it b\./);
  });

  it("ask when there is no sandbox, which is said once, with the fix", async () => {
    const { chat } = await start({
      options: { env: cleanEnv({ PATH: pathWithoutSandbox() }) },
      lead: [bash("ls"), bash("touch a"), bash("touch b"), "Done."],
    });
    const asked = answering(chat);
    await converse(chat, "Go");
    assert.deepEqual(
      asked.map(({ command }) => command),
      ["touch a", "touch b"],
    );
    assert.equal(noticesOf(chat).length, 1);
    assert.match(noticesOf(chat)[0], /no sandbox.*Allow user namespaces/);
  });
});
