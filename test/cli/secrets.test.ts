import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { call, steps } from "../support/model/script.ts";
import { startModelServer } from "../support/model/server.ts";
import { scriptedSettings } from "../support/model/settings.ts";
import { cleanEnv } from "../support/process.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";

const [KEY, NESTED, OLD, LATE] = [
  "mk7Qz2Lw9Xc4Vb8Nn1Rt",
  "pw5Hd8Js3Kf6Lg0Zy",
  "od4Tg7Yh2Uj9Ik6Ol3",
  "lt8Bn3Vm6Cx1Za5Sd",
];
const ENV = `PORT=3000\nDEBUG=true\nHOST=localhost\nexport API_KEY="${KEY}" # live\n`;
const bash = (command: string, more = {}) => call("bash", { command, ...more });
const node = (code: string) => `node -e '${code}'`;
const print = (path: string) => node(`process.stdout.write(fs.readFileSync("${path}"))`);

/** Runs `fusion run` with the trace on. The rule for `node` serves where there is no sandbox. */
async function run(folder: string, script: Parameters<typeof steps>[0], settings = {}) {
  const server = await startModelServer(steps(script));
  try {
    const rules = { "fusion.commands": { allow: ["node"] } };
    const user = new CliUser({ ...scriptedSettings(server.url), ...rules, ...settings }, { folder });
    const result = await user.run("run", "--json", "--trace", "Go");
    assert.equal(result.code, 0, result.stderr.slice(-2000));
    const told = (model: string) => server.requests.filter((each) => each.model === model).map(({ latest }) => latest);
    const places = { ...readFiles(user.state), ...result, requests: server.requests.map(({ raw }) => raw).join() };
    const holding = (value: string) => Object.keys(places).filter((name) => String(places[name]).includes(value));
    return { lead: told("strong"), sidekick: told("cheap"), holding, ...result };
  } finally {
    await server.close();
  }
}

/** Snapshots keep the true bytes of a file that is not ignored. */
const outsideSnapshots = (places: string[]) => places.filter((place) => !place.includes("snapshots/"));

