import { join, resolve } from "node:path";
import type {
  AgentCapabilities,
  McpCapabilities,
  McpServer,
  NewSessionRequest,
} from "@agentclientprotocol/sdk/unstable";
import which from "which";
import type { ServerMeta } from "../builtin/tools/mcp-protocol.ts";
import { takesSignIn } from "../conventions/servers/sign-ins.ts";
import type { ReadyServer } from "../conventions/servers/values.ts";
import type { ToolServer } from "../mcp/server.ts";
import { AS_NODE, environmentOf, withoutKeys } from "../system/process/environment.ts";
import { SERVER_NAME, TOKEN_VARIABLE } from "./outside/profile.ts";
import { BUILTIN } from "./resolve.ts";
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

/** An outside agent may hand its environment on, so each model key is overridden with nothing. */
function blankKeys({ agent, workbench }: AgentSetup): Record<string, string> {
  const env = environmentOf(workbench.env, agent.program.env);
  const harmless = withoutKeys(env, { providers: workbench.config().providers, keys: {} });
  return Object.fromEntries(
    Object.keys(env).flatMap((name) => (name in harmless || name in AS_NODE ? [] : [[name, ""]])),
  );
}

/** Returns the reason if the agent cannot be given this server. */
function userServer(setup: AgentSetup, { entry, definition }: ReadyServer, takes: McpCapabilities): McpServer | string {
  const { agent, workbench } = setup;
  const { name } = entry;
  const isBuiltin = agent.name === BUILTIN;
  if (name === SERVER_NAME) return "the name is Fusion's own";
  if (definition.type !== "stdio") {
    const { type, url, headers } = definition;
    if (!takes[type]) return `${agent.label} takes no ${type.toUpperCase()} servers`;
    const meta: ServerMeta = { signsIn: takesSignIn(definition) };
    return { type, name, url, headers: pairs(headers), ...(isBuiltin && { _meta: { ...meta } }) };
  }
  const { args, cwd = workbench.cwd } = definition;
  if (!isBuiltin && cwd !== workbench.cwd) return `${agent.label} cannot start a server in another folder`;
  const env = { ...(!isBuiltin && entry.origin === "repository" && blankKeys(setup)), ...definition.env };
  // ACP wants an absolute path.
  const command = /[\\/]/.test(definition.command)
    ? resolve(cwd, definition.command)
    : (which.sync(definition.command, { path: env.PATH ?? workbench.env.PATH, nothrow: true }) ?? definition.command);
  return { name, command, args, env: pairs(env), ...(isBuiltin && { _meta: { cwd } satisfies ServerMeta }) };
}

/** Fusion's server, which only a lead has, and the user's. */
function mcpServersFor(
  setup: AgentSetup,
  toolServer: ToolServer | undefined,
  servers: ReadyServer[],
  takes: McpCapabilities = {},
): McpServer[] {
  const { agent, spec, workbench } = setup;
  const users = servers.flatMap((server) => {
    const given = userServer(setup, server, takes);
    if (typeof given !== "string") return given;
    const { name, source } = server.entry;
    spec.client.update({ type: "notice", level: "warning", text: `"${name}" in ${source} is not used: ${given}.` });
    return [];
  });
  const inSession = toolServer && spec.role === "lead" && !agent.profile.wired?.includes("tools");
  return inSession ? [ownServer(toolServer, workbench.home, takes.http), ...users] : users;
}

/** What every request that opens a session holds. */
export function sessionRequest(
  setup: AgentSetup,
  toolServer: ToolServer | undefined,
  servers: ReadyServer[],
  { mcpCapabilities, sessionCapabilities }: AgentCapabilities,
): Pick<NewSessionRequest, "cwd" | "additionalDirectories" | "mcpServers"> {
  const { cwd, otherRoots } = setup.workbench;
  return {
    cwd,
    mcpServers: mcpServersFor(setup, toolServer, servers, mcpCapabilities),
    ...(otherRoots.length > 0 && sessionCapabilities?.additionalDirectories && { additionalDirectories: otherRoots }),
  };
}
