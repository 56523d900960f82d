import { z } from "zod";
import { SETTING_SECTIONS } from "../src/fusion/model/settings.ts";

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Takes out what zod states and the settings editor has no use for. */
function simplify({ jsonSchema }: { jsonSchema: JsonSchema }): void {
  delete jsonSchema.propertyNames;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  // The settings editor has an input box for a list of types, but none for `anyOf`.
  const [value, other] = jsonSchema.anyOf ?? [];
  if (value && other?.type === "null") {
    Object.assign(jsonSchema, value, { type: jsonSchema.type ?? [value.type, "null"] });
    delete jsonSchema.anyOf;
  }
}

function declare(schema: z.ZodType, order: number): object {
  const {
    $schema,
    description,
    scope = "machine",
    ...rest
  } = z.toJSONSchema(schema, { io: "input", override: simplify });
  // Zod leaves out the default of a value that it transforms.
  const fallback = schema.meta()?.default ?? schema.parse(undefined);
  return { ...rest, default: fallback, scope, order, markdownDescription: description };
}

/** The manifest's `contributes.configuration`. */
export function configuration(): object[] {
  return Object.entries(SETTING_SECTIONS).map(([title, schemas]) => ({
    title,
    properties: Object.fromEntries(
      Object.entries(schemas).map(([key, schema], order) => [`fusion.${key}`, declare(schema, order)]),
    ),
  }));
}
