import { RequestError } from "@agentclientprotocol/sdk/unstable";
import type { Blocked, Wish } from "../fusion/model/sandbox.ts";
import type { PermissionRequest } from "../fusion/model/tool-call.ts";
import type { Turn } from "../fusion/ports/agent.ts";
import { STOPPED } from "../fusion/ports/agent.ts";
import type { JobProcess } from "../fusion/ports/jobs.ts";
import { NO_SECRETS, type Secrets } from "../fusion/ports/secrets.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { unlessAborted } from "../fusion/util/promises.ts";
import { type Command, CommandRunner } from "../system/process/command.ts";
import { withoutKeys } from "../system/process/environment.ts";
import type { Program } from "../system/process/tree.ts";
import { AgentFiles, type Permit } from "./agent-files.ts";
import type { CommandSandbox } from "./command-sandbox.ts";
import { jobProcessOf } from "./job-process.ts";
import type { Workbench } from "./workbench.ts";

export interface Started {
  command: Command;
  /** Says what the sandbox stopped. Await it before the output is read for the model, also when the command goes on running. */
  finish(): Promise<Blocked | undefined>;
  /** Says what the sandbox has stopped by now, for a command that went on after `finish`. */
  explain(): Blocked | undefined;
  /** Waits until the command has exited, the turn is over, or `ms` have passed. */
  foreground(ms: number): Promise<void>;
  /** Lets what still runs of it outlive the turn. `undefined` if nothing does, or it is being ended. */
  detach(): Promise<JobProcess | undefined>;
}

/** The core has refused an action. */
export class Denied extends Error {}

/** Has the agent get the reason for a failure, which the SDK would replace with "Internal error". */
export async function answering<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof RequestError ? error : new RequestError(RequestError.internalError().code, messageOf(error));
  }
}

/** The files and commands that Fusion handles for one agent, built-in or outside, each with the core's permission. */
export class AgentMachine {
  readonly files: AgentFiles;
  readonly secrets: Secrets;
  readonly #workbench: Workbench;
  readonly #sandbox?: CommandSandbox;
  readonly #turn: () => Turn | undefined;
  readonly #runner = new CommandRunner((text, cut) => this.secrets.mask(text, cut));
  readonly #running = new Map<Command, Promise<void>>();
  #isClosing = false;

  constructor(workbench: Workbench, turn: () => Turn | undefined, sandbox?: CommandSandbox) {
    this.secrets = workbench.secrets ?? NO_SECRETS;
    this.files = new AgentFiles(workbench.editor, this.secrets);
    this.#workbench = workbench;
    this.#sandbox = sandbox;
    this.#turn = turn;
  }

  /** Throws outside a turn, and in one that has been stopped. */
  checkTurn(): Turn {
    const turn = this.#turn();
    if (!turn || turn.signal.aborted) throw new Error(STOPPED);
    return turn;
  }

  /** Throws at once outside a turn. */
  permitFor(request: PermissionRequest, withdrawn: AbortSignal): Permit {
    const turn = this.checkTurn();
    return async (details) => {
      const decision = await turn.permitAction({ ...request, ...details }, withdrawn);
      if (!decision.allowed) throw turn.signal.aborted ? new Error(decision.reason) : new Denied(decision.reason);
      return decision.grant;
    };
  }

  /** Runs it confined if the core says so. `wish` is what the agent asks for beyond the sandbox's usual bounds. */
  async run(program: Program, cwd: string, wish: Wish, permit: Permit, onOutput: () => void): Promise<Started> {
    const { home, env, modelAccess } = this.#workbench;
    const turn = this.#turn();
    const surroundings = { home, cwd, env: withoutKeys(env, await modelAccess()) };
    const grant = await permit({ wish });
    await this.secrets.ready();
    const launch = await this.#sandbox?.launch(program, cwd, grant);
    if (grant && !launch) throw new Error("This agent has no sandbox to run the command in.");
    if (turn?.signal.aborted) {
      await launch?.finish("", false);
      throw new Error(STOPPED);
    }
    const command = this.#runner.run(launch?.program ?? program, surroundings, onOutput);
    let finished: Promise<Blocked | undefined> | undefined;
    const finish: Started["finish"] = async () => {
      finished ??= launch?.finish(command.output.text(), Boolean(command.exit?.exitCode));
      // The command may have made the very file whose values it printed.
      return (await Promise.all([finished, this.secrets.refresh()]))[0];
    };
    // Whoever awaits `finish` gets its failure.
    const over = command.exited.then(finish).catch(() => {});
    this.#running.set(
      command,
      over.then(() => void this.#running.delete(command)),
    );
    const foreground: Started["foreground"] = async (ms) => {
      const due = Promise.withResolvers<void>();
      const timer = setTimeout(due.resolve, ms);
      const waiting = Promise.race([command.exited, due.promise]);
      await (turn ? unlessAborted(waiting, turn.signal) : waiting);
      clearTimeout(timer);
    };
    const detach: Started["detach"] = async () => {
      const isOver = command.exit && (await command.processes()).length === 0;
      if (isOver || command.killed || this.#isClosing) return undefined;
      this.#running.delete(command);
      return jobProcessOf(command, launch?.forward, () => this.#isClosing);
    };
    const explain: Started["explain"] = () => launch?.explain?.(command.output.text(), Boolean(command.exit?.exitCode));
    return { command, finish, explain, foreground, detach };
  }

  /** Jobs go on. */
  async killCommands(): Promise<void> {
    await Promise.all([...this.#running].flatMap(([command, over]) => [command.kill(), over]));
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    await Promise.all([this.#runner.close(), ...this.#running.values()]);
  }
}
