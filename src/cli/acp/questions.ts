import type {
  AgentContext,
  CreateElicitationRequest,
  ElicitationPropertySchema,
  PermissionOptionKind,
  RequestPermissionRequest,
  ToolCall,
} from "@agentclientprotocol/sdk/unstable";
import type { Answer, Choice, FormField, Question } from "../../fusion/model/questions.ts";

export interface Asker {
  client: AgentContext;
  sessionId: string;
  takesForms: boolean;
}

/** A form goes as an elicitation, and every other question as a permission request. */
export async function askClient(
  { client, sessionId, takesForms }: Asker,
  question: Question,
  toolCall: ToolCall,
  cancellationSignal: AbortSignal,
): Promise<Answer | undefined> {
  const { title, detail, fields = [], choices } = question;
  if (fields.length === 0) {
    const offered = choices.filter(({ goesOn }) => takesForms || !goesOn);
    const options = offered.map((choice) => ({ optionId: choice.id, name: choice.label, kind: kindOf(choice) }));
    const request: RequestPermissionRequest = { sessionId, toolCall, options };
    const { outcome } = await client.request("session/request_permission", request, { cancellationSignal });
    return outcome.outcome === "selected" ? { choice: outcome.optionId } : undefined;
  }
  if (!takesForms || !choices[0]) return undefined;
  const requestedSchema = {
    type: "object" as const,
    properties: Object.fromEntries(fields.map((field) => [field.id, schemaOf(field)])),
    required: fields.filter(({ required }) => required).map(({ id }) => id),
  };
  const request: CreateElicitationRequest = {
    sessionId,
    mode: "form",
    message: [title, detail, question.url].join("\n").trim(),
    requestedSchema,
  };
  const reply = await client.request("elicitation/create", request, { cancellationSignal });
  if (reply.action !== "accept") return undefined;
  return { choice: choices[0].id, values: (reply.content ?? {}) as Answer["values"] };
}

function kindOf({ id, declines, lasts }: Choice): PermissionOptionKind {
  if (lasts) return "reject_always";
  return declines ? "reject_once" : id === "always" || id === "chat" ? "allow_always" : "allow_once";
}

function schemaOf({ type, label, description, initial, choices = [] }: FormField): ElicitationPropertySchema {
  const options = choices.map(({ value, label }) => ({ const: value, title: label }));
  const shape = {
    text: { type: "string" },
    number: { type: "number" },
    boolean: { type: "boolean" },
    choice: { type: "string", oneOf: options },
    choices: { type: "array", items: { anyOf: options } },
  }[type];
  return { ...shape, title: label, description, default: initial };
}
