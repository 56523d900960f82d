import type { ChangeTracker } from "../changes/tracker.ts";
import { isRunning, type Job } from "../model/job.ts";
import type { Role } from "../model/roles.ts";
import { type Blocked, withBlockedLine } from "../model/sandbox.ts";
import type { Clock } from "../ports/clock.ts";
import type { JobProcess, JobReading, JobRequest } from "../ports/jobs.ts";
import { describeJob } from "../text/jobs.ts";
import { fromFusion } from "../text/strings.ts";
import { unlessAborted } from "../util/promises.ts";
import type { Recorder } from "./recorder.ts";

/** Ports are looked for often at first, and rarely once there is one. */
const FIRST_LOOK_MS = 100;
const LOOK_EVERY_MS = { withoutPort: 2000, withPort: 10_000 };
/** Of this many ended jobs, the output stays in memory for the agents to read. */
const KEPT_ENDED = 10;
/** From here on, an exit code says that a signal ended the command. */
const SIGNALLED = 128;

interface Held {
  role: Role;
  callId: string;
  process: JobProcess;
  /** How far each role has read. */
  read: Partial<Record<Role, number>>;
  /** The handoff during which the sidekick started it. */
  handoffId?: string;
  /** The pair has not been idle since it started. */
  ofThisTurn: boolean;
  blocked?: Blocked;
  stopping?: Promise<void>;
  cancelLook?: () => void;
  endAuthorship(): void;
  over: PromiseWithResolvers<void>;
}

/** A chat's jobs, which both roles and the user share. */
export class Jobs {
  readonly #recorder: Recorder;
  readonly #clock: Clock;
  readonly #tracker: ChangeTracker;
  readonly #held = new Map<number, Held>();

  constructor(recorder: Recorder, clock: Clock, tracker: ChangeTracker) {
    this.#recorder = recorder;
    this.#clock = clock;
    this.#tracker = tracker;
  }

