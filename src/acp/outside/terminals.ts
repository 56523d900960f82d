import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import {
  type CreateTerminalRequest,
  RequestError,
  type TerminalExitStatus,
  type TerminalOutputResponse,
} from "@agentclientprotocol/sdk/unstable";
import { wishFor } from "../../fusion/model/sandbox.ts";
import type { PermissionRequest } from "../../fusion/model/tool-call.ts";
import { fromFusion } from "../../fusion/text/strings.ts";
import type { Command, CommandExit } from "../../system/process/command.ts";
import { inShell } from "../../system/process/shell.ts";
import { Tail } from "../../system/process/tail.ts";
import { FOREGROUND_MS } from "../job-process.ts";
import { Denied } from "../machine.ts";
import type { Served } from "./file-requests.ts";
import { commandOf, quoted } from "./tool-call.ts";
import { MAX_OUTPUT_BYTES } from "./tool-calls.ts";

interface Terminal {
  line: string;
  command: Command;
  /** Settles once the output also says what the sandbox stopped. */
  ended: Promise<CommandExit>;
  /** How many bytes of its output the agent wants. */
  limit: number;
}

function statusOf({ exitCode, signal }: CommandExit): TerminalExitStatus {
  return { exitCode: signal ? null : exitCode, signal };
}

/** ACP's terminals: the commands that an outside agent has asked Fusion to run. */
export class Terminals {
  readonly #served: Served;
  readonly #terminals = new Map<string, Terminal>();
  /** What each blocked command lacked. ACP has no way to ask for it, so running the command again does. */
  readonly #needs = new Map<string, string[]>();

  constructor(served: Served) {
    this.#served = served;
  }

  async create(params: CreateTerminalRequest, withdrawn: AbortSignal): Promise<{ terminalId: string }> {
    const { setup, machine, calls } = this.#served;
    const { args = [], env = [] } = params;
    const cwd = resolve(setup.workbench.cwd, params.cwd ?? ".");
    // Agents send a whole command line as `command`, too.
    const isScript = args.length === 0 && !existsSync(resolve(cwd, params.command));
    const line = commandOf(isScript ? params.command : [params.command, ...args]);
    const terminalId = randomUUID();
    const request: PermissionRequest = {
      id: calls()?.open.find(({ command }) => command === line)?.id ?? terminalId,
      title: line,
      kind: "execute",
      locations: cwd === setup.workbench.cwd ? [] : [{ path: cwd }],
      command: [...env.map(({ name, value }) => `${quoted(name, 0)}=${quoted(value, 1)}`), line].join(" "),
    };
    const program = isScript ? inShell(line) : { command: params.command, args, env: {} };
    Object.assign(program.env, Object.fromEntries(env.map(({ name, value }) => [name, value])));
    const show = (): void => this.show(terminalId);
    const wish = wishFor(this.#needs.get(line));
    this.#needs.delete(line);
    const { command, finish, explain, foreground, detach } = await machine
      .run(program, cwd, wish, machine.permitFor(request, withdrawn), show)
      .catch((error: unknown) => {
        if (error instanceof Denied) calls()?.amend(request.id, { status: "denied" });
        throw error;
      });
    // The agent decides how long it waits. The user sees, and can stop, what runs for long or outlives the turn.
    const settled = foreground(FOREGROUND_MS).then(async () => {
      const process = await detach();
      if (process) setup.spec.client.jobs.adopt({ id: request.id, command: line }, process);
      return finish().catch(() => undefined);
    });
    const ended = command.exited.then(async (exit) => {
      const blocked = (await settled) ?? explain();
      if (blocked) {
        this.#needs.set(line, blocked.needs);
        const remedy = "If the task needs that, run the same command again, which asks the user.";
        command.output.add(`\n${fromFusion(`Sandbox: ${blocked.explanation} ${remedy}`)}`);
      }
      return exit;
    });
    this.#terminals.set(terminalId, {
      line,
      command,
      ended,
      limit: Math.min(params.outputByteLimit ?? MAX_OUTPUT_BYTES, MAX_OUTPUT_BYTES),
    });
    void ended.then(show);
    return { terminalId };
  }

  output(id: string): TerminalOutputResponse {
    const { command, limit } = this.#get(id);
    const end = new Tail(limit);
    end.add(command.output.text());
    const { text, truncated } = end.read();
    return { output: text, truncated, exitStatus: command.exit ? statusOf(command.exit) : null };
  }

  async waitForExit(id: string): Promise<TerminalExitStatus> {
    return statusOf(await this.#get(id).ended);
  }

  kill(id: string): Promise<void> {
    return this.#get(id).command.kill();
  }

  async release(id: string): Promise<void> {
    // What an ended command has left in the background is a job, and goes on.
    if (!this.#get(id).command.exit) await this.kill(id);
    this.#terminals.delete(id);
  }

  /** Puts its state into the tool calls that embed it. */
  show(id: string): void {
    const terminal = this.#terminals.get(id);
    if (!terminal) return;
    const { exit, output } = terminal.command;
    this.#served.calls()?.showTerminal(id, {
      command: terminal.line,
      output: exit ? output.text() : output.latest(),
      ...(exit && !exit.signal && { exitCode: exit.exitCode }),
    });
  }

  #get(id: string): Terminal {
    const terminal = this.#terminals.get(id);
    if (!terminal) throw RequestError.resourceNotFound(id);
    return terminal;
  }
}
