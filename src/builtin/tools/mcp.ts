import { setTimeout as sleep } from "node:timers/promises";
import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import { contentText, type Tool } from "@earendil-works/pi-ai";
import { createMcpToolName, McpTimeoutError, type Tool as McpTool, toLlmContent } from "@earendil-works/pi-mcp";
import { messageOf } from "../../fusion/util/errors.ts";
import { McpLink } from "./mcp-link.ts";
import { declarableSchema } from "./mcp-schema.ts";
import { type AgentTool, PAIR_SERVER, type Workplace } from "./tool.ts";

/** How long a prompt waits for one of the user's servers. */
const PATIENCE_MS = 5000;
/** Progress from the server starts this time anew. */
const CALL_MS = 600_000;
/** How providers point at a tool by its place in the request. */
const TOOL_PLACE = /function_?declarations\[(\d+)\]|\btools(?:\.|\[)(\d+)(?!\d|\]\.function_?declarations)/i;

function toAgentTool(link: McpLink, tool: McpTool, declaration: Tool): AgentTool {
  const server = link.server.name;
  const ours = server === PAIR_SERVER;
  return {
    declaration,
    ofPair: ours,
    plan(call) {
      if (call.argumentsError) throw new Error(call.argumentsError);
      return {
        title: `${server}: ${tool.name} ${JSON.stringify(call.arguments)}`.slice(0, 1000),
        kind: "other",
        async run(signal, act) {
          // Asking for progress keeps bytes flowing, so that no idle limit on the connection cuts a long call.
          const options = { signal, timeoutMs: ours ? Number.POSITIVE_INFINITY : CALL_MS, onProgress: () => undefined };
          const result = await link.callTool(tool.name, call.arguments, options);
          const content = toLlmContent(result);
          const given = { text: contentText(content) };
          const { text: shown } = ours ? given : await act("_fusion/mask", given);
          const images = content.filter((block) => block.type === "image");
          return {
            text: shown || "(no output)",
            isOutput: true,
            images,
            failed: result.isError,
          };
        },
      };
    },
  };
}

/** The tools of a session's MCP servers. None of the user's servers can hold up or end a turn. */
export class McpTools {
  /** By name, so that the order is the same on every start. A change voids the cache, so only `settle` adds any. */
  tools: AgentTool[] = [];
  /** What the user has yet to be told, as sentences. */
  readonly problems: string[] = [];
  private readonly listed = new Map<string, AgentTool>();
  private readonly failed = new Map<McpLink, unknown>();
  private waits: Promise<unknown>[] = [];

  /** Rejects only if the lead's own tools cannot be reached. */
  async connect(servers: McpServer[], workplace: Workplace): Promise<void> {
    const links = servers.map((server) => new McpLink(server, workplace));
    const pair = links.find(({ server }) => server.name === PAIR_SERVER);
    await (pair && this.list(pair))?.catch((error) => {
      throw new Error(`The MCP server "${PAIR_SERVER}" could not be used: ${messageOf(error)}`);
    });
    this.waits = links.filter((link) => link !== pair).map((link) => this.waitBriefly(link, this.attempt(link)));
  }

  /** A server at an address may have been started since it failed. One that hung is not waited for again. */
  retry(): void {
    for (const [link, error] of this.failed) {
      if (!("url" in link.server)) continue;
      this.failed.delete(link);
      const attempt = this.attempt(link, true);
      if (!(error instanceof McpTimeoutError)) this.waits.push(this.waitBriefly(link, attempt));
    }
  }

  /** Takes in the tools of the servers that have answered by now. */
  async settle(): Promise<void> {
    await Promise.all(this.waits);
    this.tools = [...this.listed].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, tool]) => tool);
  }

  /** Leaves out the user's tool that a provider's refusal names. `declared` is all that the request offered. */
  dropRefused(refusal: string, declared: Tool[]): boolean {
    if (!/schema|parameters|description|\bname\b/i.test(refusal)) return false;
    const [, inGoogles, inOthers] = TOOL_PLACE.exec(refusal) ?? [];
    const named: (string | undefined)[] = refusal.match(/\w+/g) ?? [];
    named.push(declared[Number(inGoogles ?? inOthers)]?.name);
    const tool = this.tools.find(({ declaration, ofPair }) => !ofPair && named.includes(declaration.name));
    if (!tool) return false;
    this.listed.delete(tool.declaration.name);
    this.tools = this.tools.filter((other) => other !== tool);
    this.problems.push(`The MCP tool ${tool.declaration.name} is left out, since the provider refused it: ${refusal}.`);
    return true;
  }

  private attempt(link: McpLink, quietly = false): Promise<void> {
    return this.list(link).catch((error) => {
      this.failed.set(link, error);
      if (!quietly) this.problems.push(`The MCP server "${link.server.name}" could not be used: ${messageOf(error)}`);
    });
  }

  private async waitBriefly({ server }: McpLink, attempt: Promise<void>): Promise<void> {
    if ((await Promise.race([attempt, sleep(PATIENCE_MS, "late")])) !== "late") return;
    const problem = `The MCP server "${server.name}" has not answered, so the work goes on without its tools until it does.`;
    this.problems.push(problem);
    // It may answer before any prompt has had to do without it.
    void attempt.then(() => this.problems.includes(problem) && this.problems.splice(this.problems.indexOf(problem), 1));
  }

  private async list(link: McpLink): Promise<void> {
    const server = link.server.name;
    for (const tool of await link.listTools()) {
      const name = createMcpToolName(server, tool.name, (name) => this.listed.has(name));
      const parameters = declarableSchema(tool.inputSchema);
      if (parameters) {
        this.listed.set(name, toAgentTool(link, tool, { name, description: tool.description ?? "", parameters }));
      } else {
        this.problems.push(
          `The MCP tool ${name} is left out, since providers refuse the name of one of its arguments.`,
        );
      }
    }
  }
}
