import type { ToolCall } from "@earendil-works/pi-ai";
import MiniSearch from "minisearch";
import { z } from "zod";
import { oneLine } from "../../fusion/text/strings.ts";
import type { ServerTool } from "./mcp-tool.ts";
import { type Action, type AgentTool, defineTool, type Workplace } from "./tool.ts";

export const FIND = "mcp_find";
export const CALL = "mcp_call";
/** Characters for the list of servers and tools in the description, which every request pays for. */
const INDEX_ROOM = 1100;
const IN_FULL = 5;
const BY_NAME = 100;

const plain = (name: string): string => name.toLowerCase().replace(/[^\p{L}\d]/gu, "");
const wordsOf = (text: string): string[] =>
  text
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .split(/[^\p{L}\d]+/u)
    .filter(Boolean);

/** Enough for "exporting invoices" to find `export_invoice`. */
const stemOf = (word: string): string => word.toLowerCase().replace(/(?<=.{3})(ing|ies|e[ds]|[sey])$/, "");

/** As many of the items as fit, and a mark if some are left. */
function fitting(items: string[], room: number, separator: string): string {
  let left = room;
  const kept = items.filter((item) => {
    left -= JSON.stringify(item).length - 2 + separator.length;
    return left >= 0;
  });
  return [...kept, ...(kept.length < items.length ? ["..."] : [])].join(separator);
}

/** Each server with its count, and with the names of tools as far as there is room. */
function indexOf(tools: ServerTool[]): string {
  const servers = [...Map.groupBy(tools, ({ server }) => server)].map(([server, own]) => ({
    head: `${server} (${own.length})`,
    names: own.map(({ ownName }) => ownName),
  }));
  const share = (INDEX_ROOM - servers.map(({ head }) => `${head}: , ...; `).join("").length) / servers.length;
  const entries = servers.map(({ head, names }) => {
    const shown = fitting(names, share, ", ");
    return shown === "..." ? head : `${head}: ${shown}`;
  });
  return fitting(entries, INDEX_ROOM, "; ");
}

/** Models shorten and respell names, so the server's prefix, the letter case and the separators are all optional. */
function named(tools: ServerTool[], given: string): ServerTool[] {
  const exact = tools.filter(({ declaration }) => declaration.name === given);
  const isMeant = ({ declaration, server, ownName }: ServerTool): boolean =>
    [declaration.name, server + ownName, ownName].some((name) => plain(name) === plain(given));
  return exact.length > 0 ? exact : tools.filter(isMeant);
}

/** The best match first. */
function search(tools: ServerTool[], query: string): ServerTool[] {
  if (!plain(query)) return tools;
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

function findings(tools: ServerTool[], query: string): string {
  const found = search(tools, query);
  const namesOf = (some: ServerTool[]): string => {
    const more = some.length > BY_NAME ? `, and ${some.length - BY_NAME} more` : "";
    return (
      some
        .slice(0, BY_NAME)
        .map(({ declaration }) => declaration.name)
        .join(", ") + more
    );
  };
  if (found.length === 0) return `No tool matches. There are: ${namesOf(tools) || "none"}.`;
  const shown = named(tools, query).length === 1 ? 1 : IN_FULL;
  const others =
    shown > 1 && found.length > shown ? [`Others, to look up by name: ${namesOf(found.slice(shown))}.`] : [];
  return [`Run one with ${CALL}.`, ...found.slice(0, shown).map(inFull), ...others].join("\n\n");
}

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
function planCall(tools: ServerTool[], call: ToolCall, workplace: Workplace): Action {
  if (call.argumentsError) throw new Error(call.argumentsError);
  const { name, args } = targetOf(call.arguments);
  const [tool, other] = named(tools, name);
  if (!tool || other)
    throw new Error(`Not run: ${tool ? "several tools are" : "no tool is"} named "${name}". ${findings(tools, name)}`);
  const { required } = tool.declaration.parameters as { required?: unknown };
  const missing = Array.isArray(required) ? required.filter((key) => args[key] === undefined) : [];
  if (missing.length > 0) throw new Error(`Not run: it needs ${missing.join(", ")}.\n\n${inFull(tool)}`);
  const action = tool.plan({ ...call, arguments: args }, workplace);
  return {
    ...action,
    async run(...context) {
      const outcome = await action.run(...context);
      return outcome.failed ? { ...outcome, shown: outcome.text, text: `${outcome.text}\n\n${inFull(tool)}` } : outcome;
    },
  };
}

/** Two tools that stand for any number of others. `undeclared` are those that the model cannot see by itself. */
export function searchTools(current: () => ServerTool[], undeclared: ServerTool[]): AgentTool[] {
  const find = defineTool({
    name: FIND,
    description:
      undeclared.length > 0
        ? `Look up the user's MCP tools and their arguments, by a few words or a name. Servers: ${indexOf(undeclared)}`
        : "Look up MCP tools that were added later.",
    args: z.object({ query: z.string().default("") }),
    alsoTakes: ["name", "server"],
    mend: ({ query, name, server }) => ({ query: [server, name, query].filter(Boolean).join(" ") }),
    plan: ({ query }) => ({
      title: `Find MCP tools: ${oneLine(query, 200)}`,
      kind: "think",
      free: true,
      run: async () => ({ text: findings(current(), query) }),
    }),
  });
  const properties = { name: { type: "string" }, arguments: { type: "object", additionalProperties: true } };
  const call: AgentTool = {
    declaration: {
      name: CALL,
      description: `Run a tool that ${FIND} shows.`,
      parameters: { type: "object", properties, required: ["name"] },
    },
    plan: (asked, workplace) => planCall(current(), asked, workplace),
  };
  return [find, call];
}
