import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeFileSync } from "atomically";
import { type ParseError, parse } from "jsonc-parser";
import type { Selection } from "../../conventions/servers/audience.ts";
import { AgentFailure } from "../../fusion/ports/agent-failure.ts";
import { isTable } from "../../fusion/util/tables.ts";
import type { ToolServer } from "../../mcp/server.ts";
import { digest } from "../../system/digest.ts";
import type { Program } from "../../system/process/tree.ts";
import type { AgentSetup } from "../workbench.ts";
import { TOKEN_VARIABLE, type Wiring } from "./profile.ts";

function merge(theirs: unknown, ours: unknown): unknown {
  if (Array.isArray(theirs) && Array.isArray(ours)) return [...theirs, ...ours];
  if (!isTable(theirs) || !isTable(ours)) return ours;
  return {
    ...theirs,
    ...Object.fromEntries(Object.entries(ours).map(([key, value]) => [key, merge(theirs[key], value)])),
  };
}

function mergeJson(name: string, theirs: string | undefined, ours: object): string {
  const errors: ParseError[] = [];
  const given = parse(theirs || "{}", errors, { allowTrailingComma: true });
  if (errors.length > 0) throw new AgentFailure(`The environment variable ${name} does not hold valid JSON.`);
  return JSON.stringify(merge(given, ours));
}

/** Named by their content, these files serve every chat and window. They hold no secret and nothing of a session. */
function keepFile(globalDir: string, name: string, content: string): string {
  const path = join(globalDir, "agents", digest(content).slice(0, 16), name);
  if (!existsSync(path)) writeFileSync(path, content, { fsync: false });
  return path;
}

/** The agent's command, with all that its profile adds for this session. */
export function wiredProgram(
  { agent, spec, workbench }: AgentSetup,
  toolServer: ToolServer | undefined,
  { servers, allowed, ...refused }: Selection,
): { program: Program; meta: Wiring["meta"] } {
  const inherited = { ...workbench.env, ...agent.program.env };
  const {
    args = [],
    env = {},
    jsonEnv = {},
    meta,
  } = agent.profile.wire?.({
    toolsUrl: toolServer?.url,
    paired: spec.role === "sidekick" || spec.tools !== undefined,
    mustNotWrite: spec.client.mustNotWrite(),
    instructions: spec.instructions,
    servers: { allowed: [...servers.map(({ entry }) => entry.name), ...allowed], ...refused },
    otherRoots: workbench.otherRoots,
    env: inherited,
    file: (name, content) => keepFile(workbench.globalDir, name, content),
  }) ?? {};
  const merged = Object.entries(jsonEnv).map(([name, ours]) => [name, mergeJson(name, inherited[name], ours)]);
  const token = toolServer && agent.profile.wired?.includes("tools") && { [TOKEN_VARIABLE]: toolServer.token };
  return {
    program: {
      command: agent.program.command,
      args: [...agent.program.args, ...args],
      env: { ...agent.program.env, ...env, ...Object.fromEntries(merged), ...token },
    },
    meta,
  };
}
