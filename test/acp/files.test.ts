import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { closeFixtures, Fixture } from "./fixture.ts";

/** Each prompt is a list of requests, so one process serves a whole test. */
const relay = {
  turns: async (turn) => {
    for (const [method, params] of JSON.parse(turn.text)) await turn.request(method, params).catch(() => {});
  },
};

function workspace(files, setup = {}) {
  const f = new Fixture(relay, { roots: [tempDir(files)], ...setup });
  const ask = async (method, params) => {
    await f.prompt(JSON.stringify([[method, { ...params, path: join(f.root, params.path) }]]));
    return f.answers(method).at(-1);
  };
  return Object.assign(f, {
    read: (path, range) => ask("fs/read_text_file", { path, ...range }),
    write: (path, content) => ask("fs/write_text_file", { path, content }),
    bytes: (path) => readFileSync(join(f.root, path)),
  });
}

describe("the style of a file that is written", () => {
  afterEach(closeFixtures);
  const cases = {
    "keeps a byte order mark": ["\uFEFFa\n", "b\n", "\uFEFFb\n"],
    "never doubles a mark": ["\uFEFFa\n", "\uFEFFb\n", "\uFEFFb\n"],
    "adds no mark": ["a\n", "\uFEFFb\n", "b\n"],
    "keeps CRLF": ["a\r\nb\r\n", "a\nc\n", "a\r\nc\r\n"],
    "never doubles a CR": ["a\r\nb\r\n", "a\r\nc\n", "a\r\nc\r\n"],
    "keeps each line's own ending where they are mixed": ["a\r\nb\nc\r\nd", "a\nb\nX\nc\nd", "a\r\nb\nX\r\nc\r\nd"],
    "is the agent's for a new file": [undefined, "\uFEFFa\r\n", "\uFEFFa\r\n"],
  };
  for (const [name, [before, after, written]] of Object.entries(cases)) {
    it(name, async () => {
      const f = workspace(before === undefined ? {} : { "a.txt": before });
      await f.write("a.txt", after);
      assert.equal(f.bytes("a.txt").toString(), written);
    });
  }
});

describe("files that an agent reads and writes through Fusion", () => {
  afterEach(closeFixtures);

  it("come without their mark, by lines, and go back in their own style", async () => {
    const f = workspace({ "a.txt": "\uFEFFone\r\ntwo\r\nthree" });
    assert.deepEqual(await f.read("a.txt"), { content: "one\r\ntwo\r\nthree" });
    assert.deepEqual(await f.read("a.txt", { line: 2, limit: 1 }), { content: "two\r\n" });
    await f.write("a.txt", "one\n2\nthree");
    assert.equal(f.bytes("a.txt").toString(), "\uFEFFone\r\n2\r\nthree");
    await f.write("new/b.txt", "b");
    assert.equal(f.bytes("new/b.txt").toString(), "b");
    assert.deepEqual(
      f.calls.map(({ kind, status }) => `${kind} ${status}`),
      ["edit done", "edit done"],
    );
  });

  it("stay UTF-16, in either byte order", async () => {
    const little = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
    const f = workspace({ "le.txt": little("猫\r\n"), "be.txt": little("猫\r\n").swap16() });
    for (const name of ["le.txt", "be.txt"]) {
      assert.deepEqual(await f.read(name), { content: "猫\r\n" });
      await f.write(name, "猫\n犬\n");
    }
    assert.deepEqual([f.bytes("le.txt"), f.bytes("be.txt").swap16()], [little("猫\r\n犬\r\n"), little("猫\r\n犬\r\n")]);
  });

  it("take a change to the ASCII of a legacy encoding, and keep every other byte", async () => {
    const latin = (text) => Buffer.from(text, "latin1");
    const f = workspace({ "a.txt": latin("caf\xe9\r\nold\r\nna\xefve\r\n") });
    const { content } = await f.read("a.txt");
    await f.write("a.txt", content.replace("old", "new"));
    assert.deepEqual(f.bytes("a.txt"), latin("caf\xe9\r\nnew\r\nna\xefve\r\n"));
    assert.match(await f.write("a.txt", content.replace("caf", "th")), /not UTF-8/);
  });

  it("are left alone in a legacy encoding, too large, or not files", async () => {
    const gbk = Buffer.from([0xd6, 0xd0, 0xce, 0xc4, 0x20, 0x61]);
    const f = workspace({
      "gbk.txt": gbk,
      "big.txt": Buffer.alloc(65 << 20),
      "dir/a": "",
      "a.bin": Buffer.from([0, 0xff, 1]),
    });
    assert.match(await f.read("a.bin"), /not a text file/);
    assert.deepEqual(await f.read("gbk.txt"), { content: `${"\uFFFD".repeat(4)} a` });
    assert.match(await f.write("gbk.txt", "中文 b"), /not UTF-8/);
    assert.deepEqual(f.bytes("gbk.txt"), gbk);
    assert.match(await f.read("big.txt"), /larger than 64 MB/);
    assert.match(await f.read("dir"), /is a folder/);
    assert.match(await f.read("absent"), /Resource not found/);
  });

  it("come from the editor only while unsaved, and never replace unsaved text that the agent has not read", async () => {
    const buffer = { text: undefined };
    const editor = {
      unsavedText: () => buffer.text,
      replaceUnsaved: async (path, text) => {
        buffer.text = undefined;
        writeFileSync(path, text);
      },
    };
    const f = workspace({ "a.txt": "old" }, { editor });
    writeFileSync(join(f.root, "a.txt"), "changed on disk");
    assert.deepEqual(await f.read("a.txt"), { content: "changed on disk" });
    buffer.text = "typed";
    assert.match(await f.write("a.txt", "agent"), /unsaved changes/);
    assert.deepEqual(await f.read("a.txt"), { content: "typed" });
    buffer.text = "typed more";
    assert.match(await f.write("a.txt", "typed, agent"), /unsaved changes/);
    await f.read("a.txt");
    await f.write("a.txt", "typed more, agent");
    assert.deepEqual([buffer.text, f.bytes("a.txt").toString()], [undefined, "typed more, agent"]);
  });

  it("need permission, and are not overwritten if they change while the user decides", async () => {
    const f = workspace({ "a.txt": "old" });
    f.permit = () => false;
    assert.match(await f.read("a.txt"), /denied/);
    assert.match(await f.write("b.txt", "b"), /denied/);
    assert.ok(!existsSync(join(f.root, "b.txt")));
    f.permit = () => writeFileSync(join(f.root, "a.txt"), "the user's") ?? true;
    assert.match(await f.write("a.txt", "new"), /changed while/);
    assert.equal(f.bytes("a.txt").toString(), "the user's");
  });

  it("are asked about once for an allowed edit, which covers no other file and no later write", async () => {
    const turns = async (turn) => {
      const write = (name) => turn.request("fs/write_text_file", { path: `${turn.session.cwd}/${name}`, content: "x" });
      const call = turn.tool({ title: "Edit a", kind: "edit", locations: [{ path: "a" }] });
      await call.permit();
      await write("a");
      await write("b");
      await call.done();
      await write("a");
    };
    const f = new Fixture({ turns });
    await f.prompt();
    assert.deepEqual(
      f.permits.map(({ title }) => title),
      ["Edit a", `Write ${join(f.root, "b")}`, `Write ${join(f.root, "a")}`],
    );
  });
});

