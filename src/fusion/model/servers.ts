/** An MCP server's answer that it wants another token than `token`. */
export interface Refusal {
  status: number;
  /** Its `WWW-Authenticate` header. */
  challenge: string;
  token?: string;
}

/** Tells a model that its earlier calls to these servers may have left nothing behind. */
export function restartNews(names: string[]): string {
  const listed = names.map((name) => JSON.stringify(name)).join(", ");
  return `MCP servers that were restarted or reconnected, and may have lost open pages or other unsaved state: ${listed}.`;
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
