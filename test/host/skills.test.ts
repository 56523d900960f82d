import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { submit } from "../../src/fusion/pair/commands.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { converse } from "../support/host.ts";
import { call } from "../support/model/server.ts";
import { cleanEnv } from "../support/process.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { closePairs, inRole, startPair } from "./pair.ts";

const skill = (name, more = "") => `---\ndescription: For ${name} work\n${more}---\nBODY of ${name}`;
const brief = (message) => call("sidekick", { message });

describe("Skills", () => {
  afterEach(closePairs);

  it("cost a line, stay as they are while the cache is warm, and run with their name", async () => {
    const { chat, host, model, leadHeard } = await startPair({
      lead: ["One.", "Two."],
      files: {
        ".claude/skills/pdf/SKILL.md": skill("pdf"),
        ".claude/skills/lore/SKILL.md": skill("lore", "user-invocable: false\n"),
      },
    });
    await converse(chat, "Hello");
    writeFiles(host.root, { ".agents/skills/new/SKILL.md": `${skill("new", "disable-model-invocation: true\n")} $0` });
    writeFiles(host.root, { ".agents/skills/late/SKILL.md": skill("late") });
    await assert.rejects(submit(chat, { text: "/lore" }), /There is no command/);
    await submit(chat, { text: "/new now" });
    await chat.idle();
    const [first, second] = model.turns();
    assert.match(first.system, /^- lore: For lore work .*\n- pdf: For pdf work \(\.claude\/skills\/pdf\/SKILL\.md\)$/m);
    assert.match(first.system, /"Use the NAME skill" in the brief/);
    assert.doesNotMatch(first.text, /BODY/);
    assert.equal(second.system, first.system);
    assert.match(leadHeard()[1], /^Follow the skill "new".*skills.new\n\nBODY of new now$/s);
  });

  it("in the user's home are read and run without a question, and nothing beside them is", async () => {
    const folder = ".claude/skills/mine";
    const HOME = tempDir({
      [`${folder}/SKILL.md`]: skill("mine"),
      [`${folder}/scripts/hello.sh`]: "echo from the script",
      [`${folder}/.env`]: "KEY=1",
      ".claude/notes.md": "Private.",
      "other/SKILL.md": skill("other"),
    });
    symlinkSync(join(HOME, ".claude/notes.md"), join(HOME, folder, "link.md"));
    const paths = [`${folder}/SKILL.md`, `${folder}/.env`, `${folder}/link.md`, ".claude/notes.md", "other/SKILL.md"];
    const { chat, host, leadHeard } = await startPair({
      lead: [
        call("read", { path: join(HOME, paths[0]) }),
        call("grep", { pattern: "echo", path: join(HOME, folder) }),
        call("bash", { command: `sh ${HOME}/${folder}/scripts/hello.sh` }),
        "Done.",
      ],
      files: { ".agents/skills/.keep": "" },
      config: { permissions: "auto" },
      options: { env: cleanEnv({ HOME }), attended: false },
    });
    symlinkSync(join(HOME, "other"), join(host.root, ".agents/skills/other"));
    const judge = (path) =>
      host.host.permissions.judge({ id: "", title: "", kind: "read", locations: [{ path: join(HOME, path) }] });
    const verdicts = await Promise.all(paths.map(judge));
    assert.deepEqual(
      verdicts.map(({ type }) => type),
      ["allow", "ask", "ask", "ask", "ask"],
    );
    await converse(chat, "Go");
    assert.match(leadHeard()[1], /BODY of mine/);
    assert.match(leadHeard()[2], /hello\.sh/);
    if (process.platform === "linux") assert.equal(leadHeard()[3].trim(), "from the script");
  });

  it("that a brief names reach the sidekick once, and never the lead", async () => {
    const { chat, model, sidekickHeard } = await startPair({
      lead: [brief("Use the pdf skill and the deploy skill."), brief("Again, with the pdf skill."), "Done."],
      sidekick: ["A.", "B."],
      files: {
        ".claude/skills/pdf/SKILL.md": skill("pdf"),
        ".claude/skills/deploy/SKILL.md": skill("deploy", "disable-model-invocation: true\n"),
      },
    });
    await converse(chat, "Go");
    assert.deepEqual(model.turns("cheap")[1].text.match(/BODY of \w+/g), ["BODY of pdf"]);
    assert.match(sidekickHeard()[1], /read it at .*pdf.SKILL\.md/);
    assert.doesNotMatch(model.turns("strong")[2].text, /BODY/);
  });

  it("reach an outside sidekick only from the places that it does not read", async () => {
    const agent = scriptedAgent({ turns: "Done." });
    const { chat, host } = await startPair({
      lead: [brief("Use the skills own and other."), "Done."],
      config: { ...inRole("sidekick", agent), agents: { opencode: agent.config }, "sidekick.agent": "opencode" },
      files: { ".claude/skills/own/SKILL.md": skill("own"), ".cursor/skills/other/SKILL.md": skill("other") },
    });
    await converse(chat, "Go");
    assert.deepEqual(agent.prompts()[0].match(/(For|BODY of) (own|other)/g), ["For other", "BODY of other"]);
    assert.deepEqual([...(await host.host.agents.ownRules("opencode"))], ["skill:.claude/skills/own/SKILL.md"]);
  });

  it("for some files, or in a package, get their line with the first such file", async () => {
    const { chat, model, leadHeard, sidekickHeard } = await startPair({
      lead: [
        call("read", { path: "a.sql" }),
        call("read", { path: "pkg/b.sql" }),
        brief("Use the inner skill"),
        "Done.",
      ],
      sidekick: ["Done."],
      files: {
        ".claude/skills/sql/SKILL.md": skill("sql", 'paths: "*.sql"\n'),
        "pkg/.claude/skills/inner/SKILL.md": skill("inner"),
        "a.sql": "a",
        "pkg/b.sql": "b",
      },
    });
    await converse(chat, "Go");
    assert.doesNotMatch(model.turns()[0].text, /For (sql|inner)/);
    assert.deepEqual(
      leadHeard()
        .slice(1, 3)
        .map((text) => text.match(/For \w+ work/g)),
      [["For sql work"], ["For inner work"]],
    );
    assert.match(sidekickHeard()[0], /BODY of inner/);
  });
});