describe("commands that an agent runs through Fusion", () => {
  afterEach(closeFixtures);

  it("show their output and exit code in the call, cut between characters", async () => {
    const turns = async (turn) => {
      const bytewise = `process.exitCode = 4; [...Buffer.from("ab猫😀")].forEach((byte, i) => setTimeout(() => process.stdout.write(Uint8Array.of(byte)), 5 * i))`;
      for (const outputByteLimit of [100, 6])
        turn.note(await turn.terminal(process.execPath, ["-e", bytewise], { outputByteLimit }));
    };
    const f = new Fixture({ turns });
    await f.prompt();
    assert.deepEqual(
      f.agent.notes().map(({ output, truncated }) => [output, truncated]),
      [
        ["ab猫😀", false],
        ["😀", true],
      ],
    );
    assert.deepEqual([f.calls[0].output, f.calls[0].exitCode, f.calls[0].status], ["ab猫😀", 4, "failed"]);
  });

  it("are asked about once, with their environment in sight, and do not run when refused", async () => {
    const turns = async (turn) => {
      await turn.tool({ title: "Run", kind: "execute", rawInput: { command: "echo one" } }).permit();
      await turn.terminal("echo", ["one"]);
      await turn.terminal("echo two > two.txt", [], { env: [{ name: "A", value: "b c" }] }).catch(() => {});
    };
    const f = new Fixture({ turns });
    f.permit = ({ command }) => command === "echo one";
    await f.prompt();
    assert.deepEqual(
      f.permits.map(({ command }) => command),
      ["echo one", 'A="b c" echo two > two.txt'],
    );
    assert.ok(!existsSync(join(f.root, "two.txt")));
  });

  it("end when the turn is stopped", async () => {
    const turns = (turn) =>
      turn.terminal(process.execPath, ["-e", "console.log(process.pid); setTimeout(() => {}, 6e5)"]);
    const f = new Fixture({ turns });
    const stop = new AbortController();
    const outcome = f.prompt("Go.", stop.signal);
    const pid = await waitFor(() => Number(f.calls[0].output));
    stop.abort();
    await outcome;
    assert.deepEqual([isAlive(pid), f.calls[0].status], [false, "cancelled"]);
  });
});
