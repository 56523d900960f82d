import assert from "node:assert/strict";
import { chmodSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readFiles, tempDir } from "../support/temp.ts";
import { closeAll, PIXEL, start, useTools } from "./client.ts";

const edit = (path, oldText, newText) => ["edit", { path, edits: [{ oldText, newText }] }];
const write = (path, content) => ["write", { path, content }];
const bytesOf = ({ agent }, path) => readFileSync(join(agent.cwd, path));
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const gbk = (word) =>
  Buffer.concat([Buffer.from("// "), Buffer.from("d6d0cec48161", "hex"), Buffer.from(`\r\nlet ${word};\r\n`)]);

describe("the built-in agent's file tools", () => {
  afterEach(closeAll);

  it("asks before every call, with the paths that it will use, and does nothing that is denied", async () => {
    const home = tempDir({ "secret.txt": "hidden" });
    const run = await start([], { files: { "a.txt": "one\n" }, env: { HOME: home, USERPROFILE: home } });
    const { agent } = run;
    agent.permit = () => false;
    const results = await useTools(
      run,
      ["read", { path: "~/secret.txt" }],
      ["grep", { pattern: "one" }],
      ["find", { pattern: "*", path: "sub/../.." }],
      ["ls", {}],
      edit("./sub/../a.txt", "one", "two"),
      edit("~/secret.txt", "a guess", ""),
      write("new/b.txt", "b"),
      ["bash", { command: "echo > c.txt" }],
    );
    assert.deepEqual(new Set(results), new Set(["[Fusion] Permission for this call was denied."]));
    const [a, b, secret] = [join(agent.cwd, "a.txt"), join(agent.cwd, "new/b.txt"), join(home, "secret.txt")];
    assert.deepEqual(
      agent.permissions.map(({ kind, locations, command }) => [kind, locations[0]?.path ?? command]),
      [
        ["read", secret],
        ["search", agent.cwd],
        ["search", join(agent.cwd, "..")],
        ["search", agent.cwd],
        ["edit", a],
        ["edit", secret],
        ["edit", b],
        ["execute", "echo > c.txt"],
      ],
    );
    assert.deepEqual(agent.permissions[4].diffs, [{ path: a, oldText: "one\n", newText: "two\n" }]);
    assert.deepEqual(agent.permissions[6].diffs, [{ path: b, oldText: null, newText: "b" }]);
    assert.deepEqual(readFiles(agent.cwd), { "a.txt": "one\n" });
  });

  it("keeps byte order marks, line endings and encodings", async () => {
    const cases = [
      ["\uFEFFa\nb\n", edit("", "b", "c"), "\uFEFFa\nc\n"],
      ["\uFEFFa\n", edit("", "\uFEFFa", "\uFEFFb"), "\uFEFFb\n"],
      ["\uFEFFa\n", write("", "b\n"), "\uFEFFb\n"],
      ["\uFEFFa\n", write("", "\uFEFFb\n"), "\uFEFFb\n"],
      ["a\n", write("", "\uFEFFb\n"), "b\n"],
      ["a\r\nb\r\n", edit("", "a\nb", "a\nc\nd"), "a\r\nc\r\nd\r\n"],
      ["a\r\nb\r\n", write("", "a\nc\n"), "a\r\nc\r\n"],
      ["a\r\nb\nc\r\n", write("", "a\nb\nd\n"), "a\r\nb\nd\r\n"],
      ["a\nb\n", write("", "a\r\nc\r\n"), "a\nc\n"],
      ["“a”  \nb\n", edit("", "b", "$& c"), "“a”  \n$& c\n"],
      [utf16("猫\r\nb\r\n"), edit("", "猫", "é"), utf16("é\r\nb\r\n")],
      [utf16("a\r\n").swap16(), write("", "😀\n"), utf16("😀\r\n").swap16()],
      [gbk("old"), edit("", "let old", "let fresh"), gbk("fresh")],
    ];
    const run = await start([], { files: Object.fromEntries(cases.map(([before], place) => [`${place}`, before])) });
    await useTools(run, ...cases.map((_, place) => ["read", { path: `${place}` }]));
    await useTools(run, ...cases.map(([, [name, args]], place) => [name, { ...args, path: `${place}` }]));
    for (const [place, [, , after]] of cases.entries())
      assert.deepEqual(bytesOf(run, `${place}`), Buffer.from(after), `case ${place}`);
  });

  it("refuses what would damage a file in a legacy encoding", async () => {
    const run = await start([], { files: { g: gbk("old") } });
    const results = [
      ...(await useTools(run, ["read", { path: "g" }])),
      ...(await useTools(run, write("g", "let fresh;"), edit("g", "old", "é"), edit("g", "a\nlet", "let"))),
    ];
    for (const result of results) assert.match(result, /not UTF-8/);
    assert.deepEqual(bytesOf(run, "g"), gbk("old"));
  });

  it("does not overwrite what the user changed while it waited for permission", async () => {
    const run = await start([], { files: { a: "old" } });
    await useTools(run, ["read", { path: "a" }]);
    run.agent.permit = ({ locations }) => !writeFileSync(locations[0].path, "the user's");
    const results = await useTools(run, write("a", "new"), write("b", "new"));
    for (const result of results) assert.match(result, /has just changed/);
    assert.deepEqual(readFiles(run.agent.cwd), { a: "the user's", b: "the user's" });
  });

  it("applies the calls of one answer in order, through links, in the shapes that models send", async () => {
    const run = await start([], { files: { a: "1" } });
    const file = join(run.agent.cwd, "a");
    chmodSync(file, 0o755);
    const { mode } = statSync(file);
    symlinkSync(file, join(run.agent.cwd, "link"));
    const results = await useTools(
      run,
      ["edit", { path: "link", oldText: "1", newText: "2" }],
      ["edit", { path: "a", edits: '[{"oldText":"2","newText":"3"}]' }],
      ["read", { path: "a", offset: "1" }],
      ["read", {}],
      ["read", '{"path": 1'],
      edit("a", "absent", "x"),
      ["teleport", {}],
    );
    assert.deepEqual(results.slice(0, 3), ["Changed.", "Changed.", "3"]);
    assert.match(results[3], /path/);
    assert.deepEqual(
      [...run.agent.calls.values()].slice(3).map(({ status }) => status),
      Array(4).fill("failed"),
    );
    assert.equal(statSync(file).mode, mode);
  });

  it("reads long files in parts and images as images, and refuses what is not text", async () => {
    const long = Array.from({ length: 2500 }, (_, place) => `line ${place + 1}`).join("\n");
    const run = await start([], { files: { long, "p.png": Buffer.from(PIXEL, "base64"), bin: "a\0b", "d/x": "" } });
    const paths = ["long", "p.png", "bin", "d", "absent"];
    const results = await useTools(run, ...paths.map((path) => ["read", { path }]), [
      "read",
      { path: "long", offset: 2500 },
    ]);
    assert.match(results[0], /line 2000\n\[Fusion\] Lines 1-2000 of 2500\. Go on with offset=2001\.$/);
    assert.ok(run.model.turns().at(-1).raw.includes(PIXEL));
    assert.match(results.slice(2).join("\n"), /binary file.*\n.*is a folder.*\n.*no such file.*\nline 2500$/);
  });

  it("searches with no programs at all, within the folder and as git would", async () => {
    const files = {
      ".git/HEAD": "needle",
      ".gitignore": "dist/\r\n*.log\r\n",
      "dist/out.js": "needle",
      "src/.gitignore": "!kept.log",
      "src/a.ts": "one\r\nNeedle(1)\r\nthree\r\n",
      "src/kept.log": "needle",
      "src/deep/b.tsx": utf16("needle"),
      "src/deep/c.bin": "needle\0",
      "x.log": "needle",
      slow: `${"a".repeat(60)}!`,
    };
    const run = await start([], { files, env: { PATH: "" } });
    symlinkSync(tempDir({ "outside.ts": "needle" }), join(run.agent.cwd, "src/link"), "junction");
    const results = await useTools(
      run,
      ["grep", { pattern: "ne+dle", ignoreCase: true }],
      ["grep", { pattern: "Needle(", literal: true, context: 1, glob: "*.ts" }],
      ["grep", { pattern: "needle", path: "dist" }],
      ["grep", { pattern: "^(a+)+$", ignoreCase: true }],
      ["find", { pattern: "src/**/*.{ts,tsx}" }],
      ["ls", { path: "src/deep" }],
    );
    assert.deepEqual(results, [
      "src/a.ts:2:Needle(1)\nsrc/deep/b.tsx:1:needle\nsrc/kept.log:1:needle",
      "src/a.ts:1-one\nsrc/a.ts:2:Needle(1)\nsrc/a.ts:3-three",
      "dist/out.js:1:needle",
      "(nothing found)",
      "src/a.ts\nsrc/deep/b.tsx",
      "b.tsx\nc.bin",
    ]);
  });
});
