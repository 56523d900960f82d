import assert from "node:assert/strict";
import type { HostOptions } from "../../src/host/contract.ts";
import { TestHost } from "../support/host.ts";
import { type Script, type Step, scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { processTree } from "../support/process.ts";
import { writeFiles } from "../support/temp.ts";

const cleanUps: (() => Promise<unknown>)[] = [];

/** Give this to `afterEach`. */
export async function closePairs() {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
}

export interface PairSetUp {
  lead?: Step[] | Script;
  sidekick?: Step[] | Script;
  config?: Record<string, unknown>;
  files?: Record<string, string>;
  options?: Partial<HostOptions>;
}

/** A chat in the real host, with real agent processes; by default the built-in pair on the scripted model. */
export async function startPair({ lead = [], sidekick = [], config, files = {}, options }: PairSetUp) {
  const model = await startModelServer(steps({ strong: lead, cheap: sidekick }));
  const host = new TestHost({ ...scriptedConfig(model.url), permissions: "all", reminders: false, ...config }, options);
  writeFiles(host.root, files);
  cleanUps.push(async () => {
    await host.close();
    await model.close();
    assert.deepEqual(model.errors, []);
  });
  const chat = host.host.newChat();
  const heard = (role: "strong" | "cheap") => model.turns(role).map(({ latest }) => latest);
  return {
    model,
    host,
    chat,
    state: chat.feed.state,
    leadHeard: () => heard("strong"),
    sidekickHeard: () => heard("cheap"),
  };
}

/** The settings that put a scripted ACP agent in a role. */
export function inRole(role: "lead" | "sidekick", agent: { config: object }) {
  return { agents: { scripted: agent.config }, [`${role}.agent`]: "scripted", [`${role}.model`]: null };
}

/** A step that waits until the test lets it go. */
export function held(text: string) {
  const { promise, resolve } = Promise.withResolvers<void>();
  return { step: { text, hold: promise }, release: () => resolve() };
}

/** A shell command that runs until a file of this name exists. */
export const untilExists = (name: string) => `until [ -e ${name} ]; do sleep 0.02; done`;

/** A step of the sidekick's model that kills the sidekick's process, which is younger than the lead's. */
export function crashSidekick() {
  const agents = processTree(process.pid).filter(({ commandLine }) => /builtin.main\.js$/.test(commandLine));
  process.kill(agents.sort((a, b) => b.startOrder - a.startOrder)[0].pid, "SIGKILL");
  return { hold: new Promise(() => {}) };
}
