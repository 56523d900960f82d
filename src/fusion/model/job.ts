import type { Body } from "./body.ts";
import type { Role } from "./roles.ts";

/** A command that goes on after its call has returned. */
export interface Job {
  /** From 1, within the chat. */
  id: number;
  /** Who started it. */
  role: Role;
  command: string;
  /**
   * `closed`: it ended with the chat's host, or with the process of the agent that started it. `forked`: it stayed with
   * the original of this fork.
   */
  status: "running" | "exited" | "stopped" | "closed" | "forked";
  /** Not known for what a command left in the background with `&`. */
  exitCode?: number;
  ports: number[];
  endedAt?: number;
  /** Stored when it ends. */
  output?: Body;
  /** The roles that know of it, and have yet to hear that it has ended. */
  toTell: Role[];
}

export function isRunning({ status }: Job): boolean {
  return status === "running";
}
