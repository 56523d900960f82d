import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { prepareRun } from "../../src/documents/start.ts";
import type { HostOptions } from "../../src/host/contract.ts";
import type { Script } from "../support/agent/index.ts";
import { TestHost } from "../support/host.ts";
import { projectRoot } from "../support/process.ts";

/** Answers with the prompt and its place in the conversation. Some words in the prompt make it do more first. */
export const ECHO: Script = {
  turns: async (turn) => {
    const text = turn.text.split("\n").at(-1);
    if (text.includes("write")) await turn.write("made.txt", "made\n");
    if (text.includes("command")) await turn.run("echo ran");
    if (/wait|fail/.test(text) && !turn.wire.isOpen("mended")) {
      await turn.say("So far");
      if (text.includes("fail")) throw new Error("out of credit");
      await turn.gate("mended");
    }
    return `${text} #${turn.session.history.length + 1}`;
  },
};

export type Mode = "run" | "workflow" | "afresh";

/** A host that runs `doc.md`. Each one is closed after its test. */
export class Author extends TestHost {
  static readonly open: Author[] = [];

  constructor(config: Record<string, unknown>, options: Partial<HostOptions> = {}) {
    super(config, options);
    Author.open.push(this);
  }

  static async closeAll(): Promise<void> {
    await Promise.all(Author.open.splice(0).map((author) => author.close()));
  }

  prepare(text: string, mode: Mode = "run") {
    const workflow = mode === "run" ? undefined : { file: join(this.root, "doc.md"), afresh: mode === "afresh" };
    return prepareRun(this.host, { name: "doc.md", text }, workflow);
  }

  async run(text: string, mode: Mode = "run") {
    return (await this.prepare(text, mode)).start();
  }
}

/** Settings in which this agent answers alone unless a document names another. */
export function alone(agent: { config: object }, others: Record<string, object> = {}): Record<string, unknown> {
  return { enabled: false, "lead.agent": "echo", agents: { echo: agent.config, ...others } };
}

export function prompts(...texts: string[]): string {
  return texts.map((text) => `<Prompt>${text}</Prompt>\n`).join("");
}

/** Every example of the manual. A new one fails here until a test runs it. */
export function manualExamples() {
  const manual = readFileSync(join(projectRoot, "docs", "documents.md"), "utf8");
  const examples = [...manual.matchAll(/^```md\n(.*?)^```/gms)].map(([, example]) => example);
  assert.equal(examples.length, 5);
  const [review, release, text, plan, launch] = examples;
  return { review, release, text, plan, launch };
}
