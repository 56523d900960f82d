import { randomUUID } from "node:crypto";
import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import { raceWithAbortSignal } from "@earendil-works/pi-ai/utils/abort";
import {
  type AuthProvider,
  type CallToolResult,
  McpClient,
  McpConnectionClosedError,
  McpHttpError,
  type McpRequestOptions,
  type Tool as McpTool,
  type McpTransport,
  STATELESS_PROTOCOL_VERSION,
  StdioTransport,
  StreamableHttpTransport,
} from "@earendil-works/pi-mcp";
import { head, oneLine } from "../../fusion/text/strings.ts";
import { trustSystemCertificates } from "../environment.ts";
import type { AskAboutServers, ServerMeta } from "./mcp-protocol.ts";
import { SseTransport } from "./mcp-sse.ts";
import { PAIR_SERVER, type Workplace } from "./tool.ts";

const CONNECT_MS = 30_000;
const LAST_WORDS = 500;
const LONGEST_INSTRUCTIONS = 2000;

export class SignInNeeded extends Error {
  override message = "it needs the user to sign in";
}

function toRecord(pairs: { name: string; value: string }[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

/** The client keeps and renews the tokens, so that no refresh token comes here. */
function tokensFrom(ask: AskAboutServers, name: string): AuthProvider {
  return {
    token: async () => (await ask("_fusion/server_token", { name })).token,
    async onUnauthorized({ response: { status, headers }, token }) {
      const refusal = { status, challenge: headers.get("www-authenticate") ?? "", token };
      if (!(await ask("_fusion/server_token", { name, refusal })).token) throw new SignInNeeded();
    },
  };
}

function transportFor(server: McpServer, workplace: Workplace, ask: AskAboutServers): McpTransport {
  const { cwd = workplace.cwd, signsIn }: ServerMeta = server._meta ?? {};
  if ("command" in server) {
    const env = { ...workplace.environment(), ...toRecord(server.env) };
    return new StdioTransport({ command: server.command, args: server.args, cwd, env, inheritEnv: false });
  }
  if (!("url" in server)) throw new Error(`the ${server.type} transport is not supported`);
  trustSystemCertificates(server.url);
  const headers = toRecord(server.headers);
  const authProvider = signsIn ? tokensFrom(ask, server.name) : undefined;
  if (server.type === "sse") return new SseTransport(server.url, headers, authProvider);
  // The stream brings news of changed tools, and the lead's own never change.
  const openGetStream = server.name !== PAIR_SERVER;
  return new StreamableHttpTransport({ url: server.url, headers, authProvider, openGetStream });
}

/** A server may quote its settings, such as a database's address with the password, in a description or a default. */
async function withoutSecrets<Said>(said: Said, ask: AskAboutServers): Promise<Said> {
  const isProse = (key: string, value: unknown): value is string =>
    typeof value === "string" && ["description", "default"].includes(key);
  const prose = new Set<string>();
  const json = JSON.stringify(said, (key, value) => {
    if (isProse(key, value)) prose.add(value);
    return value;
  });
  if (prose.size === 0) return said;
  const { texts } = await ask("_fusion/server_mask", { texts: [...prose] });
  const masked = new Map([...prose].map((text, index) => [text, texts[index]]));
  return JSON.parse(json, (key, value) => (isProse(key, value) ? masked.get(value) : value));
}

/** The protocol says 404, but servers on the common libraries answer 400. Either way the call has not run. */
function forgotSession(error: unknown): boolean {
  if (!(error instanceof McpHttpError)) return false;
  return [404, 410].includes(error.status) || (error.status < 500 && /session|initiali[sz]/i.test(error.body));
}

/** The connection to one MCP server. It is made again after the server has crashed or restarted. */
export class McpLink {
  readonly server: McpServer;
  /** Its tools may be others than those last listed. */
  isStale = false;
  /** What the server says of how to use its tools, as of their last listing. */
  instructions = "";
  private readonly workplace: Workplace;
  private readonly ask: AskAboutServers;
  private client: McpClient | undefined;
  private connecting: Promise<McpClient> | undefined;
  private isClosed = false;
  private callsId: string | undefined;

  constructor(server: McpServer, workplace: Workplace, ask: AskAboutServers) {
    this.server = server;
    this.workplace = workplace;
    this.ask = ask;
  }

  get mayChangeTools(): boolean {
    return this.client?.serverCapabilities?.tools?.listChanged === true;
  }

  /** Names the present connection once it has had a call, from when on the server may hold work for it. */
  get usedConnection(): string | undefined {
    return this.client?.connectionState === "connected" ? this.callsId : undefined;
  }

  /** A server may offer only resources or prompts. */
  async listTools(): Promise<McpTool[]> {
    this.isStale = false;
    const said = await this.use(async (client) => {
      this.isStale = false;
      const tools = await client
        .listTools()
        .catch((error) => (client.serverCapabilities?.tools ? Promise.reject(error) : []));
      return { tools, description: client.instructions };
    });
    const { tools, description = "" } = this.server.name === PAIR_SERVER ? said : await withoutSecrets(said, this.ask);
    this.instructions = head(description.trim(), LONGEST_INSTRUCTIONS);
    return tools;
  }

  callTool(
    name: string,
    args: Record<string, unknown>,
    options: McpRequestOptions & { signal: AbortSignal },
  ): Promise<CallToolResult> {
    const call = (): Promise<CallToolResult> =>
      this.use((client) => {
        this.callsId ??= randomUUID();
        return client.callTool(name, args, options);
      });
    const calling = call().catch(async (error) => {
      if (error instanceof SignInNeeded && (await this.signIn())) return call();
      throw error;
    });
    return raceWithAbortSignal(calling, options.signal);
  }

  async signIn(): Promise<boolean> {
    return (await this.ask("_fusion/server_sign_in", { name: this.server.name })).signedIn;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.client?.close().catch(() => undefined);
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
    if (this.isClosed) throw new McpConnectionClosedError();
    if (this.client?.connectionState === "connected") return this.client;
    this.connecting ??= this.connect().finally(() => {
      this.connecting = undefined;
    });
    return this.connecting;
  }

  private async connect(): Promise<McpClient> {
    const client = new McpClient({ name: "fusion", version: "1", requestTimeoutMs: CONNECT_MS });
    const transport = transportFor(this.server, this.workplace, this.ask);
    this.client = client;
    this.callsId = undefined;
    client.onNotification("notifications/tools/list_changed", () => {
      this.isStale = true;
    });
    await client.connect(transport).catch((error) => {
      if (error?.code === "ENOENT" && "command" in this.server)
        throw new Error(`its program ${this.server.command} is not installed, or not on the PATH`);
      const said = transport instanceof StdioTransport && transport.stderr.trim().slice(-LAST_WORDS);
      throw said && error instanceof McpConnectionClosedError
        ? new Error(`it ended: ${oneLine(said, LAST_WORDS)}`)
        : error;
    });
    if (this.mayChangeTools && client.protocolVersion === STATELESS_PROTOCOL_VERSION)
      void client.listen({ toolsListChanged: true }).catch(() => undefined);
    this.isStale = true;
    return client;
  }
}
