import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { quote } from "shell-quote";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser } from "../support/cli.ts";
import { protectedServer } from "../support/mcp-servers.ts";
import { call, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { readFiles, tempDir } from "../support/temp.ts";

describe("fusion mcp", () => {
  it("gives the consent and the sign-in that a run without a terminal cannot ask for", async () => {
    const server = await protectedServer();
    const model = await startModelServer(steps({ strong: ["Without.", call("whoami"), ({ latest }) => latest] }));
    try {
      const folder = tempDir({
        ".mcp.json": JSON.stringify({ mcpServers: { team: { type: "http", url: server.url } } }),
      });
      const user = new CliUser({ ...scriptedSettings(model.url), "fusion.permissions": "all" }, { folder });
      const refused = await user.run("run", "Go");
      assert.deepEqual([refused.code, refused.stdout], [0, "Without.\n"]);
      assert.match(refused.stderr, /"team" in \.mcp\.json is not used without your consent.*`fusion mcp allow team`/);
      assert.match(
        (await user.run("mcp", "allow", "team")).stdout,
        /^Allowed.*\nteam, in \.mcp\.json\n {2}connects to http/,
      );

      const login = user.start("mcp", "login", "team");
      login.child.stdin.end();
      await login.shows(/authorize\S+\n/);
      await fetch(/http\S+authorize\S+/.exec(login.output.stderr)[0]);
      assert.equal((await login.result).stdout, 'Signed in to "team".\n');
      const secrets = join(user.state, "server-secrets");
      if (process.platform !== "win32")
        assert.equal(statSync(join(secrets, readdirSync(secrets)[0])).mode & 0o777, 0o600);

      assert.match((await user.run("run", "Go")).stdout, /^You are Ada/);
      assert.match((await user.run("mcp")).stdout, /team +\.mcp\.json +lead +\d+ +1 tool, always/);
    } finally {
      server.close();
      await model.close();
    }
  });

  it("signs in, and asks Jev, through the user's proxy", async () => {
    const asked = [];
    const proxy = createServer().on("connect", ({ url }, socket) => {
      asked.push(url);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    try {
      const { port } = proxy.address();
      // The same server, under an address that is not among the exceptions.
      const far = `[::ffff:7f00:1]:${port}`;
      const settings = { "fusion.mcpServers": { team: { url: `https://${far}/mcp` } } };
      const env = { HTTPS_PROXY: `http://127.0.0.1:${port}` };
      assert.equal((await new CliUser(settings, { env }).run("mcp", "login", "team")).code, 1);
      assert.deepEqual(asked, [far]);

      const routed = {
        "fusion.agents": { a: scriptedAgent().config },
        "fusion.lead.agent": "a",
        "fusion.routing": "jev",
      };
      const jev = { TYPESAFE_API_KEY: "dummy", TYPESAFE_BASE_URL: `https://${far}` };
      await new CliUser(routed, { env: { ...env, ...jev } }).run("run", "Rename it");
      assert.deepEqual(asked, [far, far]);
    } finally {
      proxy.close();
    }
  });

  it("does not show a password while it is typed", async function () {
    if (process.platform !== "linux") this.skip();
    const inputs = [
      { id: "key", description: "Your key", password: true },
      { id: "team", description: "Your team" },
    ];
    const servers = { a: { command: "a", args: [`\${input:key}`, `\${input:team}`] } };
    const HOME = tempDir({ ".config/Code/User/mcp.json": JSON.stringify({ inputs, servers }) });
    const user = new CliUser({}, { env: { HOME } });
    const running = user.spawn([
      "script",
      "-qefc",
      `exec ${quote(user.commandLine("mcp", "login", "a"))}`,
      "/dev/null",
    ]);
    for (const [prompt, keys] of [
      [/Type a number: /, "1\n"],
      [/Your key: /, "hunter-twx\x7fo\r"],
      [/Your team: /, "web\n"],
    ]) {
      await running.shows(prompt);
      running.child.stdin.write(keys);
    }
    const { stdout } = await running.result;
    assert.match(stdout, /Your key: \s+Your team: web\s+Saved/);
    const saved = Object.values(readFiles(join(user.state, "server-secrets"))).map((text) => JSON.parse(text).value);
    assert.deepEqual(saved.sort(), ["hunter-two", "web"]);
  });
});
