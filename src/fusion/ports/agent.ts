import type { AgentCommand, AgentOption, Checkpoint, PlanStep, TurnOutcome } from "../model/agent-state.ts";
import type { Answer, Question } from "../model/questions.ts";
import type { Lifetime, Role } from "../model/roles.ts";
import type { PermissionRequest, ToolCall } from "../model/tool-call.ts";
import type { Rates, Spend } from "../model/usage.ts";

export type PromptPart = { type: "text"; text: string } | { type: "image"; mimeType: string; base64: string };

/** What a session tells the core, already freed of each agent's peculiarities. */
export type AgentUpdate =
  | { type: "text" | "thought"; text: string }
  /** Calls of Fusion's own three tools are left out: the handoff stands for them. */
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
  | { type: "options"; options: AgentOption[]; commands: AgentCommand[]; planning: boolean }
  | { type: "notice"; level: "info" | "warning"; text: string };

/** The core's side of a session. No method throws. */
export interface SessionClient {
  update(update: AgentUpdate): void;
  /** Decides one tool call, asking the user if the policy says so. Aborting `signal` withdraws the request. */
  permit(request: PermissionRequest, signal: AbortSignal): Promise<boolean>;
  /** Sign-in, consent and elicitation. `undefined` means declined, withdrawn, or nobody to ask. */
  ask(question: Question, signal: AbortSignal): Promise<Answer | undefined>;
  /** Awaited before each model call of a `gated` agent. On `false` the call is not made; a cancel follows. */
  mayCallModel(): Promise<boolean>;
  /** Called when the earlier context cannot be resumed or forked. Returns the text to put before the next prompt. */
  recap(): string;
}

/** The lead's three tools. Replies are plain text; `signal` aborts when the caller has gone away. */
export interface LeadTools {
  descriptions: Record<"sidekick" | "read_sidekick" | "stop_sidekick", string>;
  sidekick(input: { message: string; block: boolean }, signal: AbortSignal): Promise<ToolReply>;
  read(input: { block: boolean; timeoutSeconds?: number }, signal: AbortSignal): Promise<ToolReply>;
  stop(signal: AbortSignal): Promise<ToolReply>;
}

export interface ToolReply {
  text: string;
  isError?: boolean;
}

export interface SessionSettings {
  /** `null` leaves the choice to the agent. */
  model: string | null;
  thinking: string;
  readonly: boolean;
  /** Values that the user picked for the agent's own options, by option id. */
  options: Record<string, string>;
}

export interface SessionSpec extends SessionSettings {
  agent: string;
  role: Role;
  /** The role's policy, fixed for the session's life. Empty for an agent that works alone. */
  instructions: string;
  /** Only for a lead that has a sidekick. With these, or as a sidekick, an agent loses its own subagents. */
  tools?: LeadTools;
  /** A private folder, possibly not yet made, for the built-in agent's context. Absent: keep nothing on disk. */
  contextDir?: string;
  /** Continue this session. With `fork`, continue a copy that ends at the checkpoint and leave the original alone. */
  resume?: { checkpoint: Checkpoint; fork?: { contextDir: string } };
  client: SessionClient;
}

export interface Steering {
  /** True once the agent holds the message for its next tool boundary; false if it cannot be steered. */
  queued: Promise<boolean>;
  /** True once the message is in the agent's context. Settles no later than the running prompt does. */
  delivered: Promise<boolean>;
}

/** One conversation with one agent process. After a crash, the next prompt starts the process again and resumes. */
export interface AgentSession {
  /** Starts the process ahead of need, silently. Does nothing for an invocation agent. */
  warm(): void;
  /**
   * Runs one turn; one at a time; never rejects. Aborting `signal` cancels it, during start-up too, and an agent
   * that ignores the cancel for five seconds is ended. All updates of the turn come before it resolves.
   */
  prompt(parts: PromptPart[], signal: AbortSignal): Promise<TurnOutcome>;
  /** Adds to the running turn without cancelling it. A message that was not delivered never turns up later. */
  steer(parts: PromptPart[]): Steering;
  /** Applies now if the process runs, else at its start. Rejects, changing nothing, if the agent refuses a value. */
  configure(settings: Partial<SessionSettings>): Promise<void>;
  /** Shortens the context, keeping the sidekick's briefs word for word. Rejects if the agent cannot. */
  compact(signal: AbortSignal): Promise<void>;
  /** Ends the whole process tree. */
  close(): Promise<void>;
}

/** What the host declares about an agent. Reading it contacts nothing. */
export interface AgentTraits {
  label: string;
  lifetime: Lifetime;
  /** How long one call of the lead's tools may block; `Infinity` for no limit. */
  blockSeconds: number;
  enforcesReadonly: boolean;
  /** It asks before every tool and model call and its exit codes are first-hand: true of the built-in agent alone. */
  gated: boolean;
}

export interface Agents {
  /** Throws, naming the known agents, if there is none of this name. */
  traits(agent: string): AgentTraits;
  /** Inert: nothing starts before `warm`, `prompt` or `compact`. */
  open(spec: SessionSpec): AgentSession;
}
