import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { constants } from "node:os";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { adopt, forgetEndedChildren } from "../children.ts";
import {
  getShellConfig,
  killProcessTree,
  SHELL_COMMAND_ENV_VAR,
  sanitizeBinaryOutput,
  sliceHead,
  sliceTail,
  waitForChildProcess,
} from "../pi.ts";
import { shorten } from "./shorten.ts";
import { defineTool, type Outcome, type Workplace } from "./tool.ts";

/** Of a command's output, this much is kept from each end. */
const KEPT = 4_000_000;
const LIVE = 8000;
const LIVE_EVERY_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

function plain(output: string): string {
  return sanitizeBinaryOutput(stripVTControlCharacters(output)).replaceAll("\r\n", "\n");
}

/** Collects output in bounded memory. */
class Capture {
  private head = "";
  private rest = "";
  private lost = 0;
  latest = "";

  add(chunk: string): void {
    this.latest = sliceTail(this.latest + chunk, LIVE);
    if (this.head.length < KEPT) this.head += chunk;
    else this.rest += chunk;
    if (this.rest.length > 2 * KEPT) this.trim();
  }

  text(): string {
    this.trim();
    return plain(`${this.head}${this.lost > 0 ? `\n[${this.lost} characters were not kept]\n` : ""}${this.rest}`);
  }

  private trim(): void {
    const kept = sliceTail(this.rest, KEPT);
    this.lost += this.rest.length - kept.length;
    this.rest = kept;
  }
}

let shellConfig: ReturnType<typeof getShellConfig> | undefined;

function startShell(command: string, { cwd, environment }: Workplace): ChildProcessWithoutNullStreams {
  shellConfig ??= getShellConfig();
  const { shell, args, commandTransport } = shellConfig;
  const env = { ...environment(), ...(commandTransport === "env" && { [SHELL_COMMAND_ENV_VAR]: command }) };
  const inArguments = commandTransport !== "env" && commandTransport !== "stdin";
  const options = { cwd, env, detached: process.platform !== "win32", windowsHide: true };
  const child = adopt(() => spawn(shell, inArguments ? [...args, command] : args, options));
  child.stdin.on("error", () => undefined).end(commandTransport === "stdin" ? command : undefined);
  return child;
}

const bashArgs = z.object({ command: z.string(), timeout: z.number().optional() });

async function run(
  { command, timeout = 0 }: z.output<typeof bashArgs>,
  workplace: Workplace,
  signal: AbortSignal,
  show: (output: string) => void,
): Promise<Outcome> {
  const child = startShell(command, workplace);
  const capture = new Capture();
  let update: NodeJS.Timeout | undefined;
  for (const pipe of [child.stdout, child.stderr]) {
    pipe.setEncoding("utf8").on("data", (chunk: string) => {
      capture.add(chunk);
      update ??= setTimeout(() => {
        update = undefined;
        show(plain(capture.latest));
      }, LIVE_EVERY_MS);
    });
  }
  let ending: string | undefined;
  const end = (reason: string): void => {
    ending = reason;
    if (child.pid !== undefined) killProcessTree(child.pid);
  };
  const cancel = (): void => end("interrupted");
  const wait = Math.min(timeout * 1000, LONGEST_TIMER_MS);
  const deadline = timeout > 0 ? setTimeout(end, wait, `timed out after ${timeout} s`) : undefined;
  signal.addEventListener("abort", cancel);
  const code = await waitForChildProcess(child).finally(() => {
    clearTimeout(update);
    clearTimeout(deadline);
    signal.removeEventListener("abort", cancel);
    forgetEndedChildren();
  });
  const exitCode = code ?? 128 + constants.signals[child.signalCode ?? "SIGKILL"];
  const shown = capture.text();
  const status = ending ?? (exitCode === 0 ? undefined : `exit code ${exitCode}`);
  const text = [shorten(shown, workplace.outputs).trimEnd(), status && `[${status}]`].filter(Boolean).join("\n");
  return { text: text || "(no output)", shown, failed: status !== undefined, ...(!signal.aborted && { exitCode }) };
}

export const bash = defineTool({
  name: "bash",
  description: "Run a command in the working folder, with no input. timeout is in seconds.",
  harmless: false,
  args: bashArgs,
  plan: (args, workplace) => ({
    title: sliceHead(args.command, 200),
    kind: "execute",
    command: args.command,
    run: (signal, show) => run(args, workplace, signal, show),
  }),
});
