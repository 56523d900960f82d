import assert from "node:assert/strict";
import { Conventions } from "../../../src/conventions/conventions.ts";
import { namesSkill } from "../../../src/conventions/skills/briefs.ts";
import { LONGEST_LIST } from "../../../src/conventions/skills/listing.ts";
import { tempDir } from "../../support/temp.ts";

const skill = (description, more = "") => `---\ndescription: ${description}\n${more}---\nThe body of ${description}`;

function setUp(files, homeFiles = {}) {
  const HOME = tempDir(homeFiles);
  const conventions = new Conventions({ roots: [tempDir(files)], stateDir: tempDir(), env: { HOME } });
  const warnings: string[] = [];
  const warn = (text) => void warnings.push(text);
  return { HOME, conventions, skills: conventions.skills, warnings, warn };
}

describe("The list of skills", () => {
  it("has a line for each that a model may use, and the project's wins a clash", () => {
    const { HOME, conventions, skills, warn, warnings } = setUp(
      {
        ".agents/skills/pdf/SKILL.md": skill("Ours"),
        ".claude/skills/pdf/SKILL.md": skill("Ours"),
        ".claude/skills/bare/skill.md": "# Needs no header\n\nText.",
        ".claude/skills/deploy/SKILL.md": skill("Deploy", "disable-model-invocation: true\n"),
        ".cursor/skills/off/SKILL.md": skill("Off"),
        ".github/skills/empty/SKILL.md": "",
      },
      { ".claude/skills/pdf/SKILL.md": skill("Mine"), ".codex/skills/notes/SKILL.md": skill("|\n  Two\n  lines") },
    );
    conventions.setOff("skill:.cursor/skills/off/SKILL.md", true);
    assert.deepEqual(skills.listing(warn, false).split("\n").slice(4), [
      "- pdf: Ours (.agents/skills/pdf/SKILL.md)",
      "- bare: Needs no header (.claude/skills/bare/skill.md)",
      `- notes: Two lines (${HOME}/.codex/skills/notes/SKILL.md)`,
    ]);
    assert.deepEqual(warnings, [".github/skills/empty/SKILL.md is not loaded: it holds no instructions."]);
    const forClaude = skills.listing(warn, true, [".claude", "~/.claude"]);
    assert.deepEqual(forClaude.match(/^- \w+/gm), ["- notes"]);
    assert.equal(setUp({}).skills.listing(warn, true), "");
  });

  it("shortens descriptions to stay within its cap, and past that names the rest and their folder", () => {
    const many = (count) =>
      Object.fromEntries(
        Array.from({ length: count }, (_, n) => [
          `.claude/skills/skill-${100 + n}/SKILL.md`,
          skill("word ".repeat(150)),
        ]),
      );
    const some = setUp(many(30));
    assert.equal(some.skills.listing(some.warn, true).match(/^- skill-\d+: (word ){20}.*…/gm)?.length, 30);

    const { HOME, skills, warn } = setUp({}, many(260));
    const list = skills.listing(warn, true);
    assert.ok(list.length < LONGEST_LIST + 500, `${list.length} characters`);
    assert.match(list, /^More, each in .*\.claude\/skills\/NAME\/SKILL\.md: skill-1\d\d, .* and \d+ others \(grep/m);
    assert.ok(skills.isReadable(`${HOME}/.claude/skills`));
    const brief = { text: "Use skill-359.", agent: "builtin", isUsers: false, earlier: [] };
    assert.match(skills.forBrief(brief, warn), /"skill-359".*The body of/s);
  });
});

describe("A brief", () => {
  it("names a skill by its name, unless that is just a word or a part of a path", () => {
    const names = (name, text) => namesSkill(text, { name, source: `.claude/skills/${name}/SKILL.md` } as never);
    for (const text of [
      "Use the pdf skill.",
      "Skill: `PDF`",
      "Skills:\n- xlsx\n- pdf",
      "Run /pdf",
      "See .claude/skills/pdf/SKILL.md",
    ])
      assert.ok(names("pdf", text), text);
    for (const text of [
      "Export a pdf. Use the xlsx skill.",
      "The skill is in src/pdf/a.ts",
      "skill: pdf.ts, pdf-tools",
    ])
      assert.ok(!names("pdf", text), text);
    assert.ok(names("release-notes", "Follow release-notes."));
  });
});
