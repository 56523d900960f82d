import type { Refusal, ServerStatus } from "../../fusion/model/servers.ts";

/** The `_meta` of an MCP server that the built-in agent is given. */
export interface ServerMeta {
  cwd?: string;
  /** The client keeps its OAuth tokens. */
  signsIn?: boolean;
}

/** What the built-in agent asks its client about MCP servers. */
export interface ServerRequests {
  /** After a `refusal`, no token means that the user must sign in. */
  "_fusion/server_token": { params: { name: string; refusal?: Refusal }; result: { token?: string } };
  "_fusion/server_sign_in": { params: { name: string }; result: { signedIn: boolean } };
  /** Takes the user's secrets out of what a server says of its tools. */
  "_fusion/server_mask": { params: { texts: string[] }; result: { texts: string[] } };
  "_fusion/server_status": { params: { statuses: Record<string, ServerStatus> }; result: object };
}

export type AskAboutServers = <Method extends keyof ServerRequests>(
  method: Method,
  params: ServerRequests[Method]["params"],
) => Promise<ServerRequests[Method]["result"]>;
