import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { PROFILES } from "../../src/acp/outside/profiles.ts";
import { Conventions } from "../../src/conventions/conventions.ts";
import { PLACES } from "../../src/conventions/places.ts";
import { touchedByCommand, touchedByMessage } from "../../src/conventions/rules/touched.ts";
import { projectRoot } from "../support/process.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

const headed = (header, body) => `---\n${header}\n---\n${body}\n`;
/** Each rule's text in these tests is one word in angle brackets. */
const wordsIn = (text) => [...text.matchAll(/<([\w-]+)>/g)].map(([, word]) => word).join(" ");

function open(files, { home = {}, at = "", others = [], env = {} } = {}) {
  const top = tempDir({ ".git/HEAD": "", ...files });
  const HOME = tempDir(home);
  const roots = [join(top, at), ...others];
  const config = () => ({ mcpServers: {}, providers: {} });
  const conventions = new Conventions({
    roots,
    stateDir: tempDir(),
    globalDir: tempDir(),
    config,
    home: projectRoot,
    env: { HOME, ...env },
  });
  const warnings = new Set();
  const warn = (text) => void warnings.add(text);
  const covering = (paths, names = []) =>
    conventions.rules.covering(
      paths.map((path) => join(top, path)),
      names,
      warn,
    );
  return {
    ...{ top, HOME, conventions, warn, covering },
    warnings: () => [...warnings].sort(),
    standing: () => conventions.rules.standing(warn),
    rulesOf: (path) => wordsIn(JSON.stringify(covering([path]))),
  };
}

