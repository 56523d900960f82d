import type { CommandResult, OwnCommand, Turn } from "../fusion/ports/agent.ts";
import { inShell } from "../system/process/shell.ts";
import type { AgentMachine } from "./machine.ts";

/** Runs a command that Fusion, and no model, has asked for. It closes `machine`, which ends whatever the command left running. */
export async function runOwnCommand(
  machine: AgentMachine,
  cwd: string,
  { env, ...call }: OwnCommand,
  turn: Turn,
  show: (output: string) => void,
): Promise<CommandResult> {
  const stop = (): void => void machine.killCommands();
  turn.signal.addEventListener("abort", stop);
  try {
    const permit = machine.permitFor(call, turn.signal);
    const showLatest = (): void => show(command.output.latest());
    const shell = inShell(call.command);
    const program = { ...shell, env: { ...shell.env, ...env } };
    const { command, finish } = await machine.run(program, cwd, call.wish, permit, showLatest);
    if (turn.signal.aborted) stop();
    const { exitCode } = await command.exited;
    const blocked = await finish();
    return { exitCode, output: command.output.text(), blocked };
  } finally {
    turn.signal.removeEventListener("abort", stop);
    await machine.close();
  }
}
