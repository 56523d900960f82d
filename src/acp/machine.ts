import { RequestError } from "@agentclientprotocol/sdk/unstable";
import type { PermissionRequest } from "../fusion/model/tool-call.ts";
import type { Turn } from "../fusion/ports/agent.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { type Command, CommandRunner } from "../system/process/command.ts";
import { withoutKeys } from "../system/process/environment.ts";
import type { Program } from "../system/process/tree.ts";
import { AgentFiles, type Permit } from "./agent-files.ts";
import type { Workbench } from "./workbench.ts";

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
  readonly #workbench: Workbench;
  readonly #turn: () => Turn | undefined;
  readonly #runner = new CommandRunner();
  readonly #running = new Set<Command>();

  constructor(workbench: Workbench, turn: () => Turn | undefined) {
    this.files = new AgentFiles(workbench.editor);
    this.#workbench = workbench;
    this.#turn = turn;
  }

  /** Throws at once outside a turn. */
  permitFor(request: PermissionRequest, withdrawn: AbortSignal): Permit {
    const turn = this.#turn();
    if (!turn || turn.signal.aborted) throw new Error("The turn has been stopped.");
    return async (details) => {
      const decision = await turn.permitAction({ ...request, ...details }, withdrawn);
      if (!decision.allowed) throw turn.signal.aborted ? new Error(decision.reason) : new Denied(decision.reason);
    };
  }

  async run(program: Program, cwd: string, permit: Permit, onOutput: () => void): Promise<Command> {
    const { home, env, modelAccess } = this.#workbench;
    const surroundings = { home, cwd, env: withoutKeys(env, await modelAccess()) };
    await permit();
    const command = this.#runner.run(program, surroundings, onOutput);
    this.#running.add(command);
    void command.exited.then(() => this.#running.delete(command));
    return command;
  }

  async killCommands(): Promise<void> {
    await Promise.all([...this.#running].map((command) => command.kill()));
  }

  close(): Promise<void> {
    return this.#runner.close();
  }
}
