import type { ToolCall } from "@earendil-works/pi-ai";
import MiniSearch from "minisearch";
import { z } from "zod";
import { oneLine } from "../../fusion/text/strings.ts";
import { indexOf, stemOf, wordsOf } from "./mcp-index.ts";
import type { ServerTool } from "./mcp-tool.ts";
import { type Action, type AgentTool, defineTool, type Outcome, type Workplace } from "./tool.ts";

export const FIND = "mcp_find";
export const CALL = "mcp_call";
/** Characters for the list of servers and tools in the description, which every request pays for. */
const INDEX_ROOM = 1100;
/** The same for the answer to a search that finds little or nothing. */
const OVERVIEW_ROOM = 6000;
const IN_FULL = 5;
const BY_NAME = 15;

const plain = (name: string): string => name.toLowerCase().replace(/[^\p{L}\d]/gu, "");

/** Models shorten and respell names, so the server's prefix, the letter case and the separators are all optional. */
function named(tools: ServerTool[], given: string): ServerTool[] {
  const exact = tools.filter(({ declaration }) => declaration.name === given);
  const isMeant = ({ declaration, server, ownName }: ServerTool): boolean =>
    [declaration.name, server + ownName, ownName].some((name) => plain(name) === plain(given));
  return exact.length > 0 ? exact : tools.filter(isMeant);
}

/** The best match first. */
function search(tools: ServerTool[], query: string): ServerTool[] {
  const index = new MiniSearch({
    fields: ["ownName", "server", "description"],
    tokenize: wordsOf,
    processTerm: stemOf,
  });
  index.addAll(tools.map((tool, id) => ({ ...tool, id, description: tool.declaration.description })));
  const found = index.search(query, { prefix: true, fuzzy: 0.2, boost: { ownName: 3, server: 2 } });
  return [...new Set([...named(tools, query), ...found.flatMap(({ id }) => tools[id] ?? [])])];
}

function inFull({ declaration: { name, description, parameters } }: ServerTool): string {
  return [name, description.trim(), `Arguments: ${JSON.stringify(parameters)}`].filter(Boolean).join("\n");
}

/** What a search tells, and the tools that it gives in full. */
function findings(tools: ServerTool[], query: string): { text: string; shown: ServerTool[] } {
  const all = (some: ServerTool[]): string => `${indexOf(some, OVERVIEW_ROOM) || "none"}.`;
  const exact = named(tools, query);
  const ofServer = tools.filter(({ server }) => !plain(query) || plain(server) === plain(query));
  if (exact.length === 0 && ofServer.length > IN_FULL)
    return { text: `Look one up by name for its arguments: ${all(ofServer)}`, shown: [] };
  const found = plain(query) ? search(tools, query) : tools;
  if (found.length === 0) return { text: `No tool matches. There are: ${all(tools)}`, shown: [] };
  const shown = found.slice(0, exact.length === 1 ? 1 : IN_FULL);
  const others = found.slice(IN_FULL, IN_FULL + BY_NAME).map(({ declaration }) => declaration.name);
  const more = found.length > IN_FULL + BY_NAME ? `, and ${found.length - IN_FULL - BY_NAME} more` : "";
  const rest =
    others.length > 0
      ? `Others, to look up by name: ${others.join(", ")}${more}.`
      : `If none fits, try other words. An empty query lists all ${tools.length}.`;
  const isComplete = exact.length === 1 || shown.length === tools.length;
  return { text: [`Run one with ${CALL}.`, ...shown.map(inFull), ...(isComplete ? [] : [rest])].join("\n\n"), shown };
}

/** Adds to a text what the servers of some tools say of them. */
type Introduce = (text: string, tools: ServerTool[]) => string;

/** Some models write the arguments as JSON text, under another key, or beside the name. */
function targetOf({ name, tool, ...rest }: ToolCall["arguments"]): { name: string; args: ToolCall["arguments"] } {
  const given = rest.arguments ?? rest.args ?? rest.parameters ?? ("arguments" in rest ? {} : rest);
  try {
    const args = typeof given === "string" ? JSON.parse(given || "{}") : given;
    return { name: z.string().parse(name ?? tool), args: z.record(z.string(), z.any()).parse(args) };
  } catch {
    throw new Error(`Not run: ${CALL} takes {"name": "the tool's name", "arguments": {…}}.`);
  }
}

/** A call that goes wrong tells how the tool is called, so that a guess costs no further search. */
function planCall(tools: ServerTool[], call: ToolCall, workplace: Workplace, introduce: Introduce): Action {
  if (call.argumentsError) throw new Error(call.argumentsError);
  const { name, args } = targetOf(call.arguments);
  const [tool, other] = named(tools, name);
  if (!tool || other)
    throw new Error(
      `Not run: ${tool ? "several tools are" : "no tool is"} named "${name}". ${findings(tools, name).text}`,
    );
  const { required } = tool.declaration.parameters as { required?: unknown };
  const missing = Array.isArray(required) ? required.filter((key) => args[key] === undefined) : [];
  if (missing.length > 0) {
    const text = `Not run: it needs ${missing.join(", ")}.\n\n${inFull(tool)}`;
    const run = async (): Promise<Outcome> => ({ text: introduce(text, [tool]), failed: true });
    return { title: `${tool.server}: ${tool.ownName} without ${missing.join(", ")}`, kind: "other", free: true, run };
  }
  const action = tool.plan({ ...call, arguments: args }, workplace);
  return {
    ...action,
    async run(...context) {
      const outcome = await action.run(...context);
      return outcome.failed
        ? { ...outcome, shown: outcome.text, text: introduce(`${outcome.text}\n\n${inFull(tool)}`, [tool]) }
        : outcome;
    },
  };
}

/** Two tools that stand for any number of others. `undeclared` are those that the model cannot see by itself. */
export function searchTools(current: () => ServerTool[], undeclared: ServerTool[]): AgentTool[] {
  // These two tools are made anew whenever the context may have lost a text.
  const told = new Set([""]);
  const introduce: Introduce = (text, tools) => {
    const untold = [...new Set(tools.map(({ about }) => about))].filter((about) => !told.has(about));
    for (const about of untold) told.add(about);
    return [text, ...untold].join("\n\n");
  };
  const find = defineTool({
    name: FIND,
    description:
      undeclared.length > 0
        ? `Look up the user's MCP tools and their arguments, by a few words or a name. Servers: ${indexOf(undeclared, INDEX_ROOM)}`
        : "Look up MCP tools that were added later.",
    args: z.object({ query: z.string().default("") }),
    alsoTakes: ["name", "server"],
    mend: ({ query, name, server }) => ({ query: [server, name, query].filter(Boolean).join(" ") }),
    plan: ({ query }) => ({
      title: query ? `Find MCP tools: ${oneLine(query, 200)}` : "List the MCP tools",
      kind: "think",
      free: true,
      async run() {
        const { text, shown } = findings(current(), query);
        return { text: introduce(text, shown) };
      },
    }),
  });
  const properties = { name: { type: "string" }, arguments: { type: "object", additionalProperties: true } };
  const call: AgentTool = {
    declaration: {
      name: CALL,
      description: `Run a tool that ${FIND} shows.`,
      parameters: { type: "object", properties, required: ["name"] },
    },
    plan: (asked, workplace) => planCall(current(), asked, workplace, introduce),
  };
  return [find, call];
}
