import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import { raceWithAbortSignal } from "@earendil-works/pi-ai/utils/abort";
import {
  type CallToolResult,
  McpClient,
  McpHttpError,
  type McpRequestOptions,
  type Tool as McpTool,
  type McpTransport,
  StdioTransport,
  StreamableHttpTransport,
} from "@earendil-works/pi-mcp";
import type { Workplace } from "./tool.ts";

const CONNECT_MS = 30_000;

function toRecord(pairs: { name: string; value: string }[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

function transportFor(server: McpServer, { cwd, environment }: Workplace): McpTransport {
  if ("command" in server) {
    const env = { ...environment(), ...toRecord(server.env) };
    return new StdioTransport({ command: server.command, args: server.args, cwd, env, inheritEnv: false });
  }
  if (server.type !== "http") throw new Error(`the ${server.type} transport is not supported`);
  return new StreamableHttpTransport({ url: server.url, headers: toRecord(server.headers), openGetStream: false });
}

/** The protocol says 404, but servers on the common libraries answer 400. Either way the call has not run. */
function forgotSession(error: unknown): boolean {
  if (!(error instanceof McpHttpError)) return false;
  return [404, 410].includes(error.status) || (error.status < 500 && /session|initiali[sz]/i.test(error.body));
}

/** The connection to one MCP server. It is made again after the server has crashed or restarted. */
export class McpLink {
  readonly server: McpServer;
  private readonly workplace: Workplace;
  private client: McpClient | undefined;

  constructor(server: McpServer, workplace: Workplace) {
    this.server = server;
    this.workplace = workplace;
  }

  listTools(): Promise<McpTool[]> {
    return this.use((client) => client.listTools());
  }

  callTool(
    name: string,
    args: Record<string, unknown>,
    options: McpRequestOptions & { signal: AbortSignal },
  ): Promise<CallToolResult> {
    const calling = this.use((client) => client.callTool(name, args, options));
    return raceWithAbortSignal(calling, options.signal);
  }

  private async use<Result>(request: (client: McpClient) => Promise<Result>): Promise<Result> {
    const client = await this.connected();
    try {
      return await request(client);
    } catch (error) {
      if (!forgotSession(error)) throw error;
      await client.close();
      return request(await this.connected());
    }
  }

  private async connected(): Promise<McpClient> {
    if (this.client?.connectionState === "connected") return this.client;
    const client = new McpClient({ name: "fusion", version: "1", requestTimeoutMs: CONNECT_MS });
    this.client = client;
    await client.connect(transportFor(this.server, this.workplace));
    return client;
  }
}
