import { join } from "node:path";
import type {
  AgentCapabilities,
  McpCapabilities,
  McpServer,
  NewSessionRequest,
} from "@agentclientprotocol/sdk/unstable";
import which from "which";
import type { ToolServer } from "../mcp/server.ts";
import { AS_NODE } from "../system/process/environment.ts";
import { SERVER_NAME, TOKEN_VARIABLE } from "./outside/profile.ts";
import type { AgentSetup } from "./workbench.ts";

const pairs = (table: Record<string, string> = {}): { name: string; value: string }[] =>
  Object.entries(table).map(([name, value]) => ({ name, value }));

function ownServer({ url, token }: ToolServer, home: string, http: boolean | undefined): McpServer {
  if (http) return { type: "http", name: SERVER_NAME, url, headers: pairs({ Authorization: `Bearer ${token}` }) };
  return {
    name: SERVER_NAME,
    command: process.execPath,
    args: [join(home, "dist", "bridge.js")],
    env: pairs({ ...AS_NODE, FUSION_MCP_URL: url, [TOKEN_VARIABLE]: token }),
  };
}

/** Fusion's server and the user's. A sidekick has only its selected tools, so it gets none. */
function mcpServersFor(
  setup: AgentSetup,
  toolServer: ToolServer | undefined,
  takes: McpCapabilities = {},
): McpServer[] {
  const { agent, spec, workbench } = setup;
  if (spec.role === "sidekick") return [];
  const leaveOut = (name: string, reason: string): [] => {
    spec.client.update({
      type: "notice",
      level: "warning",
      text: `"${name}" in fusion.mcpServers is not used: ${reason}.`,
    });
    return [];
  };
  const users = Object.entries(workbench.config().mcpServers).flatMap(([name, server]): McpServer[] => {
    if (name === SERVER_NAME) return leaveOut(name, "the name is Fusion's own");
    if ("command" in server) {
      // ACP wants an absolute path.
      const command = which.sync(server.command, { path: workbench.env.PATH, nothrow: true }) ?? server.command;
      return [{ name, command, args: server.args ?? [], env: pairs(server.env) }];
    }
    const type = server.type ?? "http";
    if (!takes[type]) return leaveOut(name, `${agent.label} takes no ${type.toUpperCase()} servers`);
    return [{ type, name, url: server.url, headers: pairs(server.headers) }];
  });
  const inSession = toolServer && !agent.profile.wired?.includes("tools");
  return inSession ? [ownServer(toolServer, workbench.home, takes.http), ...users] : users;
}

/** What every request that opens a session holds. */
export function sessionRequest(
  setup: AgentSetup,
  toolServer: ToolServer | undefined,
  { mcpCapabilities, sessionCapabilities }: AgentCapabilities,
): Pick<NewSessionRequest, "cwd" | "additionalDirectories" | "mcpServers"> {
  const { cwd, otherRoots } = setup.workbench;
  return {
    cwd,
    mcpServers: mcpServersFor(setup, toolServer, mcpCapabilities),
    ...(otherRoots.length > 0 && sessionCapabilities?.additionalDirectories && { additionalDirectories: otherRoots }),
  };
}
