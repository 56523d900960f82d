import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream } from "@agentclientprotocol/sdk/unstable";
import { serveActions } from "../../src/acp/builtin/actions.ts";
import { serveRules } from "../../src/acp/builtin/rules.ts";
import { AgentMachine } from "../../src/acp/machine.ts";
import { Conventions } from "../../src/conventions/conventions.ts";
import { unlessAborted } from "../../src/fusion/util/promises.ts";
import { scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { cleanEnv, projectRoot } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";

export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

const cleanups = [];

/** Registers something to be undone by `closeAll`, which every suite runs after each test. */
export function afterTest(cleanup) {
  cleanups.push(cleanup);
}

export async function closeAll() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

/** The bundled agent, driven over ACP. Its files and commands go through the host's own code. */
export class Agent {
  updates = [];
  calls = new Map();
  permissions = [];
  steered = [];
  text = "";
  thoughts = "";
  stderr = "";
  accepted = false;
  #cancel = new AbortController();
  permit = (_call) => true;
  mayCallModel = () => true;
  freshAccess = () => ({ providers: {}, keys: {} });

  constructor({
    cwd = tempDir(),
    env = {},
    home = projectRoot,
    mcpServers = [],
    roots = [],
    editor = {},
    ...settings
  }) {
    this.cwd = cwd;
    this.options = { cwd, env, home, mcpServers, roots, ...settings };
    const defaults = { role: "lead", instructions: "", model: null, thinking: "medium" };
    const fusion = { ...defaults, providers: {}, keys: {}, ...settings };
    this.opening = { cwd, mcpServers, additionalDirectories: roots, _meta: { fusion } };
    const workbench = { home, cwd, env: cleanEnv(env), editor, modelAccess: async () => fusion };
    this.machine = new AgentMachine(workbench, () => this.#turn);
    this.process = spawn(process.execPath, [join(home, "dist/builtin/main.js")], { cwd, env: workbench.env });
    this.exited = once(this.process, "exit");
    this.process.stderr.on("data", (chunk) => {
      this.stderr += chunk;
    });
    const any = (params) => params;
    const app = client({ name: "test" })
      .onNotification("session/update", ({ params }) => this.#show(params.update))
      .onNotification("_fusion/update", any, ({ params }) => this.#record(params.update))
      .onNotification("_fusion/accepted", any, () => {
        this.accepted = true;
      })
      .onNotification("_fusion/steered", any, ({ params }) => void this.steered.push(params.id))
      .onRequest("_fusion/caught_up", any, () => ({}))
      .onRequest("_fusion/server_mask", any, ({ params }) => ({ texts: params.texts }))
      .onRequest("_fusion/access", any, () => this.freshAccess());
    serveActions(app, this.machine, {
      workbench,
      spec: {
        client: {
          update: (update) => this.#record(update),
          mayCallModel: async () => this.mayCallModel(),
          jobs: { adopt: () => 1, takeNews: () => [] },
        },
      },
    });
    const conventions = new Conventions({ roots: [cwd, ...roots], stateDir: tempDir(), env: workbench.env });
    serveRules(app, { workbench: { ...workbench, otherRoots: roots, conventions }, warn() {} });
    this.connection = app.connect(
      ndJsonStream(Writable.toWeb(this.process.stdin), Readable.toWeb(this.process.stdout)),
    );
    afterTest(() => this.close());
  }

  #show({ sessionUpdate, ...update }) {
    if (sessionUpdate === "agent_message_chunk") this.text += update.content.text;
    else if (sessionUpdate === "agent_thought_chunk") this.thoughts += update.content.text;
  }

  #record(update) {
    if (update.type === "tool") this.calls.set(update.call.id, { ...this.calls.get(update.call.id), ...update.call });
    else this.updates.push(update);
  }

  get #turn() {
    const { signal } = this.#cancel;
    const permitAction = async (request) => {
      this.permissions.push(request);
      const allowed = await unlessAborted(Promise.resolve(this.permit(request)), signal);
      return { allowed, reason: "Permission for this call was denied." };
    };
    return { signal, permitAction };
  }

  async open(method = "session/new", sessionId = undefined) {
    await this.connection.agent.request("initialize", { protocolVersion: 1 });
    const opened = await this.connection.agent.request(method, { ...this.opening, sessionId });
    this.sessionId = opened?.sessionId ?? sessionId;
    return this;
  }

  /** A new process that goes on with this session. */
  reload(changes = {}) {
    return new Agent({ ...this.options, ...changes }).open("session/load", this.sessionId);
  }

  fork({ at }) {
    const from = { contextDir: this.options.contextDir, at };
    return new Agent({ ...this.options, contextDir: join(tempDir(), "fork"), from }).open(
      "session/fork",
      this.sessionId,
    );
  }

  request(method, params = {}) {
    return this.connection.agent.request(method, { sessionId: this.sessionId, ...params });
  }

  async prompt(text, ...more) {
    this.accepted = false;
    this.#cancel = new AbortController();
    return (await this.request("session/prompt", { prompt: [{ type: "text", text }, ...more] })).stopReason;
  }

  /** The message and data of a prompt that must fail. */
  failure(text = "Go") {
    return this.prompt(text).then(
      (reason) => assert.fail(`The prompt ended with ${reason}.`),
      ({ message, data }) => ({ message, accepted: this.accepted, remedy: data.remedy }),
    );
  }

  async steer(id, text) {
    return (await this.request("_session/steering", { id, prompt: [{ type: "text", text }] })).outcome;
  }

  async cancel() {
    await this.connection.agent.notify("session/cancel", { sessionId: this.sessionId });
    this.#cancel.abort();
    await this.machine.killCommands();
  }

  all(type) {
    return this.updates.filter((update) => update.type === type);
  }

  get spends() {
    return this.all("usage").map(({ spend }) => spend);
  }

  get notices() {
    return this.all("notice").map(({ text }) => text);
  }

  get checkpoint() {
    return this.all("checkpoint").at(-1)?.checkpoint;
  }

  get lastCall() {
    return [...this.calls.values()].at(-1);
  }

  async kill() {
    this.process.kill("SIGKILL");
    await this.exited;
  }

  async close() {
    this.process.stdin.end();
    await Promise.all([this.exited, this.machine.close()]);
  }
}

export async function startModel(script, options = undefined) {
  const model = await startModelServer(Array.isArray(script) ? steps({ "*": script }) : script, options);
  afterTest(() => model.close());
  return model;
}

/** An agent on the scripted model. `scripted` shapes the provider, and the rest is the agent's. */
export async function start(script, { scripted = {}, files = {}, server = undefined, ...options } = {}) {
  const model = await startModel(script, server);
  const { providers } = scriptedConfig(model.url, scripted);
  const defaults = { providers, cwd: tempDir(files), contextDir: join(tempDir(), "context") };
  return { model, agent: await new Agent({ ...defaults, ...options }).open() };
}

/** Has the model make these calls, each `[name, args]`, in one answer. Returns what it is told of each. */
export async function useTools({ agent, model }, ...calls) {
  model.use(steps({ "*": [{ calls: calls.map(([name, args]) => ({ name, args })) }, "Done."] }));
  assert.equal(await agent.prompt("Go"), "end_turn");
  const { messages } = model.turns().at(-1);
  return messages
    .filter(({ role }) => role === "tool")
    .slice(-calls.length)
    .map(({ text }) => text);
}

export function sumTokens(counts) {
  const sum = (kind) => counts.reduce((total, count) => total + (count?.[kind] ?? 0), 0);
  return { input: sum("input"), output: sum("output"), cacheRead: sum("cacheRead"), cacheWrite: sum("cacheWrite") };
}

/** Asserts that the request `later` begins with all of `earlier`, as the provider's cache sees it. */
export function assertExtends(later, earlier) {
  const uncached = (value) => JSON.stringify(value, (key, inner) => (key === "cache_control" ? undefined : inner));
  assert.equal(uncached(later.body.tools), uncached(earlier.body.tools));
  assert.equal(uncached(later.body.system), uncached(earlier.body.system));
  assert.equal(uncached(later.body.messages.slice(0, earlier.body.messages.length)), uncached(earlier.body.messages));
}