describe("rule files", () => {
  it("of every product apply always: the user's first, then from the repository's root inward", () => {
    const { standing, warnings } = open(
      {
        "AGENTS.md": "<replaced>",
        "AGENTS.override.md": "<override>",
        "app/agents.md": "<agents>",
        "app/CLAUDE.md": "<claude>",
        "app/.claude/CLAUDE.md": "<dot-claude>",
        "app/CLAUDE.local.md": "<local>",
        "app/.claude/rules/deep/a.md": "<claude-rule>",
        "app/.github/copilot-instructions.md": "<copilot>",
        "app/.github/instructions/a.instructions.md": headed('applyTo: "**"', "<copilot-all>"),
        "app/.Cursor/Rules/A.MDC": headed("description:\nglobs:\nalwaysApply: true", "<cursor>"),
        "app/.cursorrules": "<legacy>",
        "app/.clinerules": "<cline>",
        "app/below/AGENTS.md": "<below>",
        "beside/AGENTS.md": "<beside>",
      },
      {
        at: "app",
        others: [tempDir({ ".clinerules/a.txt": "<other-root>" })],
        home: { ".codex/AGENTS.md": "<codex>", ".claude/CLAUDE.md": "<mine>", "Documents/Cline/Rules/a.md": "<docs>" },
      },
    );
    assert.equal(
      wordsIn(standing()),
      "codex mine docs override agents claude dot-claude local claude-rule copilot copilot-all cursor legacy cline other-root",
    );
    assert.deepEqual(warnings(), []);
  });

  it("cover the files that their folder or their globs name", () => {
    const { rulesOf, standing } = open(
      {
        "pkg/AGENTS.md": "<pkg>",
        "pkg/src/CLAUDE.md": "<pkg-src>",
        "pkg/.cursor/rules/near.mdc": headed("globs: src/*.css", "<near>"),
        "pkg/.cursor/rules/far.mdc": headed("globs: pkg/src/*.css", "<far>"),
        "node_modules/x/AGENTS.md": "<dependency>",
        ".cursor/rules/ts.mdc": headed(
          "description: Use when: typing\nglobs: *.ts, *.{tsx,mts}\nalwaysApply: false",
          "<ts>",
        ),
        ".claude/rules/api.md": headed('paths:\n  - **/api/**\n  - "!**/*.test.*"', "<api>"),
        ".claude/rules/route.md": headed('paths: ["app/[id]/**", ./top.md]', "<route>"),
        ".github/instructions/py.instructions.md": headed("applyTo: '**/*.py,docs/**'", "<py>"),
        ".clinerules/go.md": headed("paths: [*.go, *.mod]", "<go>"),
      },
      { home: { ".claude/rules/sql.md": headed("paths: db/*.sql", "<sql>") } },
    );
    const expected = {
      "pkg/a.txt": "pkg",
      "pkg/src/a.css": "pkg far near pkg-src",
      "src/a.css": "",
      "pkg2/a.txt": "",
      "new/deep/a.mts": "ts",
      "x/api/a.js": "api",
      "x/api/a.test.js": "",
      "app/[id]/page.js": "route",
      "top.md": "route",
      "x/top.md": "",
      "a.py": "py",
      "docs/a.txt": "py",
      "go.mod": "go",
      "db/a.sql": "sql",
      "node_modules/x/a.ts": "",
      "../a.ts": "",
      "pkg/AGENTS.md": "",
    };
    assert.deepEqual(Object.fromEntries(Object.keys(expected).map((path) => [path, rulesOf(path)])), expected);
    assert.equal(standing(), "");
  });

  it("are not the workflows, skills, hooks and notes that lie among them", async () => {
    const { conventions, standing, rulesOf, covering, warn } = open(
      {
        ".clinerules/style.md": "<style>",
        ".clinerules/ci/workflows/a.md": "<ci>",
        ".clinerules/workflows/release.md": "<release>",
        ".clinerules/Skills/x/SKILL.md": "<x>",
        ".clinerules/hooks/notes.txt": "<hooks>",
        ".cline/skills/y/SKILL.md": "<y>",
        ".claude/skills/z/AGENTS.md": "<part-of-a-skill>",
        ".claude/commands/agents.md": "<command>",
        ".cursor/rules/README.md": headed("alwaysApply: true", "<readme>"),
        ".cursor/rules/a.md": headed("alwaysApply: true", "<plain>"),
        ".cursor/rules/api/RULE.md": headed("globs: *.ts", "<api>"),
      },
      { home: { "Documents/Cline/Workflows/mine.md": "<mine>", ".cline/skills/own/SKILL.md": "<own>" } },
    );
    assert.equal(wordsIn(standing()), "plain style ci");
    assert.deepEqual(["a.ts", ".claude/skills/z/SKILL.md", ".claude/commands/b.md"].map(rulesOf), ["api", "", ""]);
    assert.equal(wordsIn(JSON.stringify(covering([], ["api"]))), "api");
    const others = (await conventions.list(warn)).filter(({ kind }) => kind !== "rule");
    assert.equal(others.map(({ name }) => name).join(), "y,x,own,/agents,/release,/mine");
  });

  it("take globs with spaces in braces, and with groups", () => {
    for (const [glob, fitting, other] of [
      ["*.{ts, tsx}", "src/ui/a.tsx", "a.js"],
      ["{ src , lib }/*.{ts}", "src/a.ts", "a.ts"],
      ["src/**/*.@(ts|tsx)", "src/ui/a.tsx", "src/a.js"],
      ["**/*.(js|ts)?(x)", "a.tsx", "a.css"],
      ["*.+(js|ts)", "a.ts", "a.tsx"],
      ["src/**/!(*.test|*.spec).ts", "src/ui/a.ts", "src/ui/a.spec.ts"],
      ["!(docs)/*.md", "src/a.md", "docs/a.md"],
      ["app/(shop)/**", "app/(shop)/a.ts", "app/shop/a.ts"],
      ["{{name}}/**", "{{name}}/a.ts", "a.ts"],
    ]) {
      const { rulesOf } = open({ ".cursor/rules/a.mdc": headed(`globs: ${glob}`, "<a>") });
      assert.deepEqual([rulesOf(fitting), rulesOf(other)], ["a", ""], glob);
    }
  });

  it("import from sentences that set no space around a name", () => {
    const files = { "docs/a.md": "<a>", "b.json": "<b>", "Node.js入門・上.md": "<c>" };
    for (const [text, words, warned = []] of [
      ["参照：@docs/a.md", "a"],
      ["@docs/a.md。", "a"],
      ["@docs/a.md—then “@b.json”", "a b"],
      ["詳細は@docs/a.md、@b.jsonと@Node.js入門・上.mdを参照", "a b c"],
      ["@docs/a.md's list, josé@b.json", "a"],
      ["（@gone.md）を参照", "", ["@gone.md in CLAUDE.md is not loaded: there is no such file."]],
    ] as const) {
      const { standing, warnings } = open({ ...files, "CLAUDE.md": text });
      assert.deepEqual([wordsIn(standing()), warnings()], [words, warned], text);
    }
  });

  it("keep their globs whatever else a header that is not quite YAML holds", () => {
    const headers = {
      comment: "globs: *.ts # typed, and checked",
      "comment-line": "globs: *.ts\n# Off for now\nalwaysApply: false",
      "comment-item": 'globs:\n  # Typed\n  - "*.ts" # all\n  - *.js',
      indented: "  globs: *.ts\n  alwaysApply: false",
      list: 'description: Use when: typing\nglobs: [\n  "*.ts",\n  "*.js"\n]',
      wrapped: "description: One line\nand another\nglobs: *.ts",
    };
    const files = Object.entries(headers).map(([name, text]) => [
      `.cursor/rules/${name}.mdc`,
      headed(text, `<${name}>`),
    ]);
    const { rulesOf, warnings } = open(Object.fromEntries(files));
    assert.deepEqual([rulesOf("a.ts").split(" ").sort(), warnings()], [Object.keys(headers).sort(), []]);
  });

  it("are found where CLAUDE_CONFIG_DIR and CODEX_HOME say, as are skills, commands and servers", async () => {
    const CODEX_HOME = tempDir({ "AGENTS.md": "<codex>" });
    const CLAUDE_CONFIG_DIR = tempDir({
      "CLAUDE.md": "<claude>",
      "skills/a/SKILL.md": "Skill.",
      "commands/b.md": "Command.",
      ".claude.json": '{ "mcpServers": { "c": { "command": "c" } } }',
    });
    const home = { ".claude/CLAUDE.md": "<unused>", ".codex/AGENTS.md": "<unused>" };
    const { conventions, standing, warn } = open({}, { home, env: { CLAUDE_CONFIG_DIR, CODEX_HOME } });
    assert.equal(wordsIn(standing()), "codex claude");
    assert.ok(standing().includes(`(${CODEX_HOME}/AGENTS.md)`));
    assert.equal(wordsIn(await conventions.rules.besides(PROFILES.get("claude").rules, warn)), "codex");
    assert.equal((await conventions.list(warn)).map(({ name }) => name).join(), "AGENTS.md,CLAUDE.md,a,/b,c");
  });

  it("are listed by their description, or wait for a mention", () => {
    const { standing, covering } = open({
      ".cursor/rules/db.mdc": headed("description: Writing migrations", "<db>"),
      ".cursor/rules/release.mdc": headed("alwaysApply: false", "<release>"),
      "pkg/.cursor/rules/ui.mdc": headed("description: Drawing", "<ui>"),
    });
    assert.match(standing(), /^# .*\n\n- \.cursor\/rules\/db\.mdc, .*Writing migrations$/);
    assert.equal(wordsIn(JSON.stringify(covering([], ["Release"]))), "release");
    assert.match(covering(["pkg/a.ts"])[0].text, /^- pkg\/\.cursor\/rules\/ui\.mdc, .*Drawing$/);
  });

  it("import for four hops, past cycles, and not from code", () => {
    const { standing, warnings } = open(
      {
        "CLAUDE.md":
          "<0> Ask @alice. See @docs/_one_.md, `@no.md` and\n\n- @my\\ notes.md\n\n```\n@no.md\n```\n<!-- @no.md -->",
        "docs/_one_.md": "<1> @two.md @../CLAUDE.md",
        "docs/two.md": "<2> @three.md",
        "docs/three.md": "<3> @four.md",
        "docs/four.md": "<4> @../no.md",
        "my notes.md": "<notes>",
        "no.md": "<no>",
      },
      { home: { ".claude/CLAUDE.md": "@~/style.md", "style.md": "<style>" } },
    );
    assert.equal(wordsIn(standing()), "style 0 1 notes 2 3 4");
    assert.deepEqual(warnings(), []);
  });

  it("of a repository reach nothing outside it, and no secret", () => {
    const outside = tempDir({ "a.md": "<outside>", "rules/b.md": "<outside>" });
    const { top, standing, warnings } = open(
      { "CLAUDE.md": `<own> @${outside}/a.md @~/mine.md @.env`, ".env": "<secret>", ".claude/x": "" },
      { home: { "mine.md": "<home>" } },
    );
    symlinkSync(join(outside, "rules"), join(top, ".claude/rules"));
    symlinkSync(".env", join(top, "AGENTS.md"));
    assert.equal(wordsIn(standing()), "own");
    assert.equal(warnings().length, 5, warnings().join("\n"));
  });

  it("of a project reach neither git's folder, nor a home folder that is kept in git", () => {
    const files = {
      "app/CLAUDE.md": "<own> @../diary.md @../.git/config",
      "diary.md": "<diary>",
      ".git/config": "<git>",
    };
    const { top, standing, warn } = open(files, { at: "app" });
    assert.equal(wordsIn(standing()), "own diary");
    const atHome = new Conventions({ roots: [join(top, "app")], stateDir: tempDir(), env: { HOME: top } });
    assert.equal(wordsIn(atHome.rules.standing(warn)), "own");
  });

  it("give a text once, whether it is linked, imported or copied, and as Windows saves it", () => {
    const text = "<one>\nline two\n";
    const { top, standing } = open({
      "AGENTS.md": text,
      "CLAUDE.md": "@AGENTS.md\n",
      ".github/copilot-instructions.md": Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
      ".cursor/rules/a.mdc": `\uFEFF${headed("alwaysApply: True", text).replaceAll("\n", "\r\n")}`,
    });
    symlinkSync("AGENTS.md", join(top, ".cursorrules"));
    assert.equal(standing(), "# Project instructions (AGENTS.md)\n\n<one>\nline two");
  });

  it("that are broken are each named, and the rest loads", () => {
    const { top, standing, warnings } = open({
      "AGENTS.md": "<fine> @docs/gone.md",
      ".claude/rules/open.md": "---\npaths: a\n<open>",
      ".claude/rules/list.md": headed("paths: [a, b", "<list>"),
      ".claude/rules/huge.md": "x".repeat(2 ** 20 + 1),
      ".claude/rules/binary.md": "a\0b",
      ".claude/rules/good.md": "<good>",
      ".claude/rules/long.md": headed(`paths: ${"a,".repeat(10_000)}`, "<long>"),
    });
    symlinkSync(".claude/rules", join(top, ".clinerules"));
    execFileSync("mkfifo", [join(top, "CLAUDE.md")]);
    symlinkSync(".cursorrules", join(top, ".cursorrules"));
    symlinkSync(".", join(top, ".claude/rules/again"));
    assert.equal(wordsIn(standing()), "fine good");
    assert.deepEqual(warnings(), [
      ".claude/rules/binary.md is not loaded: it is not text.",
      ".claude/rules/huge.md is not loaded: it is larger than 1 MB.",
      '.claude/rules/list.md is not loaded: its header is not valid YAML at "paths: [a, b".',
      ".claude/rules/long.md is not loaded: its header is longer than 20000 characters.",
      ".claude/rules/open.md is not loaded: its header has no closing ---.",
      ".cursorrules is not loaded: it is a link that leads nowhere.",
      "@docs/gone.md in AGENTS.md is not loaded: there is no such file.",
      "CLAUDE.md is not loaded: it is not a regular file.",
    ]);
  });

  it("are listed with their cost, and each can be switched off", async () => {
    const { conventions, warn, standing, rulesOf } = open({
      "AGENTS.md": "<top> @more.md",
      "more.md": "<more>",
      "pkg/AGENTS.md": "<pkg>",
    });
    const rows = async () =>
      (await conventions.rules.list(warn)).map((row) => [row.source, row.applies, row.alwaysTokens > 0, row.on]);
    assert.deepEqual(await rows(), [
      ["AGENTS.md", "always", true, true],
      ["pkg/AGENTS.md", "for pkg/", false, true],
      ["more.md", "always, imported by AGENTS.md", true, true],
    ]);
    conventions.setOff("rule:more.md", true);
    conventions.setOff("rule:pkg/AGENTS.md", true);
    assert.deepEqual([wordsIn(standing()), rulesOf("pkg/a.ts")], ["top", ""]);
    assert.deepEqual(
      (await rows()).map((row) => row[3]),
      [true, false, false],
    );
  });

  it("go to an outside agent only where it does not load them itself", async () => {
    const { top, conventions, warn } = open({
      "AGENTS.md": "<agents> @more.md",
      "more.md": "<more>",
      "pkg/AGENTS.md": "<pkg>",
      ".cursorrules": "<cursor>",
    });
    execFileSync("sh", ["-c", "rm -r .git; git init -q; git add ."], { cwd: top });
    const sent = async (agent) => {
      const text = await conventions.rules.besides(PROFILES.get(agent).rules, warn);
      return [wordsIn(text), ...(text.match(/(?<=^- )[^,]+/gm) ?? [])].join("|");
    };
    assert.equal(await sent("claude"), "cursor");
    assert.equal(await sent("codex"), "more cursor|pkg/AGENTS.md");
    assert.equal(await sent("devin"), "|more.md|.cursorrules|pkg/AGENTS.md");
    assert.deepEqual([...(await conventions.rules.loadedBy(PROFILES.get("codex").rules))], ["rule:AGENTS.md"]);
    writeFiles(top, { "CLAUDE.md": "<claude>", "GEMINI.md": "@AGENTS.md" });
    assert.equal(await sent("claude"), "agents more cursor|pkg/AGENTS.md");
    assert.equal(await sent("gemini"), "claude cursor|pkg/AGENTS.md");
  });

  it("are named in agents' profiles as in the table of places", () => {
    const named = [...PROFILES.values()].flatMap(({ rules }) => [...rules.reads, rules.fallback?.reads ?? []].flat());
    assert.deepEqual(
      named.filter((name) => !PLACES.some(({ pattern }) => pattern === name)),
      [],
    );
  });
});

describe("the files that bring rules", () => {
  const root = tempDir({ "pkg/a.ts": "", "my file.ts": "" });
  const short = (paths) => [...new Set(paths.map((path) => path.slice(root.length + 1)))].join();

  it("are found in a command, with those that it changes", async () => {
    for (const [command, named, changed] of [
      ["cat pkg/a.ts | head -3 && npm test", "pkg/a.ts", ""],
      ["cd pkg && sed -i s/a/b/ a.ts", "pkg/*,pkg/a.ts", "pkg/a.ts"],
      ["sed -n 1p pkg/a.ts", "pkg/a.ts", ""],
      ["cat > pkg/new.ts <<E\nmy file.ts\nE", "", "pkg/new.ts"],
      ["sh -c 'echo x | tee -a pkg/b.ts'", "", "pkg/b.ts"],
      ["cp 'my file.ts' pkg", "my file.ts", "pkg/*"],
    ]) {
      const found = await touchedByCommand(command, root);
      assert.deepEqual([short(found.named), short(found.changed)], [named, changed], command);
    }
  });

  it("are found among a message's attachments and mentions", () => {
    const filesOf = (part) => short(touchedByMessage([part], [root]).files);
    assert.equal(filesOf("Attached: pkg/a.ts:3-4\n```\n@my file.ts\n```"), "pkg/a.ts");
    assert.equal(filesOf("Look at @my file.ts, and pkg/a.ts, @nobody"), "my file.ts");
    assert.equal(filesOf("See @pkg/."), "pkg/*");
  });
});
