import assert from "node:assert/strict";
import { preparePlan } from "../../src/documents/start.ts";
import { standInDevin } from "../support/agent/devin.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { cleanEnv } from "../support/process.ts";
import { readFiles } from "../support/temp.ts";
import { Author, alone, ECHO, type Mode, prompts } from "./support.ts";

/** What may be asked of the provider without contact. Every other use of it, or of storage, is counted. */
const INERT = new Set(["names", "traits", "identity", "checkTerminal"]);

function setUp(config: Record<string, unknown> = {}) {
  const [agent, devin] = [scriptedAgent(ECHO), standInDevin(ECHO)];
  const contacts: string[] = [];
  const others = {
    "lasting-devin": { command: "devin", args: ["acp"] },
    "brief-echo": { ...agent.config, lifetime: "invocation" },
  };
  const editor = { runInTerminal: async () => void contacts.push("terminal") };
  const author = new Author({ ...alone(agent, others), ...config }, { env: cleanEnv({ PATH: devin.PATH }), editor });

  async function assertRefused(attempt: () => unknown, message: RegExp) {
    const { host } = author;
    const before = [agent.pids(), devin.pids(), readFiles(author.stateDir)];
    const counted = (name: string, part: object) =>
      new Proxy(part, {
        get(target, key: string) {
          if (!INERT.has(key)) contacts.push(`${name}.${key}`);
          return target[key].bind(target);
        },
      });
    const watched = {
      options: new Proxy(host.options, {
        get: (target, key) => (key === "stateDir" ? contacts.push(key) : target[key]),
      }),
      agents: counted("agents", host.agents),
      store: counted("store", host.store),
      workspace: counted("workspace", host.workspace),
      newChat: () => contacts.push("newChat"),
      openChat: () => contacts.push("openChat"),
    };
    author.host = watched;
    await assert.rejects(async () => attempt(), message).finally(() => Object.assign(author, { host }));
    assert.deepEqual(contacts, []);
    assert.deepEqual([agent.pids(), devin.pids(), readFiles(author.stateDir)], before);
  }
  return { author, assertRefused };
}

describe("refusing before any contact", () => {
  afterEach(Author.closeAll);

  const casts = {
    "an invocation agent": [{ "lead.agent": "devin" }, '"devin" is an invocation agent'],
    "a pair with an invocation lead": [{ enabled: true, "lead.agent": "devin" }, 'the pair includes "devin"'],
    "a pair with an invocation sidekick": [
      { enabled: true, "sidekick.agent": "brief-echo" },
      'the pair includes "brief-echo"',
    ],
  } as const;
  const surfaces: Record<string, [string, Mode]> = {
    "a launch": ["<Session.Launch>Get ready.</Session.Launch>", "run"],
    "a workflow": [prompts("two"), "workflow"],
    "a workflow started afresh": [prompts("two"), "afresh"],
    "<Plan>": ["<Plan>Review the diff.</Plan>", "run"],
  };
  for (const [who, [config, reason]] of Object.entries(casts)) {
    const message = new RegExp(`${reason}.*, or name a durable agent`);
    for (const [surface, [source, mode]] of Object.entries(surfaces)) {
      it(`refuses ${who} for ${surface}, and the steps before it too`, async () => {
        const { author, assertRefused } = setUp(config);
        await assertRefused(() => author.run(`<Prompt agent="echo">one</Prompt>\n${source}`, mode), message);
      });
    }
    it(`refuses ${who} for the Plan command`, async () => {
      const { author, assertRefused } = setUp(config);
      await assertRefused(() => preparePlan(author.host), message);
    });
  }

  it("refuses to continue a workflow whose agent has since been declared invocation", async () => {
    const { author, assertRefused } = setUp();
    await author.run(prompts("one"), "workflow");
    author.config.agents.echo = author.config.agents["brief-echo"];
    await assertRefused(() => author.run(prompts("one", "two"), "workflow"), /"echo" is an invocation agent/);
  });

  for (const [first, second] of [
    ["devin", "lasting-devin"],
    ["lasting-devin", "devin"],
    ["echo", "brief-echo"],
    ["brief-echo", "echo"],
  ]) {
    it(`refuses a session of ${first} to ${second}, named or not`, async () => {
      const { author, assertRefused } = setUp();
      const both = `<Prompt agent="${first}">one</Prompt>\n<Prompt agent="${second}">two</Prompt>`;
      const message = new RegExp(`doc.md:2:1: .* belongs to "${first}", .* so "${second}", .* cannot use it`);
      await assertRefused(() => author.run(`<Session name="s">${both}</Session>`), message);
      await assertRefused(() => author.run(both), message);
    });
  }

  it("takes no command for an agent's name, and names the line", async () => {
    const { author, assertRefused } = setUp();
    const source = `${prompts("one")}<Agent name="sh -c id">\n${prompts("two")}</Agent>`;
    await assertRefused(
      () => author.run(source),
      /^Error: doc.md:2:1: There is no agent "sh -c id". Name one of fusion, builtin, /,
    );
  });

  it("starts nothing when the last tag is unclosed", async () => {
    const { author, assertRefused } = setUp();
    await assertRefused(() => author.run(`${prompts("one")}<Prompt>two`), /doc.md:2:1: <Prompt> is not closed/);
  });

  it("refuses a launch to an agent with no UI", async () => {
    const { author, assertRefused } = setUp();
    await assertRefused(() => author.run('<Session.Launch agent="builtin"/>'), /terminal/);
  });
});
