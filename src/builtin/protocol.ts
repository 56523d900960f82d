import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import type { ImageContent } from "@earendil-works/pi-ai";
import type { PlanStep, Remedy } from "../fusion/model/agent-state.ts";
import type { Role } from "../fusion/model/roles.ts";
import type { Blocked, Wish } from "../fusion/model/sandbox.ts";
import type { ProviderConfig } from "../fusion/model/settings.ts";
import type { PermissionRequest } from "../fusion/model/tool-call.ts";
import type { Rates } from "../fusion/model/usage.ts";
import type { AgentSettings, AgentUpdate } from "../fusion/ports/agent.ts";
import type { JobRequest } from "../fusion/ports/jobs.ts";
import type { RuleText } from "../fusion/text/rules.ts";
import type { Edit } from "../system/files/edits.ts";
import type { Excerpt, LineRange } from "../system/files/excerpt.ts";
import type { Examination, ExamRequest } from "./examination.ts";
import type { ServerRequests } from "./tools/mcp-protocol.ts";

/** How the built-in agent reaches models. It travels over stdin, never in arguments or the environment. */
export interface ModelAccess {
  providers: Record<string, ProviderConfig>;
  /** API keys by provider name. They win over the environment. */
  keys: Record<string, string>;
  /** Subscription sign-ins by provider name. Their refresh tokens are blank: only the editor renews them. */
  signIns?: Record<string, SignIn>;
}

export interface SignIn {
  access: string;
  refresh: string;
  /** Milliseconds since the epoch. */
  expires: number;
  [detail: string]: unknown;
}

/** The provider under which the editor offers its own models. */
export const EDITOR_PROVIDER = "vscode";

/** The `data` of the error that a failed request gets. Its `message` is ready to be shown. */
export interface Failure {
  /** The request would be refused again as it is. */
  refused: boolean;
  remedy?: Remedy;
}

/** `_meta.fusion` of `session/new`, `session/load` and `session/fork`. A load replays nothing. */
export interface BuiltinSession extends ModelAccess, Omit<AgentSettings, "options"> {
  role: Role;
  instructions: string;
  /** Absent: the context lives in memory only. */
  contextDir?: string;
  /** For `session/fork`: where the original is, and the `Checkpoint.at` that the copy ends at. */
  from?: { contextDir: string; at?: string };
}

export interface ProxySettings {
  url: string;
  /** Hosts that are reached directly. */
  except: string[];
}

/** `_meta.inherited` of the same requests. The process is started without the host's environment, which holds keys. */
export interface Inherited {
  env: Record<string, string | undefined>;
  /** Wins over the proxy variables, for the agent's own requests. */
  proxy?: ProxySettings | undefined;
}

interface Permitted<Params, Result> {
  params: Params & { call: PermissionRequest };
  result: Result;
}

/** The `data` of the error with which an action fails when permission for it is refused. */
export const DENIAL = "denied";

/** What the agent asks the client to do. Each needs permission for its `call`, and fails with a reason for the model. */
export interface Actions {
  /** For what the agent then does itself: searches, and calls of the user's MCP servers. */
  "_fusion/permit": Permitted<object, object>;
  "_fusion/read": Permitted<{ path: string } & LineRange, Excerpt | { image: ImageContent }>;
  /** Before a page's host is contacted. `why` tells how the call got to a host that it did not name. */
  "_fusion/reach": Permitted<{ url: string; host: string; why?: string }, object>;
  /** `notes` tell of the errors that the editor finds afterwards. */
  "_fusion/write": Permitted<{ path: string; content: string }, { created: boolean; notes: string[] }>;
  "_fusion/edit": Permitted<{ path: string; edits: Edit[] }, { replaced: number; notes: string[] }>;
  "_fusion/run": Permitted<
    { script: string; wish: Wish; timeoutSeconds?: number; background?: boolean },
    {
      output: string;
      exitCode?: number;
      blocked?: Blocked;
      job?: { id: number; endsWithRun?: boolean };
      /** The jobs that have ended since the model last heard of them. */
      jobNews: string[];
    }
  >;
  /** Needs no permission. `status` completes "The job …". */
  "_fusion/job": Permitted<
    Omit<JobRequest, "waitMs"> & { timeoutSeconds?: number },
    { output: string; status: string; blocked?: Blocked }
  >;
  /** Needs none. Masks the secrets in what the agent has fetched itself. */
  "_fusion/mask": Permitted<{ text: string }, { text: string }>;
  /** These two need none either. `text` tells the model what came of its question. */
  "_fusion/todo": Permitted<{ steps: PlanStep[] }, object>;
  "_fusion/ask": Permitted<{ question: string; choices: string[] }, { text: string }>;
}

