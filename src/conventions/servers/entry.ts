import { z } from "zod";
import type { McpServerConfig } from "../../fusion/model/settings.ts";
import type { Product } from "../places.ts";

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const table = z
  .record(z.string(), text.nullable())
  .transform((given) =>
    Object.fromEntries(Object.entries(given).filter((pair): pair is [string, string] => pair[1] !== null)),
  )
  .nullish()
  .transform((given) => given ?? {});
const scopes = z.union([z.string(), z.array(z.string()).transform((list) => list.join(" "))]).optional();

const programSchema = z.object({
  command: z.string().trim().min(1),
  args: z
    .array(text)
    .nullish()
    .transform((given) => given ?? []),
  env: table,
  envFile: z.string().optional(),
  cwd: z.string().optional(),
});

const addressSchema = z.object({
  url: z.string().trim().min(1),
  headers: table,
  oauth: z
    .object({
      clientId: z.string().optional(),
      clientSecret: z.string().optional(),
      callbackPort: z.int().min(1).max(65_535).optional(),
      scopes,
    })
    .optional(),
  /** Cursor's name for `oauth`. */
  auth: z.object({ CLIENT_ID: z.string().optional(), CLIENT_SECRET: z.string().optional(), scopes }).optional(),
});

export const inputSchema = z.object({
  type: z.enum(["promptString", "pickString"]).default("promptString"),
  id: z.string(),
  description: z.string().optional(),
  password: z.boolean().optional(),
  default: text.optional(),
  options: z
    .array(
      z.union([z.object({ label: z.string(), value: text }), text.transform((value) => ({ label: value, value }))]),
    )
    .optional(),
});

/** A value that the user is asked for, once. */
export type Input = z.output<typeof inputSchema>;
export type Program = { type: "stdio" } & z.output<typeof programSchema>;
export type Address = { type: "http" | "sse" } & Omit<z.output<typeof addressSchema>, "auth">;
export type Definition = Program | Address;

/** One server, as one file or the settings describe it. */
export interface ServerEntry {
  name: string;
  origin: "settings" | "user" | "repository";
  source: string;
  path?: string;
  product?: Product;
  /** What `${workspaceFolder}` and relative paths start from. */
  folder: string;
  /** As it is written. */
  raw: Record<string, unknown>;
  /** With its variables unexpanded. Absent in a file that only its own agent can use. */
  definition?: Definition;
  /** Its `command` was a whole command line, whose words `definition` has. */
  isSplit?: true;
  /** Those that it uses. */
  inputs: Input[];
}

/** In lower case, and without `-`, `_` and spaces. */
const TYPES: Record<string, Definition["type"]> = {
  stdio: "stdio",
  local: "stdio",
  http: "http",
  streamablehttp: "http",
  remote: "http",
  sse: "sse",
};
/** They change nothing about what runs. */
const REMARKS = [
  "type",
  "description",
  "disabled",
  "enabled",
  "gallery",
  "version",
  "timeout",
  "tools",
  "autoApprove",
  "alwaysAllow",
];

function parsed<Schema extends z.ZodType>(schema: Schema, raw: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(raw);
  if (error) throw new Error(`its ${error.issues[0]?.path.join(".")} is missing or of the wrong type`);
  return data;
}

function typeOf({ type, command, url }: Record<string, unknown>): Definition["type"] {
  if (!type) {
    if (command === undefined && url === undefined) throw new Error("it has neither a command nor a url");
    return command !== undefined ? "stdio" : /\/sse\/?(\?|$)/.test(String(url)) ? "sse" : "http";
  }
  const name = String(type)
    .toLowerCase()
    .replace(/[-_\s]/g, "");
  if (!Object.hasOwn(TYPES, name)) throw new Error(`its type ${JSON.stringify(type)} is none of stdio, http and sse`);
  return TYPES[name] as Definition["type"];
}

/** Throws, with the reason, unless the entry describes a server. */
export function definitionOf(raw: Record<string, unknown>): Definition {
  const type = typeOf(raw);
  if (type === "stdio") return { type, ...parsed(programSchema, raw) };
  const { auth, ...address } = parsed(addressSchema, raw);
  const oauth = auth && { clientId: auth.CLIENT_ID, clientSecret: auth.CLIENT_SECRET, scopes: auth.scopes };
  return { type, ...(oauth && { oauth }), ...address };
}

/** The fields that are no part of where it runs and what it is sent. An outside agent may act on them. */
export function otherFields({ raw, definition }: ServerEntry): Record<string, unknown> {
  const own = definition?.type === "stdio" ? Object.keys(programSchema.shape) : ["url", "headers"];
  const known = definition ? [...own, ...REMARKS] : [];
  return Object.fromEntries(Object.entries(raw).filter(([key]) => !known.includes(key)));
}

export function fromSettings(servers: Record<string, McpServerConfig>, folder: string): ServerEntry[] {
  return Object.entries(servers).map(([name, raw]) => {
    const definition = definitionOf("url" in raw ? { ...raw, type: raw.type ?? "http" } : raw);
    return { name, origin: "settings", source: "fusion.mcpServers", folder, raw, definition, inputs: [] };
  });
}
