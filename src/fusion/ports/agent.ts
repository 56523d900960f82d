import type { AgentCommand, AgentOption, Checkpoint, PlanStep } from "../model/agent-state.ts";
import type { Answer, Question } from "../model/questions.ts";
import type { Lifetime, Role } from "../model/roles.ts";
import type { Blocked, Grant, Wish } from "../model/sandbox.ts";
import type { PermissionRequest, ToolCall } from "../model/tool-call.ts";
import type { Rates, Spend } from "../model/usage.ts";
import type { AgentJobs } from "./jobs.ts";

export type PromptPart = { type: "text"; text: string } | { type: "image"; mimeType: string; base64: string };

/** What a session tells the core, already freed of each agent's peculiarities. */
export type AgentUpdate =
  | { type: "text" | "thought"; text: string }
  /** Laid over the call's last version. Calls of Fusion's own three tools are left out: the handoff stands for them. */
  | { type: "tool"; call: ToolCall }
  | { type: "plan"; steps: PlanStep[] }
  | { type: "usage"; spend: Spend }
  | { type: "context"; used: number; size: number }
  | { type: "model"; model: string; rates?: Rates }
  /** A model call asked for tools, and all their results are in. The turn limit counts these. */
  | { type: "round" }
  /** Only from durable sessions, and only once the agent has accepted its first turn. */
  | { type: "checkpoint"; checkpoint: Checkpoint }
  | { type: "compacted" }
  /** `planning`: the agent is in a plan or read-only mode that the user chose. */
  | { type: "options"; options: AgentOption[]; commands: AgentCommand[]; planning: boolean; cannotCompact?: true }
  | { type: "notice"; level: "info" | "warning"; text: string };

export type Decision =
  /** A command with a `grant` must run confined. */
  | { allowed: true; grant?: Grant }
  /** `reason` is written for the model, and holds the user's own `words` if there are any. */
  | { allowed: false; reason: string; words?: string };

/** Why an action is refused after a cancel, or outside a turn. */
export const STOPPED = "The turn has been stopped.";

/** One prompt, as the agent's side sees it. Outside a turn an agent may do nothing. */
export interface Turn {
  /** Aborts when the turn is cancelled or over. */
  readonly signal: AbortSignal;
  /** Whether the prompt is known to be in the agent's context. Any output of the model's shows that. */
  readonly accepted: boolean;
  accept(): void;
  /** Decides one tool call, asking the user if the policy says so. Aborting `withdrawn` takes the question back. */
  permit(request: PermissionRequest, withdrawn: AbortSignal): Promise<Decision>;
  /** For a read, write or command that Fusion carries out. A call that was allowed and is still open may cover it. */
  permitAction(request: PermissionRequest, withdrawn: AbortSignal): Promise<Decision>;
}

/** The core's side of an agent, during turns and between them. No method throws. */
export interface AgentClient {
  update(update: AgentUpdate): void;
  /** False when there is nobody to ask. */
  attended: boolean;
  /** Sign-in, consent and forms. `undefined` means declined, withdrawn, or nobody to ask. */
  ask(question: Question, withdrawn?: AbortSignal): Promise<Answer | undefined>;
  /** The built-in agent awaits this before each model call. On `false` the call is not made. */
  mayCallModel(): Promise<boolean>;
  /** Every change is refused for now, and the agent is in no plan mode of its own that would hold it back. */
  mustNotWrite(): boolean;
  jobs: AgentJobs;
}

/** A command that Fusion itself wants run. */
export type OwnCommand = PermissionRequest & { command: string; wish: Wish; env?: Record<string, string> };

export interface CommandResult {
  exitCode: number;
  output: string;
  blocked?: Blocked;
}

export interface SidekickCall {
  message: string;
  block: boolean;
  check?: string;
  readonly?: boolean;
}

/** The lead's three tools. Replies are plain text; `signal` aborts when the caller has gone away. */
export interface LeadTools {
  descriptions: Record<"sidekick" | "read_sidekick" | "stop_sidekick", string>;
  sidekick(input: SidekickCall, signal: AbortSignal): Promise<ToolReply>;
  read(input: { block: boolean; timeoutSeconds?: number }, signal: AbortSignal): Promise<ToolReply>;
  stop(signal: AbortSignal): Promise<ToolReply>;
}

