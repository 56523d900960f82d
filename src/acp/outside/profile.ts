import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { OwnFolders, Product } from "../../conventions/places.ts";
import type { OwnRules } from "../../conventions/rules/own-rules.ts";
import type { Gate } from "../../conventions/servers/audience.ts";
import type { Lifetime } from "../../fusion/model/roles.ts";

export const SERVER_NAME = "fusion";
export const TOKEN_VARIABLE = "FUSION_MCP_TOKEN";

/** What one session needs of an agent's program. */
export interface Needs {
  /** Where the lead's tools are served. */
  toolsUrl: string | undefined;
  /** It is one of a pair, and so gets no subagents of its own. */
  paired: boolean;
  /** Nothing that the user has allowed in the agent itself may let it write. See `hasSavedApprovals`. */
  mustNotWrite: boolean;
  instructions: string;
  /** MCP servers by name. It would find those that are `blocked` in the repository, and must not start them. */
  servers: Gate;
  /** The workspace's other folders, for an agent that takes them only as arguments. */
  otherRoots: string[];
  /** What its environment would be without `Wiring`. */
  env: NodeJS.ProcessEnv;
  /** Keeps a file in Fusion's own storage and returns its path. */
  file(name: string, content: string): string;
}

/** How needs reach the program. Its own configuration files are never touched. */
export interface Wiring {
  args?: string[];
  env?: Record<string, string>;
  /** Variables that hold JSON. Ours is merged over what the user has put there. */
  jsonEnv?: Record<string, object>;
  /** `_meta` of the request that opens the session. */
  meta?: Record<string, unknown>;
}

export interface UsageSemantics {
  /** What a prompt's response counts. With `requests` it counts nothing, and each model call has a message chunk. */
  covers: "turn" | "session" | "last-request" | "requests";
  inputIncludesCache?: boolean;
  /** Thought tokens are billed as output, but not counted in it. */
  thoughtsApart?: boolean;
  /** Neither of the two is known, so both are read from the total that it gives. */
  followsTotal?: boolean;
  /** It leaves out a cache count of zero. From other agents, a missing count is unknown. */
  omitsZeros?: boolean;
  /** In a resumed session its running cost starts from some earlier total, and it does not say which. */
  resumesCostAnywhere?: boolean;
}

/** The model keys that an agent can use. */
export interface UsableKeys {
  names: RegExp;
  /** Further names, by the variable or the word in its settings that switches it to their provider. */
  switched?: Record<string, RegExp>;
  /** Its user-level settings. A key or a switch that they name counts too. */
  settingsFiles?(env: NodeJS.ProcessEnv): string[];
}

/** All that sets one agent apart from another. */
export interface Profile {
  label: string;
  command: string;
  args: string[];
  lifetime: Lifetime;
  support: "built-in" | "tested" | "unverified" | "generic";
  install?: string;
  /** The oldest major version of Node that its program runs on. */
  node?: number;
  blockSeconds: number;
  usage: UsageSemantics;
  /** Left out for an agent that can use any provider, which gets every key. */
  keys?: UsableKeys;
  /** The rule files that it loads by itself. Fusion sends it the others. */
  rules: OwnRules;
  /** Likewise for skills and commands. */
  ownFolders: OwnFolders;
  wire?(needs: Needs): Wiring;
  /** What `wire` delivers, so that the session need not. */
  wired?: ("tools" | "instructions")[];
  /** The products whose MCP files it reads by itself. `wire` must then block what the user has not allowed. */
  serversOf?: Product[];
  /** Matches its name or title for a call of one of Fusion's tools. */
  ownTool: RegExp;
  readCall?(call: ToolCallUpdate): ToolCallUpdate;
  /** It names a command in the title alone. That is shown, but no rule ever matches it. */
  commandInTitle?: boolean;
  /** True of an update that is not worth showing. */
  isNoise?(update: SessionUpdate): boolean;
  /** For an agent that ends a failed turn like any other: finds the cause in the turn's last few updates. */
  failureIn?(updates: SessionUpdate[]): string | undefined;
  /** Its notification that it will repeat a failed model call, and the cause in it. */
  retries?: { method: string; describe(params: unknown): string | undefined };
  /** The mode in which it asks before it acts, and its plan mode. No other is offered, since the rules are ours. */
  modes?: { asking: string; planning?: string };
  /** Values of any of its options that mean plan mode, in lower case. */
  planModes: string[];
  /** Values that mean the same once the user has chosen them. An agent that starts in one only means that it asks first. */
  readOnlyModes: string[];
  /** It can be given a model even when it advertises no such option. */
  takesUnlistedModel?: boolean;
  /** Options that would stop it from asking. */
  hiddenOptions?: string[];
  /** It is not known to ask in any mode, so using it takes the user's consent. */
  needsConsent?: boolean;
  /** It asks before every edit and command, as Fusion starts it. */
  asksBeforeChanges?: boolean;
  /** Approvals that the user has saved in it stop its asking, unless `wire` overrides them. That takes a new process. */
  hasSavedApprovals?: boolean;
  /** Its slash command that shortens the context, and whether that takes words on what to keep. */
  compact?: { command: string; takesAdvice?: boolean };
  /** It replays a loaded session after answering the load, not before. */
  replaysLate?: boolean;
  /** It reads the files that `@path` names in a prompt, without asking. */
  readsMentions?: boolean;
  /** It cannot create a file whose read has failed. */
  readsMissingAsEmpty?: boolean;
  /** Added to what the client declares. */
  capabilities?: Record<string, unknown>;
  /** Its request for the editor's diagnostics. */
  diagnostics?: { method: string; capability: string };
  refusedHandshake?: string;
  /** The arguments with which its program opens a session in its own terminal interface. */
  resumeArgs?(sessionId: string): string[];
}
