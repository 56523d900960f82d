import type { Job } from "../model/job.ts";
import { oneLine } from "./strings.ts";

const COMMAND_LENGTH = 120;

/** Completes "The job …". */
export function jobStatus({ status, exitCode, ports }: Job): string {
  if (status === "running") return ports.length > 0 ? `is running, on port ${ports.join(", ")}` : "is running";
  if (status === "stopped") return "was stopped";
  if (status === "forked") return "stayed with the chat that this one was forked from, and may still run there";
  if (status === "closed") return "was ended, since a job does not outlive its run, window or agent";
  return exitCode === undefined ? "has ended" : `ended with exit code ${exitCode}`;
}

export function describeJob(job: Job): string {
  return `Job ${job.id} (${oneLine(job.command, COMMAND_LENGTH)}) ${jobStatus(job)}.`;
}
