import type { AgentCommand, AgentOption, Checkpoint, PlanStep, Remedy } from "./agent-state.ts";
import type { ChangeSet, SnapshotId } from "./changes.ts";
import type { EventOf, Report, Sender, ShownAttachment, ShownCall } from "./events.ts";
import type { Job } from "./job.ts";
import type { Answer, Question } from "./questions.ts";
import type { Access, Role } from "./roles.ts";
import type { ChatSettings } from "./settings.ts";
import { noSpend, type Rates, type Totals } from "./usage.ts";
import type { Applied, WorktreeState } from "./worktree.ts";

interface EntryBase {
  /** Unique within the chat, and rising. */
  key: number;
  at: number;
}

export interface UserEntry extends EntryBase {
  type: "user";
  id: string;
  to: Role;
  text: string;
  attachments: ShownAttachment[];
  /** It never reached the lead, and never will. */
  unsent?: true;
  before?: SnapshotId;
  changes?: ChangeSet;
}

export interface TextEntry extends EntryBase {
  type: "text" | "thought";
  role: Role;
  text: string;
}

export interface ToolEntry extends EntryBase {
  type: "tool";
  role: Role;
  call: ShownCall;
}

export interface PlanEntry extends EntryBase {
  type: "plan";
  role: Role;
  steps: PlanStep[];
}

export interface UpdateEntry extends EntryBase {
  type: "update";
  id: string;
  by: Sender;
  text: string;
  delivered: boolean;
}

export interface NoticeEntry extends EntryBase {
  type: "notice";
  level: "info" | "warning" | "error";
  text: string;
  isOverview?: true;
  role?: Role;
  remedy?: Remedy;
  /** The lead's turn failed, and `Chat.retry` takes it up again. */
  retryable?: boolean;
}

/** Always at the top level, whichever role asks. */
export interface QuestionEntry extends EntryBase {
  type: "question";
  id: string;
  role: Role;
  question: Question;
  /** `undefined` while open; `null` when withdrawn or nobody could be asked. */
  answer?: Answer | null;
}

export interface HandoffEntry extends EntryBase {
  type: "handoff";
  id: string;
  /** From 1. */
  number: number;
  brief: string;
  by: Sender;
  timeoutMs: number;
  /** The command that Fusion runs when the sidekick is done. */
  check?: string;
  readonly?: true;
  /** Time spent waiting for the user or suspended, which the deadline leaves out. */
  pausedMs: number;
  pausedSince?: number;
  /** The sidekick's work and the updates that it was sent. */
  entries: Entry[];
  spend: Totals;
  before?: SnapshotId;
  report?: Report;
  endedAt?: number;
}

export interface ChangesEntry extends EntryBase {
  type: "changes";
  turn: string;
  changes: ChangeSet;
}

export interface RestoredEntry extends EntryBase {
  type: "restored";
  id: string;
  label: string;
  changes: ChangeSet;
}

export interface AppliedEntry extends EntryBase, Applied {
  type: "applied";
}

export type Entry =
  | UserEntry
  | TextEntry
  | ToolEntry
  | PlanEntry
  | UpdateEntry
  | NoticeEntry
  | QuestionEntry
  | HandoffEntry
  | ChangesEntry
  | RestoredEntry
  | AppliedEntry;

export interface RoleState {
  running: boolean;
  stopping: boolean;
  /** When the role last showed a sign of life; a view derives its stall notice from this. */
  lastSeen: number;
  /** When the role worked, for the timeline. Waits for the sidekick or the user are gaps. */
  spans: { start: number; end?: number }[];
  spend: Totals;
  /** `size` is 0 where the agent does not know its window. */
  context?: { used: number; size: number };
  model?: string;
  rates?: Rates;
  options: AgentOption[];
  commands: AgentCommand[];
  picked: Record<string, string>;
  /** The agent is in a plan mode of its own. */
  planning: boolean;
  /** Its agent offers no command that shortens the context. */
  cannotCompact?: true;
  toldAccess: Access | null;
  checkpoint?: Checkpoint;
  /** The chat whose session `checkpoint` belongs to, until this fork has one of its own. */
  forkedFrom?: string;
  /** The key of the first entry that the role's context reaches back to. */
  since: number;
  /** The text that further chunks extend. */
  streaming?: TextEntry;
  plan?: PlanEntry;
  /** The tool calls of the current turn or handoff, by id. */
  calls: Map<string, ToolEntry>;
}

