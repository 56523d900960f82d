import { execFile, execFileSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { CliUser } from "../../test/support/cli.ts";
import { scriptedSettings, startModelServer, steps } from "../../test/support/model/server.ts";
import type { ToolCall } from "../../test/support/model/types.ts";
import { cleanEnv, processTree } from "../../test/support/process.ts";
import { waitFor } from "../../test/support/wait.ts";
import { claudeEntry, PEER, SUBAGENT, startSubagent } from "../cost/claude.ts";
import { briefSidekick, FUSION } from "../cost/fusion.ts";
import { type Arm, MODELS } from "../cost/harness.ts";

/** A way to start a program and have it answer one message. */
export interface Launch {
  name: string;
  handOff(brief: string): ToolCall;
  run(modelUrl: string, root: string): Promise<unknown>;
}

async function runArm(arm: Arm, modelUrl: string, root: string): Promise<void> {
  const harness = await arm.start(modelUrl, root);
  await harness.send("Begin.").finally(() => harness.close());
}

export const LAUNCHES: Launch[] = [
  { name: "Fusion, in a running editor", handOff: briefSidekick, run: (url, root) => runArm(FUSION, url, root) },
  { name: "Claude Code's ACP adapter", handOff: startSubagent, run: (url, root) => runArm(PEER, url, root) },
  {
    name: "`fusion run`",
    handOff: briefSidekick,
    run(url, folder) {
      const settings = scriptedSettings(url, { strong: { id: MODELS.lead }, cheap: { id: MODELS.sidekick } });
      return new CliUser(settings, { folder }).run("run", "Begin.");
    },
  },
  {
    name: "`claude -p`",
    handOff: startSubagent,
    run(url, cwd) {
      const { command, env } = claudeEntry(url);
      const [program = "claude"] = globSync(join(command, "../../@anthropic-ai/claude-agent-sdk-*/claude*"));
      const args = ["-p", "Begin.", "--permission-mode", "default", "--agents", JSON.stringify({ sidekick: SUBAGENT })];
      const running = promisify(execFile)(program, args, { cwd, env });
      running.child.stdin?.end();
      return running;
    },
  },
  {
    name: "Floor: one Node process that only sends the requests",
    handOff: briefSidekick,
    run(url) {
      const program = `for (const model of ${JSON.stringify(Object.values(MODELS))})
        await fetch("${url}/v1/messages", { method: "POST", body: JSON.stringify({ model, messages: [] }) });`;
      return promisify(execFile)(process.execPath, ["--input-type=module", "--eval", program], { env: cleanEnv() });
    },
  },
];

export interface Start {
  ms: number;
  /** Counts a program's own file once for each process that runs it. */
  residentBytes: number;
  /** What no other process shares. Only Linux tells. */
  privateBytes: number;
}

/** The memory of every process that this one has started. */
function childMemory(): Omit<Start, "ms"> {
  const pids = processTree(process.pid).map(({ pid }) => pid);
  const bytes = (kibibytes: (string | undefined)[]): number =>
    kibibytes.reduce((sum, size) => sum + Number(size) * 1024, 0);
  const unshared = (pid: number): string | undefined =>
    process.platform === "linux"
      ? /RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]
      : undefined;
  return {
    residentBytes: bytes(
      execFileSync("ps", ["-o", "rss=", "-p", pids.join()], { encoding: "utf8" }).trim().split(/\s+/),
    ),
    privateBytes: bytes(pids.map(unshared)),
  };
}

/** The time to the first model request, and the memory in use once both roles are at work. */
export async function measureStart({ name, handOff, run }: Launch, root: string): Promise<Start> {
  let memory: Omit<Start, "ms"> | undefined;
  const measured = Promise.withResolvers<void>();
  const report = async (): Promise<string> => {
    // A short-lived child can end while the tree is being read.
    memory = await waitFor(childMemory, "a reading of the memory").finally(measured.resolve);
    return "Report.";
  };
  // A subagent may run in the background, and the program must not end before it has.
  const done = { text: "Done.", hold: measured.promise };
  const server = await startModelServer(
    steps({ [MODELS.lead]: [{ calls: [handOff("Brief.")] }, done, done], [MODELS.sidekick]: [report] }),
  );
  const startedAt = performance.now();
  await run(server.url, root).finally(() => server.close());
  const [first] = server.turns();
  if (!first || !memory) throw new Error(`${name} made no handoff.`, { cause: server.errors[0] });
  return { ms: first.receivedAt - startedAt, ...memory };
}
