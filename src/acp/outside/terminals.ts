import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CreateTerminalRequest,
  RequestError,
  type TerminalExitStatus,
  type TerminalOutputResponse,
} from "@agentclientprotocol/sdk/unstable";
import type { PermissionRequest } from "../../fusion/model/tool-call.ts";
import { Tail } from "../../system/process/tail.ts";
import { ProcessTree } from "../../system/process/tree.ts";
import type { SessionContext } from "../context.ts";
import { refusal, runningTurn } from "../refusal.ts";
import { commandOf } from "./tool-call.ts";
import { MAX_OUTPUT_BYTES } from "./tool-calls.ts";

const SHOW_EVERY_MS = 100;
/** A command's background children may keep its pipes open for good. */
const LAST_OUTPUT_MS = 250;

interface Terminal {
  command: string;
  tree: ProcessTree;
  output: Tail;
  exited: Promise<TerminalExitStatus>;
  exitStatus?: TerminalExitStatus;
}

/** The commands that one agent process has asked Fusion to run. */
export class Terminals {
  readonly #context: SessionContext;
  readonly #terminals = new Map<string, Terminal>();

  constructor(context: SessionContext) {
    this.#context = context;
  }

  async create(params: CreateTerminalRequest, withdrawn: AbortSignal): Promise<{ terminalId: string }> {
    const { workbench } = this.#context;
    const turn = runningTurn(this.#context);
    const { args = [], env = [] } = params;
    const cwd = resolve(workbench.cwd, params.cwd ?? ".");
    // Agents send a whole command line as `command`, too.
    const shell = args.length === 0 && !existsSync(resolve(cwd, params.command));
    const command = commandOf(shell ? params.command : [params.command, ...args]);
    const terminalId = randomUUID();
    const announced = turn.calls.open.find((call) => call.command === command);
    const request: PermissionRequest = {
      id: announced?.id ?? terminalId,
      title: command,
      kind: "execute",
      locations: cwd === workbench.cwd ? [] : [{ path: cwd }],
      command: [...env.map(({ name, value }) => `${name}=${JSON.stringify(value)}`), command].join(" "),
    };
    const allowed = await turn.permitUnlessGranted(request, (granted) => granted.command === command, withdrawn);
    if (!allowed || withdrawn.aborted) {
      if (announced && !turn.signal.aborted) turn.calls.amend(announced.id, { status: "denied" });
      throw refusal("Permission to run this command was denied.");
    }
    const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
    const tree = new ProcessTree({ command: params.command, args, env: variables, shell }, { ...workbench, cwd });
    const output = new Tail(Math.min(params.outputByteLimit ?? MAX_OUTPUT_BYTES, MAX_OUTPUT_BYTES));
    this.#terminals.set(terminalId, { command, tree, output, exited: this.#follow(terminalId, tree, output) });
    return { terminalId };
  }

  output(id: string): TerminalOutputResponse {
    const { output, exitStatus } = this.#get(id);
    const { text, truncated } = output.read();
    return { output: text, truncated, exitStatus: exitStatus ?? null };
  }

  waitForExit(id: string): Promise<TerminalExitStatus> {
    return this.#get(id).exited;
  }

  async kill(id: string): Promise<void> {
    const { tree, exited } = this.#get(id);
    await Promise.all([tree.end(), exited]);
  }

  async release(id: string): Promise<void> {
    await this.kill(id);
    this.#terminals.delete(id);
  }

  /** Puts its state into the tool calls that embed it. */
  show(id: string): void {
    const terminal = this.#terminals.get(id);
    if (!terminal) return;
    const exitCode = terminal.exitStatus?.exitCode;
    this.#context.turn?.calls.showTerminal(id, {
      command: terminal.command,
      output: terminal.output.read().text,
      ...(typeof exitCode === "number" && { exitCode }),
    });
  }

  async killAll(): Promise<void> {
    await Promise.all([...this.#terminals.keys()].map((id) => this.kill(id)));
  }

  #get(id: string): Terminal {
    const terminal = this.#terminals.get(id);
    if (!terminal) throw RequestError.resourceNotFound(id);
    return terminal;
  }

  async #follow(id: string, { child, exited }: ProcessTree, output: Tail): Promise<TerminalExitStatus> {
    let timer: NodeJS.Timeout | undefined;
    const show = (): void => {
      clearTimeout(timer);
      timer = undefined;
      this.show(id);
    };
    child.stdin.end();
    for (const pipe of [child.stdout, child.stderr]) {
      pipe.setEncoding("utf8").on("data", (text: string) => {
        output.add(text);
        timer ??= setTimeout(show, SHOW_EVERY_MS);
      });
    }
    const closed = once(child, "close").catch(() => {});
    const exit = await exited;
    await Promise.race([closed, sleep(LAST_OUTPUT_MS)]);
    if (exit.type === "not-started") output.add(exit.error.message);
    const exitStatus = exit.type === "exited" ? { exitCode: exit.code, signal: exit.signal } : { exitCode: 127 };
    const terminal = this.#terminals.get(id);
    if (terminal) terminal.exitStatus = exitStatus;
    show();
    return exitStatus;
  }
}
