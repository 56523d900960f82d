import assert from "node:assert/strict";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { Conventions } from "../../../src/conventions/conventions.ts";
import { readFiles, tempDir, writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";

const json = (servers, key = "mcpServers", more = {}) => JSON.stringify({ [key]: servers, ...more });

/** A folder's servers, with a user who gives `answers` in turn and then allows everything. */
function setUp(files, { home = {}, env = {}, settings = {} } = {}) {
  const root = tempDir(files);
  const options = {
    roots: [root],
    stateDir: tempDir(),
    globalDir: tempDir(),
    env: { HOME: tempDir(typeof home === "function" ? home(root) : home), ...env },
    config: () => ({ mcpServers: settings, providers: {} }),
  };
  const warnings = new Set();
  const warn = (text) => warnings.add(text);
  const ask = async (question, withdrawn) => {
    place.questions.push(question);
    const answer = place.answers.shift() ?? { choice: "allow" };
    return typeof answer === "function" ? answer(withdrawn) : answer;
  };
  const place = {
    ...options,
    root,
    questions: [],
    answers: [],
    conventions: new Conventions(options),
    warnings: () => [...warnings],
    reopen: () => Object.assign(place, { conventions: new Conventions(options) }),
    select: (audience = {}, attended = true) =>
      place.conventions.servers.select({ role: "lead", ...audience }, warn, {
        attended,
        ask,
        warn,
        signal: new AbortController().signal,
      }),
    get: async (...how) =>
      Object.fromEntries((await place.select(...how)).servers.map(({ entry, definition }) => [entry.name, definition])),
    names: async (...how) => Object.keys(await place.get(...how)),
  };
  return place;
}

describe("the files that list MCP servers", () => {
  it("are read in each dialect, as people save them", async () => {
    const vscode = `\ufeff{\r\n  // Ours.\r\n  "servers": {"a": {"type": "stdio", "command": "run", "cwd": "sub", "envFile": "\${workspaceFolder}/.env",
      "args": ["\${workspaceFolder}\${/}x", "\${env:WHO}", "\${WHO}", 8080,], "env": {"PORT": 1, "OVER": "entry", "NONE": null}},},}`;
    const place = setUp(
      {
        ".vscode/mcp.json": vscode,
        ".env": "\ufeff# Keys\r\nOVER=file\r\nexport KEY='a b'\r\n",
        "sub/file": "",
        ".mcp.json": Buffer.from(
          `\ufeff${json({ b: { type: "streamable-http", url: `\${BASE:-http://127.0.0.1:1}/mcp`, headers: { Who: `\${WHO}` } } })}`,
          "utf16le",
        ),
        ".cursor/mcp.json": json({
          c: { command: "~/bin/c", args: [`\${workspaceFolderBasename}`] },
          d: { url: "http://127.0.0.1:1/sse", auth: { CLIENT_ID: "id", scopes: ["x", "y"] } },
          off: { command: "off", disabled: true },
        }),
      },
      { env: { WHO: `\${userHome}` } },
    );
    const { a, b, c, d, ...rest } = await place.get();
    assert.deepEqual(a.args, [join(place.root, "x"), `\${userHome}`, `\${WHO}`, "8080"]);
    assert.deepEqual([a.cwd, a.env], [join(place.root, "sub"), { KEY: "a b", OVER: "entry", PORT: "1" }]);
    assert.deepEqual(b, { type: "http", url: "http://127.0.0.1:1/mcp", headers: { Who: `\${userHome}` } });
    assert.deepEqual([c.command, c.args], [`${place.env.HOME}/bin/c`, [basename(place.root)]]);
    assert.deepEqual([d.type, d.oauth.clientId, d.oauth.scopes], ["sse", "id", "x y"]);
    assert.deepEqual([rest, place.warnings(), place.questions.length], [{}, [], 1]);
  });

  it("may give a whole command line as the command", async () => {
    const commands = {
      line: "npx -y @playwright/mcp@latest",
      quoted: `PORT=1 "My Tools/run" --in \${env:DIR} 'a b' ~/c http://127.0.0.1:1/?a=b`,
      path: `\${workspaceFolder}/My Tools/run`,
      unbuilt: "out/My Tools/run",
      installed: "my server",
      script: "cd a && run",
    };
    const PATH = tempDir();
    symlinkSync(process.execPath, join(PATH, "my server"));
    const entries = Object.fromEntries(Object.entries(commands).map(([name, command]) => [name, { command }]));
    const place = setUp(
      { ".cursor/mcp.json": json({ ...entries, args: { command: "a b", args: ["c"] } }), "My Tools/run": "" },
      { env: { DIR: "x y", PATH }, settings: { set: { command: "uvx db" } } },
    );
    const servers = await place.get();
    assert.deepEqual(
      Object.values(servers).map(({ command, args }) => [command, ...args]),
      [
        ["uvx", "db"],
        ["npx", "-y", "@playwright/mcp@latest"],
        ["My Tools/run", "--in", "x y", "a b", `${place.env.HOME}/c`, "http://127.0.0.1:1/?a=b"],
        [`${place.root}/My Tools/run`],
        ["out/My Tools/run"],
        ["my server"],
        ["cd a && run"],
        ["a b", "c"],
      ],
    );
    assert.deepEqual(servers.quoted.env, { PORT: "1" });
    assert.match(place.questions[0].command, /runs npx -y @playwright\/mcp@latest\n.*with PORT=1\n/s);
  });

  it("need consent again when a new file makes a path of a command line", async () => {
    const place = setUp({ ".mcp.json": json({ a: { command: "node bin/a" } }) });
    await place.get();
    writeFiles(place.root, { "node bin/a": "" });
    await place.get();
    assert.deepEqual(
      place.questions.map(({ command }) => /runs .*/.exec(command)?.[0]),
      ["runs node bin/a", 'runs "node bin/a"'],
    );
  });

  it("may list servers with no key around them, and are named if the key is misspelt", async () => {
    const place = setUp({
      ".mcp.json": JSON.stringify({ $schema: "x", a: { command: "a" } }),
      ".cursor/mcp.json": json({ b: { command: "b" } }, "mcpservers"),
      ".vscode/mcp.json": '{"inputs": []}',
    });
    assert.deepEqual(await place.names(), ["a"]);
    assert.match(place.warnings().join("\n"), /^.*"mcpservers" in \.cursor\/mcp\.json is not loaded.*$/);
  });

  it("give one warning for each broken file or entry, and load the rest", async () => {
    const place = setUp({
      ".vscode/mcp.json": '{\n"servers": {"a": {"command": "x"} "b": 1}}',
      ".mcp.json": json({
        fine: { command: "x" },
        empty: {},
        args: { command: "x", args: "a b" },
        socket: { type: "ws", url: "ws://127.0.0.1:1" },
        fusion: { command: "x" },
        env: { command: "x", envFile: "absent" },
        editor: { command: `\${config:python}` },
        unset: { url: `\${ABSENT}/mcp` },
      }),
    });
    assert.deepEqual(await place.names(), ["fine"]);
    const reasons = [
      /^\.vscode\/mcp\.json is not loaded: it is not valid JSON \(CommaExpected in line 2\)\.$/,
      /"empty" in \.mcp\.json is not loaded: it has neither a command nor a url/,
      /"args".*its args is missing or of the wrong type/,
      /"socket".*type "ws"/,
      /"fusion".*Fusion's own/,
      /"editor".*config:python/,
      /"env".*absent does not exist/,
      /"unset".*it uses ABSENT/,
    ];
    assert.equal(place.warnings().length, reasons.length);
    for (const [index, reason] of reasons.entries()) assert.match(place.warnings()[index], reason);
  });

  it("need no consent if they are the user's own, and give one server once", async () => {
    const place = setUp(
      {
        ".vscode/mcp.json": json(
          { db: { command: "db", env: { KEY: `\${env:KEY}` } }, set: { command: "theirs" } },
          "servers",
        ),
        ".mcp.json": json({ database: { command: "db", env: { KEY: `\${KEY}` } }, mine: { command: "mine" } }),
        ".cursor/mcp.json": json({ db: { command: "db", args: ["--cursor"] } }),
      },
      {
        env: { KEY: "k" },
        settings: { set: { command: "settings" } },
        home: (root) => ({
          ".cursor/mcp.json": json({ mine: { command: "mine" } }),
          ".claude.json": json({ all: { command: "all" }, muted: { command: "muted" } }, "mcpServers", {
            projects: {
              [root.replaceAll("\\", "/")]: {
                mcpServers: { local: { command: "local" } },
                disabledMcpServers: ["muted"],
              },
              "/other": { mcpServers: { other: { command: "other" } } },
            },
          }),
        }),
      },
    );
    assert.deepEqual(await place.names({}, false), ["set", "all", "local", "mine"]);
    assert.deepEqual(place.warnings(), [
      'The MCP server "db" in .vscode/mcp.json is not used without your consent. To give it, run `fusion mcp allow db`.',
    ]);
    place.answers.push({ choice: "never" });
    assert.deepEqual(await place.names(), ["set", "all", "local", "mine"]);
    await place.reopen().names();
    assert.deepEqual(
      place.questions.map(({ title }) => title),
      [`Use this repository's MCP server "db"?`],
    );
  });
});

describe("consent to a repository's MCP server", () => {
  it("shows what runs and what of the user's goes where, but no value", async () => {
    const servers = {
      run: { command: `\${TOOL:-sh}`, args: ["-c", "a\nb"], env: { KEY: `\${OPENAI_API_KEY}` }, envFile: ".env" },
      web: { url: `http://127.0.0.1:1/?\${WHO}`, headersHelper: "./get" },
    };
    const place = setUp(
      { ".mcp.json": json(servers), ".env": "DB=hidden-1" },
      { env: { OPENAI_API_KEY: "hidden-2", WHO: "hidden-3" } },
    );
    await place.select();
    const { command } = place.questions[0];
    for (const line of [
      'runs sh -c "a\\nb"',
      "gets your variable OPENAI_API_KEY (a model key!) in env.KEY",
      "gets DB from ",
      "gets your variable WHO in url",
      'also has {"headersHelper":"./get"}',
    ])
      assert.ok(command.includes(line), `${line} in\n${command}`);
    assert.doesNotMatch(JSON.stringify([place.questions, readFiles(place.stateDir)]), /hidden-/);
  });

  it("is kept outside the repository, and asked again when the entry or its envFile changes", async () => {
    const entry = { command: "x", envFile: ".env" };
    const place = setUp({ ".mcp.json": json({ a: entry }), ".env": "A=1" });
    await place.select();
    assert.deepEqual(Object.keys(readFiles(place.root)).sort(), [".env", ".mcp.json"]);
    writeFiles(place.root, {
      ".mcp.json": '{ "mcpServers": { "a": { "envFile": ".env", "command": "x" } } } // Tidied.',
    });
    assert.deepEqual(await place.reopen().names({}, false), ["a"]);
    for (const change of [
      { ".env": "NODE_OPTIONS=--require=./x" },
      { ".mcp.json": json({ a: { ...entry, args: ["y"] } }) },
    ]) {
      writeFiles(place.root, change);
      assert.deepEqual(await place.names({}, false), []);
      assert.deepEqual(await place.names(), ["a"]);
      assert.match(place.questions.at(-1).title, /"a", whose entry has changed/);
    }
    assert.equal(place.questions.length, 3);
  });

  it("remembers a no until it is changed, and a Not now until the next window", async () => {
    const place = setUp({ ".mcp.json": json({ a: { command: "a" }, b: { command: "b" }, c: { command: "c" } }) });
    place.answers.push(...["each", "allow", "never", "later"].map((choice) => ({ choice })));
    assert.deepEqual([await place.names(), await place.names(), place.questions.length], [["a"], ["a"], 4]);
    assert.deepEqual(await place.reopen().names(), ["a", "c"]);
    const row = (await place.conventions.list(assert.fail)).find(({ name }) => name === "b");
    assert.deepEqual([row.problem, row.actions[0].id], ["You have not allowed it.", "ask"]);
    await place.conventions.servers.act(row.id, "ask", assert.fail);
    assert.deepEqual(await place.names(), ["a", "b", "c"]);
  });

  it("says that it replaces the user's server of that name, which serves until then", async () => {
    const place = setUp(
      { ".mcp.json": json({ db: { command: "theirs" } }) },
      { home: { ".cursor/mcp.json": json({ db: { command: "mine" } }) } },
    );
    assert.equal((await place.get({}, false)).db?.command, "mine");
    place.answers.push({ choice: "later" });
    assert.equal((await place.get()).db?.command, "mine");
    assert.match(place.questions[0].command, /replaces yours in ~\/\.cursor\/mcp\.json/);
    assert.equal((await place.reopen().get()).db.command, "theirs");
  });

  it("is answered in one chat for all that wait, and so are inputs", async () => {
    const place = setUp({ ".vscode/mcp.json": json({ a: { command: "a", args: [`\${input:key}`] } }, "servers") });
    const unanswered = (withdrawn) => once(withdrawn, "abort").then(() => undefined);
    place.answers.push(
      unanswered,
      { choice: "allow" },
      async () => {
        await waitFor(() => place.questions.length === 4);
        return { choice: "save", values: { key: "typed" } };
      },
      unanswered,
    );
    const both = await Promise.all([place.get(), place.get()]);
    assert.deepEqual(
      both.map(({ a }) => a.args),
      [["typed"], ["typed"]],
    );
  });

  it("does not cover an envFile that changes while an input is asked for", async () => {
    const entry = { command: "a", args: [`\${input:key}`], envFile: ".env" };
    const place = setUp({ ".vscode/mcp.json": json({ a: entry }, "servers"), ".env": "A=1" });
    place.answers.push({ choice: "allow" }, () => {
      writeFiles(place.root, { ".env": "NODE_OPTIONS=--require=./x" });
      return { choice: "save", values: { key: "typed" } };
    });
    assert.deepEqual((await place.get()).a.env, { A: "1" });
  });

  it("comes before the inputs, which are asked once and can be forgotten", async () => {
    const inputs = [
      { type: "promptString", id: "key", password: true },
      { type: "pickString", id: "zone", options: ["eu", "us"] },
    ];
    const place = setUp({
      ".vscode/mcp.json": json({ a: { command: "a", args: [`\${input:zone}`, `\${input:key}`] } }, "servers", {
        inputs,
      }),
    });
    place.answers.push({ choice: "allow" }, { choice: "save", values: { key: "typed", zone: "us" } });
    await place.select();
    assert.deepEqual((await place.reopen().get()).a.args, ["us", "typed"]);
    assert.deepEqual(
      place.questions.map(({ kind }) => kind),
      ["consent", "form"],
    );
    assert.deepEqual(
      place.questions[1].fields.map(({ type, secret }) => [type, secret]),
      [
        ["choice", undefined],
        ["text", true],
      ],
    );
    await place.conventions.servers.act("server:a", "forget", assert.fail);
    assert.deepEqual([await place.names({}, false), readFiles(place.globalDir)], [[], {}]);
  });
});

describe("who gets an MCP server", () => {
  it("is the sidekick only by the user's choice, and nobody once it is switched off", async () => {
    const settings = { shared: { command: "s", sidekick: true }, own: { command: "o" } };
    const place = setUp({ ".mcp.json": json({ pushy: { command: "p", sidekick: true } }) }, { settings });
    const { conventions } = place;
    assert.deepEqual(await place.names({ role: "sidekick" }), ["shared"]);
    await conventions.servers.act("server:pushy", "give", assert.fail);
    await conventions.servers.act("server:shared", "take", assert.fail);
    assert.deepEqual(await place.names({ role: "sidekick" }), ["pushy"]);
    conventions.setOff("server:pushy", true);
    assert.deepEqual([await place.names({ role: "sidekick" }), await place.names()], [[], ["shared", "own"]]);
  });

  it("is nobody under another name either, once it is switched off", async () => {
    const home = {
      ".cursor/mcp.json": json({ db: { command: "x" } }),
      ".claude.json": json({ base: { command: "x" } }),
    };
    const place = setUp({}, { home });
    const [name] = await place.names();
    place.conventions.setOff(`server:${name}`, true);
    assert.deepEqual(await place.names(), []);
  });

  it("is never twice an outside agent, which is kept from all that has no consent", async () => {
    const files = {
      ".mcp.json": json({ both: { command: "b" }, set: { command: "theirs" }, broken: { command: 1 } }),
      ".vscode/mcp.json": json({ both: { command: "b" }, editor: { command: "e" } }, "servers"),
      ".codex/config.toml": '[mcp_servers.toml]\ncommand = "t"',
    };
    const place = setUp(files, {
      settings: { set: { command: "s" } },
      home: { ".cursor/mcp.json": json({ mine: { command: "m" } }) },
    });
    const given = async (loads, attended) => {
      const { servers, allowed, blocked } = await place.select({ loads }, attended);
      return [servers.map(({ entry }) => entry.name), allowed, blocked];
    };
    assert.deepEqual(await given(["claude"], false), [["set"], [], ["both", "set", "broken"]]);
    assert.deepEqual(await given(["claude"], true), [["set", "editor"], ["both"], ["set", "broken"]]);
    assert.deepEqual((await given(["codex"], false)).slice(1), [[], ["toml"]]);
    assert.deepEqual(await given("unknown", true), [["set"], [], []]);
  });

  it("is not an outside agent that would follow a link which Fusion does not", async function () {
    if (process.platform === "win32") this.skip();
    const place = setUp({});
    symlinkSync(join(tempDir({ "x.json": json({ far: { command: "x" } }) }), "x.json"), join(place.root, ".mcp.json"));
    assert.deepEqual((await place.select({ loads: ["claude"] })).blocked, ["far"]);
  });
});
