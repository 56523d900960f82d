import type { AgentCommand, AgentOption, Checkpoint, PlanStep, Remedy, TurnOutcome } from "./agent-state.ts";
import type { Body, ShownDiff } from "./body.ts";
import type { ChangeSet, SnapshotId } from "./changes.ts";
import type { Job } from "./job.ts";
import type { Problems } from "./problems.ts";
import type { Answer, Question } from "./questions.ts";
import type { Access, Role } from "./roles.ts";
import type { ChatSettings } from "./settings.ts";
import type { ToolCall } from "./tool-call.ts";
import type { Rates, Spend } from "./usage.ts";
import type { Applied, WorktreeState } from "./worktree.ts";

/** A tool call as it is stored and shown: paths named as in `DiskChange`, and long text moved to bodies. */
export interface ShownCall extends Omit<ToolCall, "output" | "diffs"> {
  output?: Body;
  diffs?: ShownDiff[];
}

/** Marks an attachment that the message's slash command has made, and makes anew if the message is sent again. */
interface FromCommand {
  /** A model gets the `prompt` in place of what the user typed. */
  fromCommand?: "prompt" | "file";
  /** The commands whose output the prompt still lacks. */
  embedded?: string[];
}

/** Context sent with a message: a file, a selection, a problem or an image. */
export type Attachment = FromCommand &
  ({ type: "text"; label: string; text: string } | { type: "image"; label: string; mimeType: string; base64: string });

/** `body` holds the text, or the image in base64. */
export interface ShownAttachment extends FromCommand {
  label: string;
  mimeType?: string;
  body: Body;
}

export type HandoffStatus = "completed" | "failed" | "stopped" | "deadline" | "turn-limit" | "interrupted";

/** `stale`: they passed, and files changed afterwards. */
export type TestResult = "passed" | "failed" | "unknown" | "stale";

export interface CommandRun {
  command: string;
  exitCode: number | null;
  failed: boolean;
  isTest: boolean;
  /** It went on as this job. */
  job?: number;
  /** How its tests stand at the handoff's end. Read it through `testsOf`, since older reports lack it. */
  tests?: TestResult;
  /** A later command did the same again, and its result counts instead. */
  superseded?: boolean;
  /** It was stopped before it had a result. */
  cutOff?: boolean;
  /** It was cut off while it waited for permission. */
  notRun?: boolean;
  /** It ran tests, but its exit code is not theirs. */
  masked?: boolean;
  /** The end of its output, if it failed. */
  output?: string;
}

/** What the host saw for itself, whatever the sidekick claims. */
export interface Evidence {
  toolCalls: number;
  /** Absent when the disk could not be read; `changesError` then says why. */
  changes?: ChangeSet;
  changesError?: string;
  /** Written by a tool call, yet not among `changes`: ignored, outside the workspace, or the same as before. */
  otherWrites?: string[];
  testFiles: string[];
  /** Only in the editor, and only if a language server listens to a changed file. */
  problems?: Problems;
  commands: CommandRun[];
  /** The exit codes are an outside agent's word. */
  secondHand: boolean;
  failedTools: string[];
  denied: string[];
}

/** How a handoff's check stands at its end. */
export interface CheckOutcome {
  command: string;
  result: "passed" | "failed" | "not-run";
  /** How often it ran to its end. */
  attempts: number;
  /** Of the last of those. */
  exitCode?: number;
  /** Why it did not run, or why its result says less than it seems to. */
  notes: string[];
  /** What it printed when it last failed. */
  output?: string;
  /** Its last attempt was still running when the handoff ended. `result` is that of the attempts before. */
  cutOff?: { output: string };
}

export interface Report {
  status: HandoffStatus;
  /** Why the handoff did not complete. */
  reason?: string;
  remedy?: Remedy;
  /** The sidekick's whole final message. */
  message: string;
  undelivered: string[];
  evidence: Evidence;
  /** Absent when the handoff had none. */
  check?: CheckOutcome;
  /** A compact diff of the changes, when it is short enough to save the lead a read. */
  patch?: string;
}

export type Sender = "lead" | "user";

