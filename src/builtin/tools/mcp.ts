import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import { contentText } from "@earendil-works/pi-ai";
import {
  createMcpToolName,
  McpClient,
  type Tool as McpTool,
  type McpTransport,
  normalizeMcpInputSchema,
  StdioTransport,
  StreamableHttpTransport,
  toLlmContent,
} from "@earendil-works/pi-mcp";
import { shorten } from "../../fusion/text/shorten.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { type AgentTool, PAIR_SERVER, type Workplace } from "./tool.ts";

const CONNECT_MS = 30_000;
/** Progress from the server starts this time anew. */
const CALL_MS = 600_000;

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

function toAgentTool(server: string, tool: McpTool, client: () => Promise<McpClient>): AgentTool {
  const ours = server === PAIR_SERVER;
  const { $schema: _, ...parameters } = normalizeMcpInputSchema(tool.inputSchema);
  return {
    declaration: { name: createMcpToolName(server, tool.name), description: tool.description ?? "", parameters },
    ofPair: ours,
    plan(call, { outputs }) {
      if (call.argumentsError) throw new Error(call.argumentsError);
      return {
        title: `${server}: ${tool.name} ${JSON.stringify(call.arguments)}`.slice(0, 1000),
        kind: "other",
        async run(signal) {
          // Asking for progress keeps bytes flowing, so that no idle limit on the connection cuts a long call.
          const options = { signal, timeoutMs: ours ? Number.POSITIVE_INFINITY : CALL_MS, onProgress: () => undefined };
          const result = await (await client()).callTool(tool.name, call.arguments, options);
          const content = toLlmContent(result);
          const shown = contentText(content);
          const images = content.filter((block) => block.type === "image");
          return {
            text: (ours ? shown : shorten(shown, outputs)) || "(no output)",
            shown,
            images,
            failed: result.isError,
          };
        },
      };
    },
  };
}

async function toolsOf(server: McpServer, workplace: Workplace): Promise<AgentTool[]> {
  let current: McpClient | undefined;
  /** A server that has crashed is started again by the next call. */
  const client = async (): Promise<McpClient> => {
    if (current?.connectionState === "connected") return current;
    current = new McpClient({ name: "fusion", version: "1", requestTimeoutMs: CONNECT_MS });
    await current.connect(transportFor(server, workplace));
    return current;
  };
  const tools = await (await client()).listTools();
  return tools.map((tool) => toAgentTool(server.name, tool, client));
}

export interface McpTools {
  tools: AgentTool[];
  /** The user's own servers that could not be used, as sentences. */
  problems: string[];
}

/** Rejects only if the lead's own tools cannot be reached. The order is the same on every start. */
export async function connectMcpServers(servers: McpServer[], workplace: Workplace): Promise<McpTools> {
  const problems: string[] = [];
  const lists = await Promise.all(
    servers.map((server) =>
      toolsOf(server, workplace).catch((error) => {
        const problem = `The MCP server "${server.name}" could not be used: ${messageOf(error)}`;
        if (server.name === PAIR_SERVER) throw new Error(problem);
        problems.push(problem);
        return [];
      }),
    ),
  );
  const byName = new Map(lists.flat().map((tool) => [tool.declaration.name, tool]));
  return { tools: [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, tool]) => tool), problems };
}