  adopt(role: Role, { id: callId, command }: { id: string; command: string }, process: JobProcess): number {
    const { jobs, handoff } = this.#recorder.state;
    const id = (jobs.at(-1)?.id ?? 0) + 1;
    const held: Held = {
      role,
      callId,
      process,
      read: { [role]: process.output.length },
      handoffId: role === "sidekick" ? handoff?.id : undefined,
      ofThisTurn: true,
      endAuthorship: this.#tracker.beginCommand(role, command),
      over: Promise.withResolvers(),
    };
    this.#held.set(id, held);
    this.#recorder.emit({ type: "job", role, job: { id, role, command, status: "running", ports: [], toTell: [] } });
    void this.#lookForPorts(id, held, FIRST_LOOK_MS);
    void process.ended.then((ending) => held.stopping ?? this.#end(id, held, ending));
    return id;
  }

  async attend(role: Role, request: JobRequest, signal: AbortSignal): Promise<JobReading> {
    const { id, action, waitMs } = request;
    const held = this.#held.get(id);
    if (held && action === "stop") await this.stop(id);
    if (held && action === "wait") {
      const due = Promise.withResolvers<void>();
      const cancelTimer = this.#clock.after(waitMs, due.resolve);
      await unlessAborted(Promise.race([held.over.promise, due.promise]), signal);
      cancelTimer();
    }
    signal.throwIfAborted();
    const job = this.#job(id);
    this.#told(role, [job]);
    if (!held) return { job, output: job.output?.preview ?? "" };
    const output = held.process.output.text(held.read[role]);
    held.read[role] = held.process.output.length;
    return { job, output, blocked: held.blocked };
  }

  /** What a role must hear with its next prompt. Call `delivered` once it has. */
  newsFor(role: Role): { text: string; delivered(): void } {
    const ended = this.#untold(role);
    const text = ended.length > 0 ? fromFusion(ended.map(describeJob).join(" ")) : "";
    return { text, delivered: () => this.#told(role, ended) };
  }

  takeNews(role: Role): string[] {
    const ended = this.#untold(role);
    this.#told(role, ended);
    return ended.map(describeJob);
  }

  /** The end of its output. */
  latest(id: number): string {
    return this.#held.get(id)?.process.output.latest() ?? this.#job(id).output?.preview ?? "";
  }

  /** The port of this machine's loopback at which the job's `port` is reached. */
  async reach(id: number, port: number): Promise<number> {
    const held = this.#held.get(id);
    if (!held || !this.#job(id).ports.includes(port)) throw new Error(`Job ${id} does not listen on port ${port}.`);
    return held.process.reach(port);
  }

  async stop(id: number): Promise<void> {
    const held = this.#held.get(id);
    if (!held || !isRunning(this.#job(id))) return;
    held.stopping ??= held.process.kill().finally(() => this.#end(id, held, { status: "stopped" }));
    await held.stopping;
  }

  /** Stops those that the present turn has started, or only those of one handoff. Earlier ones go on. */
  async stopStarted(handoffId?: string): Promise<void> {
    const started = [...this.#held].filter(([, held]) => (handoffId ? held.handoffId === handoffId : held.ofThisTurn));
    await Promise.all(started.map(([id]) => this.stop(id)));
  }

  endTurn(): void {
    for (const held of this.#held.values()) held.ofThisTurn = false;
  }

  /** Records the end of every job: the chat is closing, which ends their processes, or it was stored while they ran. */
  close(status: "closed" | "forked" = "closed"): void {
    for (const job of this.#recorder.state.jobs.filter(isRunning)) {
      const held = this.#held.get(job.id);
      if (held) this.#end(job.id, held, { status });
      else this.#record({ ...job, status, ports: [], toTell: [...new Set<Role>(["lead", job.role])] });
    }
  }

  #job(id: number): Job {
    const { jobs } = this.#recorder.state;
    const job = jobs.findLast((each) => each.id === id);
    if (job) return job;
    throw new Error([`There is no job ${id}.`, ...jobs.filter(isRunning).map(describeJob)].join(" "));
  }

  #record(job: Job): void {
    const before = this.#job(job.id);
    this.#recorder.emit({ type: "job", role: before.role, job });
    if (job.status === "closed" && isRunning(before))
      this.#recorder.emit({ type: "notice", level: "info", role: before.role, text: describeJob(job) });
  }

  #untold(role: Role): Job[] {
    return this.#recorder.state.jobs.filter(({ toTell }) => toTell.includes(role));
  }

  #told(role: Role, jobs: Job[]): void {
    for (const job of jobs.map(({ id }) => this.#job(id)).filter(({ toTell }) => toTell.includes(role)))
      this.#record({ ...job, toTell: job.toTell.filter((other) => other !== role) });
  }

  async #lookForPorts(id: number, held: Held, nextMs: number): Promise<void> {
    const ports = await held.process.ports();
    const job = this.#job(id);
    if (!isRunning(job)) return;
    if (ports.join() !== job.ports.join()) this.#record({ ...job, ports });
    const ms = Math.min(nextMs, LOOK_EVERY_MS[ports.length > 0 ? "withPort" : "withoutPort"]);
    held.cancelLook = this.#clock.after(ms, () => void this.#lookForPorts(id, held, ms * 1.5));
  }

  #end(id: number, held: Held, ending: Pick<Job, "status" | "exitCode">): void {
    const job = this.#job(id);
    if (!isRunning(job)) return;
    held.cancelLook?.();
    held.endAuthorship();
    held.blocked = held.process.blocked?.();
    const output = this.#recorder.body(withBlockedLine(held.process.output.text(), held.blocked), held.role, "end");
    const toTell = [...new Set(["lead", ...Object.keys(held.read)])] as Role[];
    const ended = { ...job, ...ending, output, toTell, ports: [], endedAt: this.#clock.now() };
    this.#record(ended);
    this.#failCall(held, ended);
    held.over.resolve();
    const others = [...this.#held.keys()].filter((other) => other !== id && !isRunning(this.#job(other)));
    for (const old of others.slice(0, 1 - KEPT_ENDED)) this.#held.delete(old);
  }

  /** A failure goes back to the call that started the job, so that the handoff's report holds it. A pass does not. */
  #failCall({ role, callId }: Held, { exitCode, output }: Job): void {
    const { running, calls } = this.#recorder.state[role];
    const call = calls.get(callId)?.call;
    if (!running || !call || !exitCode || exitCode >= SIGNALLED) return;
    this.#recorder.emit({ type: "tool", role, call: { ...call, status: "failed", exitCode, output } });
  }
}
