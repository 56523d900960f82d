import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Script as Compiled } from "node:vm";
import { projectRoot } from "../process.ts";
import { tempDir } from "../temp.ts";
import { waitFor } from "../wait.ts";
import { type Json, textOf } from "./messages.ts";
import type { Recorded, Script } from "./script.ts";

export type { Script } from "./script.ts";
export type { Turn } from "./turn.ts";

/**
 * A real ACP agent program that follows `script`. Nothing starts until a host runs `config`.
 *
 *     const lead = scriptedAgent({ turns: [async (turn) => `Report: ${await turn.sidekick("Fix it")}`] });
 *     const settings = { "fusion.agents": { lead: lead.config }, "fusion.lead.agent": "lead" };
 */
export function scriptedAgent(script: Script = {}, dir: string = tempDir()): ScriptedAgent {
  return new ScriptedAgent(script, dir);
}

export class ScriptedAgent {
  readonly dir: string;
  /** The entry for `fusion.agents`. More arguments may follow. */
  readonly config: { command: string; args: string[] };

  constructor(script: Script, dir: string) {
    const program = join(dir, "agent.mjs");
    this.dir = dir;
    this.config = { command: process.execPath, args: [program] };
    this.rescript(script);
  }

  /** Sets the script for processes that start from now on. */
  rescript(script: Script): void {
    const main = pathToFileURL(join(projectRoot, "test", "support", "agent", "main.ts"));
    const source = `import { createRequire, enableCompileCache } from "node:module";
enableCompileCache(${JSON.stringify(join(projectRoot, "node_modules", ".cache", "scripted-agent"))});
process.removeAllListeners("warning");
const require = createRequire(import.meta.url);
const { runAgent } = await import(${JSON.stringify(main)});
await runAgent(import.meta.dirname, ${sourceOf(script)});
`;
    writeFileSync(join(this.dir, "agent.mjs"), source);
  }

  /** What all of its processes have recorded so far, of this type. */
  recorded<Type extends Recorded["type"]>(type: Type): (Recorded & { type: Type })[] {
    const file = join(this.dir, "record.jsonl");
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((entry) => entry.type === type);
  }

  /** The parameters of each message of this method. */
  received(method: string): Json[] {
    return this.recorded("received").flatMap((entry) => (entry.method === method ? [entry.params] : []));
  }

  prompts(): string[] {
    return this.received("session/prompt").map(({ prompt }) => textOf(prompt));
  }

  /** The text of each reply from Fusion's tools. */
  toolReplies(): string[] {
    return this.recorded("tool-reply").map(({ text }) => text);
  }

  notes(): Json[] {
    return this.recorded("note").map(({ value }) => value);
  }

  /** Its own processes, and those that `spawnChild` started, ended or not. */
  pids(): number[] {
    return [...this.recorded("start").map(({ pid }) => pid), ...this.recorded("child").map(({ child }) => child)];
  }

  /** Lets `turn.gate(name)` pass, from now on. */
  open(gate: string): void {
    writeFileSync(join(this.dir, `gate-${gate}`), "");
  }

  /** Resolves once a turn has come to `turn.gate(name)`. */
  async reached(gate: string): Promise<void> {
    await waitFor(() => existsSync(join(this.dir, `reached-${gate}`)), `the agent to reach the gate "${gate}"`);
  }
}

function sourceOf(value: unknown): string {
  if (typeof value === "function") return isExpression(`${value}`) ? `${value}` : `Object.values({ ${value} })[0]`;
  if (Array.isArray(value)) return `[${value.map(sourceOf).join(",\n")}]`;
  if (value instanceof RegExp) return `${value}`;
  if (typeof value !== "object" || value === null) return `${JSON.stringify(value)}`;
  const fields = Object.entries(value).map(([key, field]) => `${JSON.stringify(key)}: ${sourceOf(field)}`);
  return `{${fields.join(",\n")}}`;
}

/** The source of a method, such as `async turns(turn) {}`, is not. */
function isExpression(source: string): boolean {
  try {
    return Boolean(new Compiled(`(${source})`));
  } catch {
    return false;
  }
}
