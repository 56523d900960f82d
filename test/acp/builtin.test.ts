import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { call, scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { cleanEnv, isAlive, processTree, waitForExit } from "../support/process.ts";
import { userServer } from "../support/user-server.ts";
import { waitFor } from "../support/wait.ts";
import { closeFixtures, Fixture, TOOLS } from "./fixture.ts";

const linuxOnly = process.platform === "linux" ? it : it.skip;

function builtin(config, setup) {
  const f = new Fixture({}, { config, ...setup });
  f.open({ agent: "builtin" });
  return f;
}

describe("what the built-in agent is given of the host's surroundings", () => {
  afterEach(closeFixtures);

  linuxOnly("is a key from the environment, which none of its processes shows", async () => {
    const model = await startModelServer(steps({ "*": [call("bash", { command: "echo $MINE" }), "Done."] }));
    try {
      const env = cleanEnv({ GATEWAY: "dummy-key-of-the-gateway", MINE: "my-own-value" });
      const f = builtin(scriptedConfig(model.url, { apiKeyEnv: "GATEWAY" }), { env });
      assert.deepEqual(await f.prompt(), { type: "done" });
      assert.equal(model.requests[0].headers["x-api-key"], env.GATEWAY);
      assert.match(model.requests[1].latest, /my-own-value/);
      const shown = processTree(process.pid).map(({ pid }) => readFileSync(`/proc/${pid}/environ`, "utf8"));
      assert.ok(shown.length >= 2);
      assert.doesNotMatch([...shown, ...f.log].join(), /dummy-key/);
    } finally {
      await model.close();
    }
  });

  it("is the editor's proxy, whose password stays out of the log", async () => {
    const asked = [];
    const proxy = createServer((request, response) => {
      asked.push(request.url);
      response.writeHead(403).end();
    }).on("connect", (request, socket) => {
      asked.push(request.url);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    try {
      const { port } = proxy.address();
      const editor = { proxy: () => ({ url: `http://me:dummy-password@127.0.0.1:${port}`, except: [] }) };
      // Still this machine and this test's port, but by a name that is not exempt from the proxy.
      const f = builtin(scriptedConfig(`http://127.0.0.2:${port}`), { editor });
      await f.failure();
      assert.match(asked[0], /127\.0\.0\.2/);
      assert.doesNotMatch(f.log.join(), /dummy-password/);
    } finally {
      proxy.close().closeAllConnections();
    }
  });
});

describe("a built-in lead's call of its sidekick", () => {
  afterEach(closeFixtures);

  it("comes after all the text before it", async () => {
    const text = "A long thought. ".repeat(20_000);
    const model = await startModelServer(steps({ "*": [{ ...call("sidekick", { message: "Go." }), text }, "Done."] }));
    try {
      let shown = "";
      const sidekick = async () => {
        shown = f.text;
        return { text: "Did it." };
      };
      const f = builtin(scriptedConfig(model.url), { spec: { tools: { ...TOOLS, sidekick } } });
      await f.prompt();
      assert.equal(shown.length, text.length);
    } finally {
      await model.close();
    }
  });
});

describe("a built-in agent's children", () => {
  afterEach(closeFixtures);
  const stubborn = `node -e 'process.on("SIGTERM", () => {}); console.log(process.pid); setInterval(() => {}, 1e3)'`;
  const endings = {
    "it is closed": (f) => f.session.vacate(),
    "it is killed": () => {
      const agent = processTree(process.pid).find(({ commandLine }) => /builtin.main\.js/.test(commandLine));
      process.kill(agent.pid, "SIGKILL");
    },
  };
  for (const [name, end] of Object.entries(endings)) {
    linuxOnly(`all end when ${name}: commands, daemons and MCP servers`, async () => {
      const background = (prefix) =>
        call("bash", {
          command: `${prefix} ${stubborn} > pid 2>&1 & until [ -s pid ]; do sleep 0.02; done; cat pid; rm pid`,
        });
      const model = await startModelServer(
        steps({ "*": [background("env -i PATH=$PATH"), background("setsid"), call("bash", { command: stubborn })] }),
      );
      try {
        const mcpServers = { mine: userServer().config };
        const f = builtin({ ...scriptedConfig(model.url), mcpServers });
        const outcome = f.prompt();
        await waitFor(() => f.calls[2]?.output);
        const pids = f.calls.map(({ output }) => Number(output));
        const tree = processTree(process.pid);
        assert.ok(pids.every(isAlive) && tree.some(({ commandLine }) => commandLine.includes("server.cjs")));
        await end(f);
        await waitForExit([...pids, ...tree]);
        await outcome;
      } finally {
        await model.close();
      }
    });
  }
});
