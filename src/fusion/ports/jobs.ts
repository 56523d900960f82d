import type { Job } from "../model/job.ts";
import type { Blocked } from "../model/sandbox.ts";

/** A job's processes. */
export interface JobProcess {
  /** Settles when the last of them has ended, and never rejects. */
  readonly ended: Promise<Pick<Job, "exitCode"> & { status: "exited" | "closed" }>;
  readonly output: {
    /** How much has come so far, as a place for `text` to start from. */
    readonly length: number;
    text(from?: number): string;
    /** The last few screens. */
    latest(): string;
  };
  /** What the sandbox stopped after the command had become a job. */
  blocked?(): Blocked | undefined;
  /** Never rejects. */
  ports(): Promise<number[]>;
  /** The port of this machine's loopback at which one of `ports` is reached. */
  reach(port: number): Promise<number>;
  kill(): Promise<void>;
}

export interface JobRequest {
  id: number;
  /** Each gives the output that is new to the role. `wait` does so once the job has ended, or after `waitMs`. */
  action: "read" | "wait" | "stop";
  waitMs: number;
}

export interface JobReading {
  job: Job;
  output: string;
  /** Known once the job has ended. */
  blocked?: Blocked;
}

/** A chat's jobs, as one role's agent sees them. */
export interface AgentJobs {
  /** Makes a job of a call's command, and returns its id. The role counts as having read the output so far. */
  adopt(call: { id: string; command: string }, process: JobProcess): number;
  /** Rejects with a reason for the model. */
  attend(request: JobRequest): Promise<JobReading>;
  /** A line for each job that has ended since the role last heard of it. The role then counts as told. */
  takeNews(): string[];
}
