import assert from "node:assert/strict";
import { join } from "node:path";
import { quote } from "shell-quote";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser } from "../support/cli.ts";
import { asLocalServer } from "../support/model/local-server.ts";
import { call, scriptedSettings, startModelServer } from "../support/model/server.ts";
import { tempDir } from "../support/temp.ts";

const KEY = "dummy-key-that-must-stay-secret";
const ping = () => call("ping", { text: "hello" });

describe("fusion doctor", () => {
  const servers = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

  async function serve(script, options = undefined) {
    servers.push(await startModelServer(script, options));
    return servers.at(-1);
  }

  /** With an empty PATH there is no sandbox, and no agent that the developer has installed is started. */
  const userWith = (settings, env = {}) =>
    new CliUser({ "fusion.permissions": "edits", ...settings }, { env: { PATH: tempDir(), ...env } });

  it("states the price, calls no model unasked, and with --yes calls each once within that price", async () => {
    const model = await serve(ping);
    const user = userWith(scriptedSettings(model.url, { apiKeyEnv: "MY_KEY" }), { MY_KEY: KEY });
    const price =
      /one request.* to scripted\/strong \(at most \$0\.0300\) and one to scripted\/cheap \(at most \$0\.0030\)/;
    const unasked = await user.run("doctor");
    assert.deepEqual([unasked.code, unasked.stderr, model.requests.length], [0, "", 0]);
    for (const line of [
      /^ok +Lead model +scripted\/strong at http:\/\/127.*\$5 in, \$25 out/m,
      /^ok +Sidekick key +From MY_KEY\./m,
      /^ok +Lead window +200,000 tokens, as fusion.providers states/m,
      /^(ok|note) +Shell +\S/m,
      /^note +Sandbox +There is none/m,
      price,
      /^skip +Tool calls +No model was called.*--yes/m,
    ]) {
      assert.match(unasked.stdout, line);
    }

    const running = user.start("doctor", "--yes");
    model.use(async () => (await running.shows(price), ping()));
    const { code, stdout } = await running.result;
    assert.equal(code, 0);
    assert.match(stdout, /^ok +Sidekick tool call +scripted\/cheap called the tool \(\d+ tokens, .*\n\nAll is well/m);
    assert.deepEqual(
      model.requests.map(({ model, maxTokens, headers }) => [model, maxTokens, headers["x-api-key"]]),
      ["strong", "cheap"].map((name) => [name, 1000, KEY]),
    );
  });

  it("asks on a terminal, and calls a model that both roles share once", async function () {
    if (process.platform !== "linux") this.skip();
    const model = await serve(ping);
    const user = userWith({ ...scriptedSettings(model.url), "fusion.lead.model": "scripted/cheap" });
    const running = user.spawn(["/usr/bin/script", "-qefc", `exec ${quote(user.commandLine("doctor"))}`, "/dev/null"]);
    await running.shows(/at most \$[\s\S]*Type a number: /);
    assert.equal(model.requests.length, 0);
    running.child.stdin.write("1\n");
    assert.deepEqual([(await running.result).code, model.requests.length], [0, 1]);
  });

  it("names a refused key and a call written as text, each with its fix, and tries neither again", async () => {
    const refusal = { fault: { kind: "status", status: 401, message: "Incorrect key short-1" } };
    const model = await serve(({ model }) => (model === "strong" ? refusal : "<function=ping>hello</function>"));
    const user = userWith(scriptedSettings(model.url, { apiKeyEnv: "MINE", format: "chat" }), { MINE: "short-1" });
    const { code, stdout } = await user.run("doctor", "--yes", "--json");
    const [key, tool, ...others] = JSON.parse(stdout).filter(({ status }) => status === "fail");
    assert.deepEqual([code, others, model.requests.length], [1, [], 2]);
    assert.deepEqual([key.subject, key.fix], ["Lead key", "Put a valid key in MINE."]);
    assert.match(key.text, /Incorrect key \[masked secret key\]/);
    assert.match(`${tool.text} ${tool.fix}`, /wrote a tool call as text.*fusion\.sidekick\.model/);
  });

  it("reads a local server's real window, and finds a server that is down without a call", async () => {
    const ollama = { kind: "Ollama", model: "coder", window: 4096 };
    const [local, gone] = [await serve(ping, { route: asLocalServer(ollama) }), await startModelServer(ping)];
    await gone.close();
    const user = userWith({
      "fusion.providers": { local: { baseUrl: `${local.url}/v1` }, gone: { baseUrl: gone.url } },
      "fusion.lead.model": "gone/any",
      "fusion.sidekick.model": "local/coder",
    });
    const { code, stdout } = await user.run("doctor", "--yes");
    assert.deepEqual([code, local.requests.length], [1, 0]);
    assert.match(stdout, /^FAIL +Lead provider +Could not reach gone at .*ECONNREFUSED.*\n +Fix: Start the server/m);
    assert.match(stdout, /^FAIL +Sidekick window +Ollama gives .* 4,096 tokens.*OLLAMA_CONTEXT_LENGTH/m);
    ollama.window = 65_536;
    assert.match((await user.run("doctor")).stdout, /65,536 tokens, as its server says[\s\S]*local\/coder \(free\)/);
  });

  it("does not vouch for the window of a model that the call has yet to load", async () => {
    const studio = { kind: "LM Studio", model: "coder", window: 4096, loaded: false };
    const local = await serve(() => Object.assign(studio, { loaded: true }) && ping(), {
      route: asLocalServer(studio),
    });
    const providers = { local: { baseUrl: `${local.url}/v1`, models: [{ id: "coder" }] } };
    const { code, stdout } = await userWith({ "fusion.providers": providers, "fusion.enabled": false }).run(
      "doctor",
      "--yes",
    );
    assert.equal(code, 1);
    assert.match(stdout, /^note +Lead window .*at most[\s\S]*^FAIL +Lead window +LM Studio gives coder .* 4,096/m);
  });

  it("offers a running server when there is no provider, as a first run does", async () => {
    const local = await serve(() => "Hi.", { route: asLocalServer({ kind: "vLLM", model: "coder", window: 65_536 }) });
    const user = userWith({}, { FUSION_LOCAL_PORTS: new URL(local.url).port });
    const offer = /vLLM is running on this machine.*("fusion\.providers": .*\}\]\}\})/;
    const [doctor, run] = await Promise.all([user.run("doctor"), user.run("run", "Hello")]);
    assert.deepEqual([doctor.code, run.code], [1, 1]);
    assert.match(run.stderr, offer);
    user.configure(JSON.parse(`{${offer.exec(doctor.stdout)[1]}}`));
    assert.equal((await user.run("run", "Hello")).stdout, "Hi.\n");
  });

  it("fails for a role's agent and for the sandbox that auto relies on, but not for an idle agent", async function () {
    if (process.platform !== "linux") this.skip();
    const [ready, locked] = [scriptedAgent(), scriptedAgent({ auth: { at: "session" } })];
    const agents = { ready: ready.config, locked: locked.config, idle: { command: "no-such-agent" } };
    const settings = { "fusion.agents": agents, "fusion.lead.agent": "Ready", "fusion.sidekick.agent": "locked" };
    const { code, stdout } = await userWith({ ...settings, "fusion.permissions": "auto" }).run("doctor", "--yes");
    assert.deepEqual([code, ready.prompts()], [1, []]);
    for (const line of [
      /^FAIL +Sandbox .*\n +Fix: Install bubblewrap/m,
      /^ok +Agent ready +ready 1\.0\.0 is installed.* It is the lead/m,
      /^FAIL +Agent locked +locked is not signed in.*\n +Fix: /m,
      /^note +Agent idle +idle was not found/m,
      /^2 things need mending/m,
    ]) {
      assert.match(stdout, line);
    }
  });

  it("prints no key that was given in place of its variable's name", async () => {
    const model = await serve(ping);
    const run = (apiKeyEnv) => userWith(scriptedSettings(model.url, { apiKeyEnv })).run("doctor");
    assert.match((await run("3f9c1b7a5d2e4c8f9a0b6d1e")).stdout, /key: \[masked .*\] is not set/);
    assert.match((await run("MY_GATEWAY_KEY_2")).stdout, /MY_GATEWAY_KEY_2 is not set/);
  });

  it("prints no key, password or home folder, wherever they turn up", async () => {
    const model = await serve(ping);
    const HOME = tempDir({
      "agent.cjs": "console.error(process.argv.join(' '), process.env.ITS_TOKEN); process.exit(3)",
    });
    const args = [join(HOME, "agent.cjs"), "--api-key", "argument-secret", "Bearer header-secret"];
    const user = userWith(
      {
        "fusion.providers": {
          gate: { baseUrl: `${model.url.replace("//", "//me:p%40ss-secret@")}/v1?sig=query-secret` },
        },
        "fusion.lead.model": "gate/any",
        "fusion.sidekick.agent": "loud",
        "fusion.agents": { loud: { command: process.execPath, args, env: { ITS_TOKEN: "variable-secret" } } },
        "fusion.nonsense": 1,
      },
      { HOME },
    );
    const { code, stdout, stderr } = await user.run("doctor");
    const absent = await user.run("doctor", "--config", join(HOME, "absent.json"));
    assert.deepEqual([code, stderr, absent.code], [1, "", 2]);
    assert.match(
      stdout,
      /^FAIL +Settings .*fusion\.nonsense[\s\S]*\[hidden\]@127[\s\S]*~.agent\.cjs --api-key \[hidden\]/m,
    );
    assert.doesNotMatch(stdout, /-secret/);
    assert.ok(!(stdout + absent.stderr).includes(HOME));
  });
});
