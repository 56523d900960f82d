import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanEnv, projectRoot } from "./process.ts";
import { tempDir } from "./temp.ts";
import { waitFor } from "./wait.ts";

export const CLI = join(projectRoot, "dist", "cli.js");

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunningCli {
  child: ChildProcessWithoutNullStreams;
  /** What it has written so far. */
  output: Omit<CliResult, "code">;
  result: Promise<CliResult>;
  /** Resolves once either stream has shown this. */
  shows(pattern: RegExp): Promise<unknown>;
}

/** One user of `dist/cli.js`: a folder, a configuration file, a state folder and a clean environment. */
export class CliUser {
  folder: string;
  readonly config = join(tempDir(), "config.json");
  readonly state = tempDir();
  readonly env: Record<string, string>;

  /** `settings` have their whole keys, such as `fusion.permissions`. */
  constructor(settings: object = {}, { folder = tempDir(), env = {} } = {}) {
    this.folder = folder;
    this.env = cleanEnv(env);
    this.configure(settings);
  }

  configure(settings: object): void {
    writeFileSync(this.config, JSON.stringify(settings, undefined, 2));
  }

  commandLine(...args: string[]): string[] {
    return [process.execPath, CLI, "--config", this.config, "--state", this.state, ...args];
  }

  /** Its stdin stays open. */
  start(...args: string[]): RunningCli {
    return this.spawn(this.commandLine(...args));
  }

  run(...args: string[]): Promise<CliResult> {
    return this.start(...args).result;
  }

  /** Starts any program in this user's folder and environment. */
  spawn([command, ...args]: string[]): RunningCli {
    const child = spawn(command, args, { cwd: this.folder, env: this.env, timeout: 120_000 });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    }
    child.stdin.on("error", () => {});
    const shows = (pattern: RegExp) =>
      waitFor(() => pattern.test(output.stdout + output.stderr)).catch(() => {
        throw new Error(`It never showed ${pattern}:\n${output.stdout}${output.stderr}`);
      });
    return { child, output, shows, result: once(child, "close").then(([code]) => ({ code, ...output })) };
  }
}

/** Settings that put these scripted agents in the roles, under the names `lead` and `sidekick`. */
export function pairOf(lead: { config: object }, sidekick: { config: object } = lead): Record<string, unknown> {
  return {
    "fusion.agents": { lead: lead.config, sidekick: sidekick.config },
    "fusion.lead.agent": "lead",
    "fusion.sidekick.agent": "sidekick",
  };
}