/** What the built-in agent adds to ACP. Every `params` also holds `sessionId`. */
export interface BuiltinExtensions extends Actions, ServerRequests {
  /** Agent asks client, before each model call. One that `repeats` the last only keeps the cache alive, between turns too. */
  "_fusion/may_call_model": { params: { repeats?: boolean }; result: { proceed: boolean } };
  /** Agent asks client before it calls one of the lead's tools, which travel apart and could overtake its text. */
  "_fusion/caught_up": { params: object; result: object };
  /** Agent asks client for fresh access, when a sign-in is about to expire in the middle of a turn. */
  "_fusion/access": { params: object; result: ModelAccess };
  /** Agent asks client for the rules of its system prompt. There is no `text` if `switches` equals `unlessSwitches`. */
  "_fusion/rules": { params: { unlessSwitches?: string }; result: { switches: string; text?: string } };
  /** Agent asks client for the rules of the files that a message, a command or a call names, and of those that it changes. */
  "_fusion/rules_for": {
    params: { message: string[] } | { command: string } | { named: string[]; changed: string[] };
    result: { named: RuleText[]; changed: RuleText[] };
  };
  /** Agent notifies client of all but its text, in the core's own words. */
  "_fusion/update": { params: { update: AgentUpdate } };
  /** Agent notifies client that the model has begun to answer, so the prompt stays in the context. */
  "_fusion/accepted": { params: object };
  /** Client asks agent. The result says that it is queued; `_fusion/steered` follows when it enters the context. */
  "_session/steering": { params: { prompt: unknown[]; id: string }; result: { outcome: "injected" | "idle" } };
  "_fusion/steered": { params: { id: string } };
  /** Client asks agent. Also sent with fresh `ModelAccess` before a prompt, when keys or providers have changed. */
  "_fusion/configure": { params: Partial<ModelAccess & Omit<AgentSettings, "options">>; result: object };
  /** Client asks agent, between prompts. These are all of the session's MCP servers from now on. */
  "_fusion/servers": { params: { mcpServers: McpServer[] }; result: object };
  /** Client asks agent; `session/cancel` cancels it. */
  "_fusion/compact": { params: object; result: object };
}

/** With one of these arguments, the program reads the input as JSON and prints the output. */
export interface Utilities {
  "--catalog": { input: { access: ModelAccess }; output: Catalog };
  "--check-model": { input: { access: ModelAccess; model: string }; output: { problem?: string } };
  "--examine": { input: { access: ModelAccess; request: ExamRequest; inherited: Inherited }; output: Examination };
}

export interface Catalog {
  providers: CatalogProvider[];
  /** The default `provider/model` of each role; absent when no provider is set up. */
  defaults?: Record<Role, string>;
}

export interface CatalogProvider {
  id: string;
  name: string;
  /** It has a key, a sign-in, or needs neither. */
  ready: boolean;
  /** It can be set up with an API key alone. */
  takesKey: boolean;
  /** The `provider/model` of each role, were this provider the default. */
  defaults?: Record<Role, string>;
  models: { id: string; name: string; rates?: Rates }[];
}