/** Everything that is shown of a chat. Only `fold` changes it. */
export interface ChatState {
  title: string;
  settings?: ChatSettings;
  /** The chat lives in memory only, because its lead is an invocation agent. */
  ephemeral: boolean;
  /** The lead has been given the three tools; it then keeps them. */
  paired: boolean;
  /** The top level. Entries are only ever appended. */
  entries: Entry[];
  turns: UserEntry[];
  handoffs: HandoffEntry[];
  /** The running handoff. */
  handoff?: HandoffEntry;
  unread: HandoffEntry[];
  /** The open questions, oldest first. */
  questions: QuestionEntry[];
  queued: EventOf<"queued">[];
  unheard: UserEntry[];
  notes: string[];
  jobs: Job[];
  /** Absent when the chat works in the user's folder itself. */
  worktree?: WorktreeState;
  applies: AppliedEntry[];
  /** How many of them there were when the latest branch was made. */
  appliesBeforeBranch?: number;
  /** The one-time advice that the lead has had. */
  advised: { guidance?: true; reminder?: true };
  lead: RoleState;
  sidekick: RoleState;
  leadWaiting: boolean;
  /** The first key of the lead's latest turn. */
  leadTurnKey: number;
  /** How the lead's last turn ended. */
  outcome?: EventOf<"lead-end">["outcome"];
  /** Read it through `isPlanning`. */
  planMode: boolean;
  /** The lead has finished a turn in plan mode, and nothing was asked of the pair since. */
  planned: boolean;
  escalated: boolean;
  /** Handoffs before this key came before the user last set the sidekick's model or thinking, and do not escalate it. */
  sidekickChosenKey?: number;
  budgetRaisedTo?: number;
  nextKey: number;
}

export function emptyRole(): RoleState {
  return {
    running: false,
    stopping: false,
    lastSeen: 0,
    spans: [],
    spend: noSpend(),
    options: [],
    commands: [],
    picked: {},
    planning: false,
    toldAccess: "full",
    since: 0,
    calls: new Map(),
  };
}

export function emptyState(): ChatState {
  return {
    title: "",
    ephemeral: false,
    paired: false,
    entries: [],
    turns: [],
    handoffs: [],
    unread: [],
    questions: [],
    queued: [],
    unheard: [],
    notes: [],
    jobs: [],
    applies: [],
    advised: {},
    lead: emptyRole(),
    sidekick: emptyRole(),
    leadWaiting: false,
    leadTurnKey: 0,
    planMode: false,
    planned: false,
    escalated: false,
    nextKey: 0,
  };
}

/** `asking`: it waits for the user. `waiting`: the lead waits for the sidekick. */
export type Activity = "idle" | "working" | "waiting" | "asking" | "stopping";

export function activityOf(state: ChatState, role: Role): Activity {
  if (state.questions.some((question) => question.role === role)) return "asking";
  if (!state[role].running) return "idle";
  if (state[role].stopping) return "stopping";
  return role === "lead" && state.leadWaiting ? "waiting" : "working";
}

export function isBusy(state: ChatState): boolean {
  return state.lead.running || state.sidekick.running;
}

/** The role has been given work since its context was last emptied. */
export function hasContext(state: ChatState, role: Role): boolean {
  const last = role === "lead" ? state.turns.at(-1) : state.handoffs.at(-1);
  return last !== undefined && last.key >= state[role].since;
}

/** The part of a handoff's time that counts toward its deadline. */
export function elapsedMs(handoff: HandoffEntry, now: number): number {
  return (handoff.endedAt ?? handoff.pausedSince ?? now) - handoff.at - handoff.pausedMs;
}

/** The last thing said in these entries: the text that follows the latest work, or failing that, precedes it. */
export function lastWords(entries: Entry[]): string {
  const end = entries.findLastIndex((entry) => entry.type === "text" && entry.text.trim() !== "");
  // An agent warns when it retries a model call, and then says its answer from the start.
  const isRetry = (entry: Entry): boolean => entry.type === "notice" && entry.level === "warning" && "role" in entry;
  // Text that turns out to have been reasoning is repeated as a thought.
  const takesBack = (entry: Entry, before?: Entry): boolean =>
    entry.type === "thought" && before?.type === "text" && entry.text === before.text;
  const isBreak = (entry: Entry, index: number): boolean =>
    ["tool", "handoff", "user"].includes(entry.type) || isRetry(entry) || takesBack(entry, entries[index - 1]);
  const start = entries.findLastIndex((entry, index) => index < end && isBreak(entry, index)) + 1;
  const said = entries.slice(start, end + 1).flatMap((entry) => (entry.type === "text" ? [entry.text] : []));
  return said.join("").trim();
}

/** The lead's last message since the user's last one, or since it was last woken. */
export function lastAnswer(state: ChatState): string {
  const since = (key: number): string => lastWords(state.entries.filter((entry) => entry.key >= key));
  const asked = state.turns.at(-1)?.key ?? 0;
  return since(Math.max(asked, state.leadTurnKey)) || since(asked);
}
