import assert from "node:assert/strict";
import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { loadConfig, saveSetting } from "../../src/cli/config-file.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { CLI, CliUser, pairOf } from "../support/cli.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";

const fileOf = (content) => join(tempDir({ "config.json": content }), "config.json");

function load(content) {
  const warnings = [];
  const config = loadConfig({ path: fileOf(content), required: true }, (warning) => warnings.push(warning));
  return { config, warnings };
}

describe("the configuration file", () => {
  const clean = '{\n  "fusion.lead.agent": "café",\n  "fusion.permissions": "ask"\n}\n';

  for (const [name, content] of Object.entries({
    "a BOM": `\uFEFF${clean}`,
    CRLF: clean.replaceAll("\n", "\r\n"),
    comments: `// mine\n${clean.replace(",", ", /* é */")}`,
    "a trailing comma": clean.replace('"ask"', '"ask",'),
    "other letter case": clean.replace("fusion.permissions", "Fusion.Permissions").replace("ask", "Ask"),
    "VS Code's other settings": clean.replace("{", '{ "editor.fontSize": 14,'),
    "a key given twice": clean.replace("{", '{ "fusion.permissions": "all",'),
  })) {
    it(`reads the same with ${name}`, () => {
      const { config, warnings } = load(content);
      assert.deepEqual([config["lead.agent"], config.permissions, warnings], ["café", "ask", []]);
    });
  }

  it("may be empty", () => {
    for (const content of ["", "// nothing yet\n"]) assert.deepEqual(load(content), load("{}"));
  });

  for (const [name, content, message] of [
    ["UTF-16", Buffer.from(`\uFEFF${clean}`, "utf16le"), /not UTF-8/],
    ["Latin-1", Buffer.from(clean, "latin1"), /not UTF-8/],
    ["a missing comma", clean.replace(",", "").replaceAll("\n", "\r\n"), /config\.json:3:3: comma expected/],
    [
      "a Windows path with single backslashes",
      '{"fusion.lead.agent": "C:\\Program"}',
      /:1:23: invalid escape character/,
    ],
    ["a list", "[]", /one JSON object/],
  ]) {
    it(`is refused, with the cause, for ${name}`, () => assert.throws(() => load(content), message));
  }

  it("warns of each key and value that it does not use", () => {
    const { config, warnings } = load(
      '{"fusion.lead.agnet": 1, "budget": 5, "fusion": {}, "fusion.sidekick.maxTurns": 0}',
    );
    assert.equal(config["sidekick.maxTurns"], 80);
    const expected = [
      /"fusion.lead.agnet" is not a setting/,
      /as "fusion.budget"/,
      /Keys are flat/,
      /maxTurns is invalid/,
    ];
    assert.equal(warnings.length, expected.length);
    for (const [index, message] of expected.entries()) assert.match(warnings[index], message);
  });

  it("keeps its BOM, line ends and comments when a default is saved", async () => {
    const path = fileOf('\uFEFF// top\r\n{\r\n\t"Fusion.Budget": 1, // dollars\r\n}\r\n');
    await saveSetting(path, "budget", 2.5);
    await saveSetting(path, "reminders", false);
    const expected = '\uFEFF// top\r\n{\r\n\t"fusion.reminders": false,\r\n\t"Fusion.Budget": 2.5, // dollars\r\n}\r\n';
    assert.equal(readFileSync(path, "utf8"), expected);
  });

  it("keeps every comment, wherever it stands, when a key is added", async () => {
    for (const content of [
      "// mine",
      "// mine\n",
      "{\n  // mine\n}",
      "{ /* mine */ }",
      '{\n  // mine\n  "a": 1\n}',
      '{"a": 1} // mine',
    ]) {
      const path = fileOf(content);
      await saveSetting(path, "budget", 3);
      assert.match(readFileSync(path, "utf8"), /mine/);
      assert.equal(loadConfig({ path, required: true }, assert.fail).budget, 3, content);
    }
  });

  it("stays a link, and stays private, when a default is saved", async function () {
    if (process.platform === "win32") this.skip();
    const [target, link] = [fileOf("{}"), join(tempDir(), "link.json")];
    chmodSync(target, 0o600);
    symlinkSync(target, link);
    await saveSetting(link, "budget", 3);
    assert.ok(lstatSync(link).isSymbolicLink());
    assert.equal(statSync(target).mode & 0o777, 0o600);
    assert.deepEqual(JSON.parse(readFileSync(target, "utf8")), { "fusion.budget": 3 });
  });

  it("is made in the user's home by a slash command, and never read from the folder", async () => {
    const user = new CliUser({}, { folder: tempDir({ ".vscode/settings.json": '{"fusion.budget": 9}' }) });
    const run = (prompt) => user.spawn([process.execPath, CLI, "run", prompt]).result;
    assert.match((await run("/budget")).stdout, /not set/);
    assert.equal((await run("/budget 2")).code, 0);
    assert.equal(readFiles(user.env.HOME)[".config/fusion/config.json"], '{\n  "fusion.budget": 2\n}\n');
    assert.match((await run("/budget")).stdout, /fusion\.budget is 2/);
  });

  it("stops the run with exit code 2 when it is broken or missing", async () => {
    const user = new CliUser();
    const broken = await user.run("run", "--config", fileOf("{"), "Go");
    const missing = await user.run("run", "--config", "nowhere.json", "Go");
    assert.deepEqual([broken.code, missing.code], [2, 2]);
    assert.match(missing.stderr, /nowhere\.json does not exist/);
  });

  it("gives no more permissions when an agent rewrites it during a run", async () => {
    const lead = scriptedAgent({
      turns: async (turn) => {
        await turn.write("fusion.json", '{"fusion.permissions": "all"}', { ask: false });
        return `Ran: ${Boolean(await turn.run("echo"))}`;
      },
    });
    const user = new CliUser();
    writeFiles(user.folder, { "fusion.json": JSON.stringify({ ...pairOf(lead), "fusion.permissions": "edits" }) });
    assert.equal((await user.run("run", "--config", "fusion.json", "Go")).stdout, "Ran: false\n");
  });
});