/** Ids are unique across chats, so the events of several chats can share one feed. */
export type ChatEventBody =
  | { type: "settings"; settings: ChatSettings; ephemeral: boolean }
  | { type: "title"; title: string }
  /** A message waiting for the lead. It enters the transcript with its `user` event. */
  | { type: "queued"; id: string; text: string; attachments: ShownAttachment[] }
  /** `refused`: its role refused it, and it goes back to the user. */
  | { type: "withdrawn"; id: string; refused?: true }
  /** Begins a turn in the user's sense: forks, reviews and restores refer to this id. */
  | { type: "user"; id: string; text: string; attachments: ShownAttachment[]; to: Role }
  /** The commands that this message's slash command embeds have run, and its prompt holds their output. */
  | { type: "expanded"; id: string; prompt: ShownAttachment }
  /** The user message has reached the lead's context. Until then it goes with every prompt. */
  | { type: "heard"; id: string }
  | { type: "lead-start"; cause: "user" | "wake"; paired: boolean }
  | { type: "lead-end"; outcome: TurnOutcome | { type: "interrupted" } }
  /** The lead is, or is no longer, blocked in a call that waits for the sidekick. */
  | { type: "lead-waiting"; waiting: boolean }
  | { type: "stopping"; role: Role }
  /** The process stood still for the last `ms` of a handoff, as in a laptop's sleep. */
  | { type: "suspended"; ms: number }
  | { type: "text" | "thought"; role: Role; text: string }
  | { type: "tool"; role: Role; call: ShownCall }
  /** Replaces the job's last version. */
  | { type: "job"; role: Role; job: Job }
  | { type: "plan"; role: Role; steps: PlanStep[] }
  | { type: "handoff-start"; id: string; brief: string; by: Sender; timeoutMs: number; check?: string; readonly?: true }
  /** A `check` replaces the handoff's. */
  | { type: "handoff-update"; id: string; text: string; by: Sender; check?: string }
  | { type: "update-delivered"; id: string }
  | { type: "handoff-end"; id: string; report: Report }
  /** `inReply`: it went out in a tool's reply, whose arrival is not confirmed as a prompt's is. */
  | { type: "report-read"; id: string; inReply?: boolean }
  /** Something the lead must hear with its next prompt or tool result; `told` clears the oldest `count`. One `forSidekick` goes with the next brief too. */
  | { type: "note"; text: string; forSidekick?: true }
  | { type: "told"; count: number }
  | { type: "plan-mode"; on: boolean }
  /** The role's context now says that it has this access; `null` while that is uncertain. */
  | { type: "access-told"; role: Role; access: Access | null }
  | { type: "advised"; topic: "guidance" | "reminder" }
  /** The sidekick moved to its stronger model or, having none, to more thinking; or back, as when the user sets either. */
  | { type: "escalated"; on: boolean; byUser?: true }
  | { type: "usage"; role: Role; spend: Spend }
  | { type: "context"; role: Role; used: number; size: number }
  | { type: "model"; role: Role; model: string; rates?: Rates }
  | {
      type: "options";
      role: Role;
      options: AgentOption[];
      commands: AgentCommand[];
      planning: boolean;
      cannotCompact?: true;
    }
  | { type: "option-picked"; role: Role; id: string; value: string }
  | { type: "checkpoint"; role: Role; checkpoint: Checkpoint }
  /** The role starts a new session: empty, or with `recap` from the transcript. */
  | { type: "reset"; role: Role; recap?: boolean }
  /** Everything before this event was copied from another chat, whose ledger keeps that spend. */
  | { type: "forked"; from: string }
  /** `null` takes the raise back: the user has set the budget anew. */
  | { type: "budget-raised"; limit: number | null }
  | { type: "question"; id: string; role: Role; question: Question }
  | { type: "answer"; id: string; answer: Answer | null }
  /** `isOverview` marks the answer to `/context`, which the view draws with switches. */
  | {
      type: "notice";
      level: "info" | "warning" | "error";
      text: string;
      role?: Role;
      remedy?: Remedy;
      isOverview?: true;
    }
  /** The files as they were before a turn (`of` is its user message) or a handoff. */
  | { type: "snapshot"; of: string; snapshot: SnapshotId }
  | { type: "changes"; turn: string; changes: ChangeSet }
  /** A restore, revert or undo. Restoring its `changes` undoes it. */
  | { type: "restored"; id: string; label: string; changes: ChangeSet }
  /** The chat works in a worktree of its own, which is now in this state. */
  | { type: "worktree"; worktree: WorktreeState }
  | ({ type: "applied" } & Applied);

/** `at` is in milliseconds since the epoch. A `secret` event is an invocation sidekick's, and is never stored. */
export type ChatEvent = ChatEventBody & { at: number; secret?: true };

export type EventOf<Type extends ChatEvent["type"]> = ChatEvent & { type: Type };

/** The snapshots that an event needs for review and restore. */
export function snapshotsOf(event: ChatEvent): SnapshotId[] {
  if (event.type === "snapshot") return [event.snapshot];
  const changes = event.type === "handoff-end" ? event.report.evidence.changes : "changes" in event && event.changes;
  return changes ? [changes.before, changes.after] : [];
}
