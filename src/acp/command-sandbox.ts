import type { Blocked, Grant } from "../fusion/model/sandbox.ts";
import type { Program } from "../system/process/tree.ts";
import type { Forwarded } from "../system/sandbox/confinement.ts";

export interface Launch {
  program: Program;
  /** Call it once, when the command returns to the model: at its end, or when it goes on in the background. */
  finish(output: string, failed: boolean): Promise<Blocked | undefined>;
  /** What has been blocked by now, for a command that went on after `finish`. */
  explain?(output: string, failed: boolean): Blocked | undefined;
  /** Only for a confined command, whose ports the user's browser cannot reach by itself. */
  forward?(port: number): Promise<Forwarded>;
}

/** The sandbox of the chat that an agent belongs to. */
export interface CommandSandbox {
  /** Without a `grant`, the command runs outside. */
  launch(program: Program, cwd: string, grant: Grant | undefined): Promise<Launch>;
}