export interface ToolReply {
  text: string;
  isError?: boolean;
}

export interface AgentSettings {
  /** `null` leaves the choice to the agent. */
  model: string | null;
  thinking: string;
  /** Only the built-in agent has it. */
  slowTier?: boolean;
  /** Values that the user picked for the agent's own options, by option id. */
  options: Record<string, string>;
}

/** What is fixed for the life of an agent's process. */
export interface AgentSpec {
  agent: string;
  role: Role;
  /** The role's policy. Empty for an agent that works alone. */
  instructions: string;
  /** Only for a lead that has a sidekick. With these, or as a sidekick, an agent loses its own subagents. */
  tools?: LeadTools;
  /** A private folder, possibly not yet made, for the built-in agent's context. Absent: keep nothing on disk. */
  contextDir?: string;
  /** Continue this session. With `fork`, continue a copy that ends at the checkpoint and leave the original alone. */
  resume?: { checkpoint: Checkpoint; fork?: { contextDir: string } };
  /** What the process that ended at the checkpoint gave as its `keepsake`. */
  keepsake?: object;
  client: AgentClient;
}

export interface Steering {
  /** True once the agent holds the message for its next tool boundary; false if it cannot be steered. */
  queued: Promise<boolean>;
  /** True once the message is in the agent's context. Settles no later than the running prompt does. */
  delivered: Promise<boolean>;
}

/** One process of an agent's program. It does one thing at a time, and its methods reject with an `AgentFailure`. */
export interface Agent {
  /** False once the process has ended or cannot go on. The core then closes it and opens another. */
  readonly usable: boolean;
  /** Before each prompt, started or not: asks the user for what it lacks. It may be unusable afterwards. */
  prepare?(signal: AbortSignal): Promise<void>;
  /** Starts the process and opens its session. Resolves to whether `resume` worked. May be tried again if it fails. */
  start(settings: AgentSettings): Promise<boolean>;
  /** An agent that ignores a cancel for five seconds is ended. All updates of the turn come before this settles. */
  prompt(parts: PromptPart[], turn: Turn): Promise<"done" | "cancelled">;
  /** Adds to the running turn without cancelling it. A message that was not delivered never turns up later. */
  steer(parts: PromptPart[]): Steering | undefined;
  /** Also called before each prompt, with no changes. Rejects, changing nothing, if the agent refuses a value. */
  configure(changes: Partial<AgentSettings>): Promise<void>;
  /** Shortens the context, keeping the sidekick's briefs word for word. Rejects if the agent cannot. */
  compact(turn: Turn): Promise<void>;
  /** Between prompts: runs it as Fusion would for this agent, which takes no part. Rejects if it is refused. */
  runCommand(call: OwnCommand, turn: Turn, show: (output: string) => void): Promise<CommandResult>;
  /** What another process needs to go on unnoticed. `undefined` if the session cannot be continued by another. */
  keepsake?(): object | undefined;
  /** Whether a command that the agent ran by itself, such as a server, is still running, or an MCP server may hold work. */
  isOccupied?(): Promise<boolean>;
  /** Ends the whole process tree, and every command that Fusion ran for it. */
  close(): Promise<void>;
}

/** What the host declares about an agent. Reading it contacts nothing. */
export interface AgentTraits {
  label: string;
  lifetime: Lifetime;
  /** How long one call of the lead's tools may block; `Infinity` for no limit. */
  blockSeconds: number;
  /** It is known to ask before every change, so refusing is enough to keep it read-only. */
  asksBeforeChanges: boolean;
  /** Fusion makes its edits and runs its commands: exit codes are first-hand, and a write can wait for the snapshot. */
  actsThroughFusion: boolean;
  /** Its context can be copied up to a point in the middle of a prompt. */
  forksMidPrompt: boolean;
  /** Its models are known only from the list that it gives once it has started. */
  listsOwnModels: boolean;
}

export interface Agents {
  /** Throws, naming the known agents, if there is none of this name. */
  traits(agent: string): AgentTraits;
  /** Nothing runs before `start`. Throws if `resume` belongs to an agent of the other lifetime. */
  open(spec: AgentSpec): Agent;
}

export function textPart(text: string): PromptPart[] {
  return text.trim() ? [{ type: "text", text }] : [];
}