describe("secrets in fusion run", () => {
  it("keeps secret and listed files from reads, searches and edits", async () => {
    const folder = tempDir({
      ".gitignore": ".env\nprivate/\n",
      ".cursorignore": "private/\nplan.md\n",
      ".env": ENV,
      ".env.example": "API_KEY=your-key-here\n",
      "deploy/site.key": `${NESTED}\n`,
      "private/notes.md": "API_KEY is under the mat\n",
      "plan.md": "API_KEY rotation is on Friday\n",
    });
    symlinkSync(".env", join(folder, "settings"));
    symlinkSync(".env", join(folder, "AGENTS.md"));
    const paths = [".env", "settings", "deploy/../.env", "deploy/site.key", "private/notes.md"];
    const { lead, holding } = await run(folder, {
      strong: [
        { calls: [...paths, ".env.example"].map((path) => ({ name: "read", args: { path } })).reverse() },
        call("grep", { pattern: "API_KEY|pw5" }),
        "Done.",
      ],
    });
    assert.equal(lead[1].match(/Permission for this call was denied/g)?.length, paths.length);
    assert.match(lead[1], /API_KEY=your-key-here/);
    assert.match(
      lead[2],
      /\.env\.example:1:.*\n\[Fusion\] Held back, since they may hold secrets: deploy\/site\.key, plan\.md\./,
    );
    for (const value of [KEY, NESTED, "under the mat", "on Friday"])
      assert.deepEqual(outsideSnapshots(holding(value)), [], value);
  });

  it("masks what commands, jobs and checks print, for both roles", async () => {
    const folder = tempDir({
      ".gitignore": ".env*\nlocal/\n",
      ".env": ENV,
      "local/api/.env.local": `\uFEFFDATABASE_URL=postgres://app:${NESTED}@db/app\r\n`,
    });
    const slowly = node(
      'const text = fs.readFileSync(".env", "utf8"); const at = text.length - 20; process.stdout.write(text.slice(0, at)); setTimeout(() => console.log(text.slice(at)), 400)',
    );
    const { lead, sidekick, holding } = await run(folder, {
      strong: [
        bash(print(".env")),
        () => {
          writeFiles(folder, { "local/new/.env": `TOKEN=${LATE}` });
          return bash(print("local/new/.env"));
        },
        call("sidekick", { message: "Try it", check: `${print(".env")}; node -e 'process.exit(1)'` }),
        "Done.",
      ],
      cheap: [
        bash(slowly, { background: true }),
        bash("wait %1"),
        bash(node('console.log(fs.readFileSync("local/api/.env.local", "utf8").repeat(2000))')),
        "Tried.",
        "Again.",
        "Once more.",
      ],
    });
    assert.match(lead[1], /PORT=3000\nDEBUG=true\nHOST=localhost\nexport API_KEY="\[masked secret API_KEY\]" # live/);
    assert.match(lead[2], /TOKEN=\[masked secret TOKEN\]/);
    assert.match(lead[3], /The check printed:.*\[masked secret API_KEY\]/s);
    assert.match(sidekick[3], /postgres:\/\/app:\[masked secret \w+\]@db\/app.*fusion:\/\//s);
    for (const value of [KEY.slice(0, 8), KEY.slice(-8), NESTED, LATE]) assert.deepEqual(holding(value), [], value);
  });

  it("masks git's diff of a tracked file, and keeps the user's edit of it out of the report", async () => {
    const folder = tempDir({ ".env": `API_KEY=${OLD}\n` });
    const git = (line: string) => execFileSync("git", line.split(" "), { cwd: folder, env: cleanEnv() });
    for (const line of ["init -q", "add .", "-c user.name=A -c user.email=a@example.com commit -qm One"]) git(line);
    writeFiles(folder, { ".env": `API_KEY=${KEY}\n` });
    const { lead, holding } = await run(folder, {
      strong: [bash("git diff"), call("sidekick", { message: "Write a.txt" }), "Done."],
      cheap: [
        call("write", { path: "a.txt", content: "a\n" }),
        () => {
          writeFiles(folder, { ".env": `API_KEY=${LATE}\n` });
          return "Written.";
        },
      ],
    });
    assert.match(lead[1], /-API_KEY=\[masked secret API_KEY#2\]\n\+API_KEY=\[masked secret API_KEY\]/);
    assert.match(lead[2], /\+\+\+ \.env\n\(held back: it may hold secrets\)\n.*\+a\n/s);
    for (const value of [OLD, KEY, LATE]) assert.deepEqual(outsideSnapshots(holding(value)), [], value);
    assert.notDeepEqual(holding(LATE), [], "review and restore have the true bytes");
  });

  it("masks a value in an ordinary file, and never writes a mask", async () => {
    const mask = "[masked secret API_KEY]";
    const folder = tempDir({ ".gitignore": ".env", ".env": ENV, "a.js": `use("${KEY}", 1);\n` });
    const { lead, holding } = await run(folder, {
      strong: [
        call("read", { path: "a.js" }),
        call("edit", { path: "a.js", edits: [{ oldText: `"${mask}", 1`, newText: `"${mask}", 2` }] }),
        call("write", { path: "a.js", content: `use("${mask}", 2);\nmore();\n` }),
        call("write", { path: "b.js", content: mask }),
        bash(`echo '${mask}' > c.js`),
        call("grep", { pattern: "use" }),
        "Done.",
      ],
    });
    assert.ok(lead[1].includes(`use("${mask}", 1);`), lead[1]);
    for (const refusal of lead.slice(4, 6)) assert.match(refusal, /only stands for a secret/);
    assert.ok(lead[6].includes(`a.js:1:use("${mask}", 2);`), lead[6]);
    assert.deepEqual(Object.keys(readFiles(folder)), [".env", ".gitignore", "a.js"]);
    assert.equal(readFileSync(join(folder, "a.js"), "utf8"), `use("${KEY}", 2);\nmore();\n`);
    assert.deepEqual(outsideSnapshots(holding(KEY)), []);
  });

  it("gives the model what may be read, and keeps it out of the journal and the log", async () => {
    const folder = tempDir({ ".gitignore": ".env", ".env": ENV });
    const { lead, holding, stdout } = await run(
      folder,
      {
        strong: [
          call("edit", { path: ".env", edits: [{ oldText: 'export API_KEY="x" # live', newText: "" }] }),
          call("read", { path: ".env" }),
          { text: `The key is ${KEY}, mk`, chunkSize: 3 },
        ],
      },
      { "fusion.permissions": "all" },
    );
    assert.match(lead[1], /^oldText was not found\. Read the file again\./);
    assert.ok(lead[2].includes(KEY));
    assert.equal(JSON.parse(stdout).answer, "The key is [masked secret API_KEY], mk");
    assert.deepEqual(
      holding(KEY).filter((place) => !/\/lead\//.test(place)),
      ["requests"],
    );
  });

  it("masks what an outside agent shows and says", async () => {
    const folder = tempDir({ ".gitignore": ".env", "app/.env": ENV });
    const lead = scriptedAgent({ turns: (turn) => turn.sidekick("Look") });
    const sidekick = scriptedAgent({
      turns: async (turn) => {
        const own = await turn.run("cat app/.env", { ask: false });
        const { output } = await turn.terminal("node", ["-p", 'fs.readFileSync("app/.env", "utf8")']);
        const read = await turn.request("fs/read_text_file", { path: "app/.env" }).catch((error) => error.message);
        turn.note({ output, read });
        return own.output;
      },
    });
    const { holding, stdout } = await run(folder, {}, pairOf(lead, sidekick));
    const [{ output, read }] = sidekick.notes();
    for (const text of [output, JSON.parse(stdout).handoffs[0].report])
      assert.match(text, /API_KEY="\[masked secret API_KEY\]"/);
    assert.match(read, /denied/);
    assert.deepEqual(holding(KEY), []);
  });
});
