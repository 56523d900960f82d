import type { JobProcess } from "../fusion/ports/jobs.ts";
import type { Command } from "../system/process/command.ts";
import type { Forwarded } from "../system/sandbox/confinement.ts";
import type { Launch } from "./command-sandbox.ts";

/** A foreground command becomes a job after this long, unless the model says otherwise. */
export const FOREGROUND_MS = 120_000;

/** `isClosing`: the agent that started the command is being ended, with all of its commands. */
export function jobProcessOf(command: Command, forward: Launch["forward"], isClosing: () => boolean): JobProcess {
  const forwarded = new Map<number, Promise<Forwarded>>();
  // If the shell has already ended, its exit code says nothing of what it left running.
  const hasOwnExit = !command.exit;
  const end = async (): JobProcess["ended"] => {
    await command.gone();
    await Promise.allSettled([...forwarded.values()].map(async (each) => (await each).close()));
    if (isClosing()) return { status: "closed" };
    return { status: "exited", ...(hasOwnExit && { exitCode: command.exit?.exitCode }) };
  };
  return {
    output: command.output,
    ended: end(),
    ports: async () => (await import("../system/process/listening.ts")).portsOf(await command.processes()),
    async reach(port) {
      if (!forward) return port;
      const forwarding = forwarded.get(port) ?? forward(port);
      forwarded.set(port, forwarding);
      return (await forwarding).port;
    },
    kill: () => command.kill(),
  };
}
