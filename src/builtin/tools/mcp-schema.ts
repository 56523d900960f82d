import { isDeepStrictEqual } from "node:util";
import { isMcpInputSchemaDeclarable, normalizeMcpInputSchema } from "@earendil-works/pi-mcp";

type Schema = Record<string, unknown>;

interface Fields {
  properties: Record<string, unknown>;
  required: string[];
}

/** A provider refuses the whole request if a tool's schema has one of these at its top. */
const NOT_AT_THE_TOP = ["anyOf", "oneOf", "allOf", "$ref", "enum", "const", "not", "if", "then", "else"];

const isSchema = (value: unknown): value is Schema => typeof value === "object" && value !== null;
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function referredTo(ref: unknown, root: Schema): unknown {
  if (typeof ref !== "string" || !ref.startsWith("#/")) return undefined;
  const steps = ref.split("/").slice(1);
  return steps.reduce<unknown>((node, step) => (isSchema(node) ? node[step] : undefined), root);
}

/** Each property takes what any of the parts lets it take. */
function mergeProperties(parts: Fields[]): Fields["properties"] {
  const forms = new Map<string, unknown[]>();
  for (const [name, form] of parts.flatMap(({ properties }) => Object.entries(properties))) {
    const known = forms.get(name) ?? [];
    if (!known.some((other) => isDeepStrictEqual(other, form))) forms.set(name, [...known, form]);
  }
  return Object.fromEntries([...forms].map(([name, anyOf]) => [name, anyOf.length > 1 ? { anyOf } : anyOf[0]]));
}

/** `read` holds the schemas met so far, since they may refer to each other. */
function fieldsOf(schema: unknown, root: Schema, read = new Map<Schema, Fields>()): Fields {
  const none = { properties: {}, required: [] };
  if (!isSchema(schema) || read.has(schema)) return read.get(schema as Schema) ?? none;
  read.set(schema, none);
  const within = (part: unknown): Fields => fieldsOf(part, root, read);
  const own = {
    properties: isSchema(schema.properties) ? schema.properties : {},
    required: listOf(schema.required).map(String),
  };
  const always = [own, ...[referredTo(schema.$ref, root), ...listOf(schema.allOf)].map(within)];
  const alternatives = [...listOf(schema.anyOf), ...listOf(schema.oneOf)].map(within);
  const inEach = alternatives[0]?.required.filter((name) => alternatives.every((one) => one.required.includes(name)));
  const fields = {
    properties: mergeProperties([...always, ...alternatives, within(schema.then), within(schema.else)]),
    required: [...new Set([...always.flatMap(({ required }) => required), ...(inEach ?? [])])],
  };
  read.set(schema, fields);
  return fields;
}

/** One object that allows all that the schema does, and a little more. The server still checks each call. */
function flattened(schema: Schema): Schema {
  const rest = Object.entries(schema).filter(([keyword]) => !NOT_AT_THE_TOP.includes(keyword));
  return { ...Object.fromEntries(rest), ...fieldsOf(schema, schema) };
}

/** OpenAI and Google refuse a list that does not say what it holds. */
function withItems(_key: string, value: unknown): unknown {
  return isSchema(value) && value.type === "array" && !value.items ? { ...value, items: {} } : value;
}

/** An MCP tool's schema in a form that providers take, if it has one. */
export function declarableSchema({ $schema: _, ...schema }: Schema): Schema | undefined {
  const flat = NOT_AT_THE_TOP.some((keyword) => keyword in schema) ? flattened(schema) : schema;
  const mended = JSON.parse(JSON.stringify({ ...normalizeMcpInputSchema(flat), type: "object" }), withItems);
  return isMcpInputSchemaDeclarable(mended) ? mended : undefined;
}
