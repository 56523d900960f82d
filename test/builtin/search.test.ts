import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { converse, TestHost } from "../support/host.ts";
import { scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { cleanEnv } from "../support/process.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

const grep = (pattern, more = {}) => ({ name: "grep", args: { pattern, ...more } });
const find = (pattern, more = {}) => ({ name: "find", args: { pattern, ...more } });

/** Makes each call as the lead, and compares what the model is told. */
async function assertAnswers(root, cases) {
  const model = await startModelServer(steps({ strong: [{ calls: cases.map(([call]) => call) }, "Done."] }));
  const test = new TestHost({ ...scriptedConfig(model.url), enabled: false }, { roots: [root] });
  try {
    await converse(await test.host.newChat(), "Search.");
    const results = model
      .turns()
      .at(-1)
      .messages.filter(({ role }) => role === "tool");
    for (const [place, [call, expected]] of cases.entries()) {
      (expected instanceof RegExp ? assert.match : assert.equal)(
        results[place].text,
        expected,
        `${JSON.stringify(call)} gave ${results[place].text.slice(0, 500)}`,
      );
    }
  } finally {
    await test.close();
    await model.close();
  }
}

describe("the built-in agent's search", () => {
  it("shows nothing that git ignores, whatever the glob, and all that it tracks", async () => {
    const root = tempDir({
      ".gitignore": "*.log\n",
      "a.log": "key",
      "kept.log": "key",
      secret: "key",
      "secret.txt": "key",
    });
    for (const args of [["init"], ["add", "-f", "kept.log"]])
      execFileSync("git", args, { cwd: root, env: cleanEnv(), stdio: "ignore" });
    writeFiles(root, { ".git/info/exclude": "secret*\n" });
    await assertAnswers(root, [
      [grep("key"), "kept.log:1:key"],
      [grep("key", { glob: "*.log" }), "kept.log:1:key"],
      [grep("key", { glob: "secret" }), "(nothing found)"],
      [find("*.txt"), "(nothing found)"],
      [find("*"), ".gitignore\nkept.log"],
    ]);
  });

  it("matches globs within the project, wherever that lies", async () => {
    const root = join(tempDir(), "src", "project");
    writeFiles(root, { "src/a.ts": "", "src/deep/b.tsx": "", "test/c.ts": "", "pkg/src/d.ts": "", "e.ts": "" });
    await assertAnswers(root, [
      [find("src/**/*.ts"), "pkg/src/d.ts\nsrc/a.ts"],
      [find("./src/**/*.{ts,tsx}"), "src/a.ts\nsrc/deep/b.tsx"],
      [find("src/*.ts", { path: "src" }), "src/a.ts"],
      [find(join(root, "*.ts")), "e.ts"],
      [find("{test/x/y,src/deep}/*"), "src/deep/b.tsx"],
      [find("!*.ts"), "src/deep/b.tsx"],
      [find("deep/"), "src/deep/b.tsx"],
      [find("*.ts", { limit: 1 }), "e.ts\n[Fusion] There are more than these 1. Narrow the search."],
      [find("*", { path: "absent" }), /no such file/],
    ]);
  });

  it("takes globs as people write them", async () => {
    const names = ["app/(shop)/[[...all]]/x.js", "app/[id]/page.tsx", "a,b.md", "pkg/src/c.ts", "src/a.ts", "v1.txt"];
    const root = tempDir(Object.fromEntries(names.map((name) => [name, "key"])));
    const typescript = "app/[id]/page.tsx\npkg/src/c.ts\nsrc/a.ts";
    await assertAnswers(root, [
      [find("app/[id]/page.tsx"), "app/[id]/page.tsx"],
      [find("app/\\[id\\]/*"), "app/[id]/page.tsx"],
      [find("app/[id]/*.[jt]sx"), "app/[id]/page.tsx"],
      [find(join(root, "app/[id]/*")), "app/[id]/page.tsx"],
      [find("app/(shop)/[[...all]]/*.js"), "app/(shop)/[[...all]]/x.js"],
      [grep("key", { glob: "app/[id]/*.tsx" }), "app/[id]/page.tsx:1:key"],
      [find("v[0-9].txt"), "v1.txt"],
      ...["*.ts,*.tsx", "*.ts, *.tsx", "*.ts *.tsx", "*.{ts, tsx}", "*.(ts|tsx)", "*.+(ts|tsx)"].map((glob) => [
        find(glob),
        typescript,
      ]),
      [find("*.{txt}"), "v1.txt"],
      [find("*.ts,!pkg/**"), "src/a.ts"],
      [find("!app/**,!*.{ts, md}"), "v1.txt"],
      [find("a,b.md"), "a,b.md"],
      [find("/src/*.ts"), "src/a.ts"],
      [find("/src/*.ts", { path: "src" }), "src/a.ts"],
      [find("/src/*.ts", { path: "pkg" }), "pkg/src/c.ts"],
    ]);
  });

  it("takes JavaScript's patterns, in any encoding, and says what is wrong with a bad one", async () => {
    const root = tempDir({
      a: "\uFEFFone\r\n  f(x) {\r\n<b>é/</b>\r\n--flag",
      be: Buffer.from("\uFEFF猫 two\r\n", "utf16le").swap16(),
      old: Buffer.from("caf\xe9 three\n", "latin1"),
    });
    await assertAnswers(root, [
      [grep("^one$"), "a:1:one"],
      [grep("(?<=f\\()x(?!y)", { context: 1 }), "a:1-one\na:2:  f(x) {\na:3-<b>é/</b>"],
      [grep("\\) {$"), "a:2:  f(x) {"],
      [grep("\\<b\\>\\u00e9(?=\\/)[^]"), "a:3:<b>é/</b>"],
      [grep("--flag", { literal: true }), "a:4:--flag"],
      [grep("猫 TWO$", { ignoreCase: true }), "be:1:猫 two"],
      [grep("caf. three"), "old:1:caf\uFFFD three"],
      [grep("f(x"), "The pattern is no regular expression: unclosed group. Escape it, or set literal."],
    ]);
  });

  it("answers for huge files and lines, within bounds", async () => {
    const root = tempDir({
      "big.log": Buffer.concat([Buffer.alloc(68_000_000, "0123456789012345678\n"), Buffer.from("the end\n")]),
      "code/min.js": `${"é,".repeat(1_000_000)}x=1;${"b,".repeat(1000)}`,
      "code/plain.js": "x\n",
      "slow/a": `${"a".repeat(60)}!\n`,
    });
    await assertAnswers(root, [
      [grep("the end", { path: "big.log" }), "big.log:3400001:the end"],
      [grep(".*x.*", { path: "code" }), /^code\/min\.js:1:[é,]{300}…\ncode\/plain\.js:1:x$/],
      [grep("x=1"), /^code\/min\.js:1:…[é,]+x=1;[b,]+…$/],
      [grep("0", { limit: 2 }), /^big\.log:1:\d+\nbig\.log:2:\d+\n\[Fusion\] There are more than these 2\./],
      [grep("^(?=a)(a+)+$", { path: "slow" }), /Not everything could be searched\. a: .*limit/],
    ]);
  });
});
