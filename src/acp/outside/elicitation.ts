import {
  CreateElicitationRequest,
  type CreateElicitationResponse,
  type ElicitationPropertySchema,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { FormField, Question } from "../../fusion/model/questions.ts";
import type { AgentSetup } from "../workbench.ts";

const titled = z.array(z.object({ const: z.string(), title: z.string() })).nullish();
const listSchema = z.object({ enum: z.array(z.string()).nullish(), oneOf: titled, anyOf: titled });
const propertySchema = listSchema.extend({
  type: z.enum(["string", "number", "integer", "boolean", "array"]),
  title: z.string().nullish(),
  description: z.string().nullish(),
  default: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).nullish(),
  items: listSchema.optional(),
});

const FIELD_TYPES = {
  string: "text",
  number: "number",
  integer: "number",
  boolean: "boolean",
  array: "choices",
} as const;

function fieldOf(id: string, schema: ElicitationPropertySchema, required: boolean): FormField {
  const property = propertySchema.parse(schema);
  const list = property.items ?? property;
  const choices =
    (list.oneOf ?? list.anyOf)?.map((option) => ({ value: option.const, label: option.title })) ??
    list.enum?.map((value) => ({ value, label: value }));
  return {
    id,
    label: property.title ?? id,
    type: choices && property.type === "string" ? "choice" : FIELD_TYPES[property.type],
    required,
    ...(property.description && { description: property.description }),
    ...(choices && { choices }),
    ...(property.default != null && { initial: property.default }),
  };
}

function questionOf(request: CreateElicitationRequest): Question | undefined {
  const asking = (label: string): Question => ({
    kind: "form",
    title: request.message,
    choices: [
      { id: "accept", label },
      { id: "decline", label: "Decline", declines: true },
    ],
  });
  if (CreateElicitationRequest.isUrl(request)) {
    return /^https?:\/\//i.test(request.url) ? { ...asking("Open link"), url: request.url } : undefined;
  }
  if (!CreateElicitationRequest.isForm(request)) return undefined;
  const { properties = {}, required } = request.requestedSchema;
  const fields = Object.entries(properties).map(([id, schema]) => fieldOf(id, schema, required?.includes(id) ?? false));
  return { ...asking("Submit"), fields };
}

/** `signal` ends the question: the agent withdrew it, or its turn is over. */
export async function answerElicitation(
  { spec, workbench }: AgentSetup,
  request: CreateElicitationRequest,
  signal: AbortSignal,
): Promise<CreateElicitationResponse> {
  const question = questionOf(request);
  const answer = question && (await spec.client.ask(question, signal));
  if (signal.aborted) return { action: "cancel" };
  if (!answer) return { action: "decline" };
  if (!question?.url) return { action: "accept", content: answer.values ?? {} };
  await workbench.editor.openUrl?.(question.url);
  return { action: "accept" };
}
