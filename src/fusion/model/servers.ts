/** An MCP server's answer that it wants another token than `token`. */
export interface Refusal {
  status: number;
  /** Its `WWW-Authenticate` header. */
  challenge: string;
  token?: string;
}

/** How an MCP server fared when it was last started. */
export interface ServerStatus {
  tools: number;
  /** What it adds to each request. */
  tokens: number;
  /** Its tools are searched for, and not declared one by one. */
  onDemand: boolean;
  failed: boolean;
  needsSignIn: boolean;
}
