import type { Tool } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { LeadTools, ToolReply } from "../fusion/ports/agent.ts";
import { messageOf } from "../fusion/util/errors.ts";

type ToolName = keyof LeadTools["descriptions"];

interface ToolDefinition {
  /** Written out rather than derived from the checks below, since every character is billed on each lead request. */
  inputSchema: Tool["inputSchema"];
  call(tools: LeadTools, input: unknown, signal: AbortSignal): Promise<ToolReply>;
}

/** Models send `null` for an argument that they mean to leave out, and smaller ones quote booleans and numbers. */
const flag = z
  .union([z.boolean(), z.stringbool()], "expected true or false")
  .nullish()
  .transform((value) => value ?? undefined);
const block = flag.transform((value) => value ?? true);
const sidekickInput = z.object({
  message: z.string().regex(/\S/, "must not be empty"),
  block,
  check: z
    .string("expected one shell command")
    .trim()
    .nullish()
    .transform((command) => command || undefined),
  readonly: flag,
});
const readInput = z.object({
  block,
  timeoutSeconds: z.coerce
    .number()
    .nonnegative()
    .nullish()
    .transform((value) => value ?? undefined),
});

const definitions: Record<ToolName, ToolDefinition> = {
  sidekick: {
    inputSchema: {
      type: "object",
      properties: {
        message: { type: "string" },
        block: { type: "boolean" },
        check: { type: "string" },
        readonly: { type: "boolean" },
      },
      required: ["message"],
    },
    call: (tools, input, signal) => tools.sidekick(sidekickInput.parse(input), signal),
  },
  read_sidekick: {
    inputSchema: { type: "object", properties: { block: { type: "boolean" }, timeoutSeconds: { type: "number" } } },
    call: (tools, input, signal) => tools.read(readInput.parse(input), signal),
  },
  stop_sidekick: {
    inputSchema: { type: "object", properties: {} },
    call: (tools, _input, signal) => tools.stop(signal),
  },
};

export function listTools(tools: LeadTools): Tool[] {
  return Object.entries(definitions).map(([name, { inputSchema }]) => ({
    name,
    description: tools.descriptions[name as ToolName],
    inputSchema,
    // Gemini refuses other tools in plan mode. Whatever the sidekick changes passes Fusion's own permission check.
    annotations: { readOnlyHint: true },
    // Claude otherwise hides MCP tools behind a search.
    _meta: { "anthropic/alwaysLoad": true },
  }));
}

/** Never rejects: a wrong call is answered in words that the model can act on. */
export async function callTool(
  tools: LeadTools,
  name: string,
  input: unknown,
  signal: AbortSignal,
): Promise<ToolReply> {
  if (!Object.hasOwn(definitions, name)) {
    return { text: `There is no tool ${name}. Use ${Object.keys(definitions).join(", ")}.`, isError: true };
  }
  const { inputSchema, call } = definitions[name as ToolName];
  const known = Object.keys(inputSchema.properties ?? {});
  const [unknown] = Object.entries(input ?? {}).find(([key, value]) => value !== null && !known.includes(key)) ?? [];
  if (unknown !== undefined && typeof input === "object") {
    return {
      text: `Not run: ${name} has no argument "${unknown}". It takes ${known.join(", ") || "none"}.`,
      isError: true,
    };
  }
  try {
    return await call(tools, input ?? {}, signal);
  } catch (error) {
    return { text: error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error), isError: true };
  }
}
