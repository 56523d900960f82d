import type { Remedy } from "../fusion/model/agent-state.ts";
import type { Role } from "../fusion/model/roles.ts";
import type { ProviderConfig } from "../fusion/model/settings.ts";
import type { Rates } from "../fusion/model/usage.ts";
import type { AgentUpdate, SessionSettings } from "../fusion/ports/agent.ts";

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
  /** False: the prompt is not in the context, so it can be sent again. */
  accepted: boolean;
  remedy?: Remedy;
}

/** `_meta.fusion` of `session/new`, `session/load` and `session/fork`. A load replays nothing. */
export interface BuiltinSession extends ModelAccess, Omit<SessionSettings, "options"> {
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

/** What the built-in agent adds to ACP. Every `params` also holds `sessionId`. */
export interface BuiltinExtensions {
  /** Agent asks client, before each model call. Between turns, the call would keep a waiting lead's cache alive. */
  "_fusion/may_call_model": { params: object; result: { proceed: boolean } };
  /** Agent asks client before it calls one of the lead's tools, which travel apart and could overtake its text. */
  "_fusion/caught_up": { params: object; result: object };
  /** Agent asks client for fresh access, when a sign-in is about to expire in the middle of a turn. */
  "_fusion/access": { params: object; result: ModelAccess };
  /** Agent notifies client of what ACP has no word for: usage, context, model, round, checkpoint, compacted, notice. */
  "_fusion/update": { params: { update: AgentUpdate } };
  /** Client asks agent. The result says that it is queued; `_fusion/steered` follows when it enters the context. */
  "_session/steering": { params: { prompt: unknown[]; id: string }; result: { outcome: "injected" | "idle" } };
  "_fusion/steered": { params: { id: string } };
  /** Client asks agent. Also sent with fresh `ModelAccess` before a prompt, when keys or providers have changed. */
  "_fusion/configure": { params: Partial<ModelAccess & Omit<SessionSettings, "options">>; result: object };
  /** Client asks agent; `session/cancel` cancels it. */
  "_fusion/compact": { params: object; result: object };
}

/** What `main.js --catalog` prints as JSON after reading a `ModelAccess` from stdin. */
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
