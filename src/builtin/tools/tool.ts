import { type ImageContent, type Tool, type ToolCall, validateToolArguments } from "@earendil-works/pi-ai";
import { z } from "zod";
import type { FileLocation, PermissionRequest, ToolKind } from "../../fusion/model/tool-call.ts";
import type { Outputs } from "../context/outputs.ts";
import type { Actions } from "../protocol.ts";
import { withKnownNames } from "./arguments.ts";

/** The MCP server that holds the lead's tools. */
export const PAIR_SERVER = "fusion";

const PAIR_TOOL = new RegExp(`^mcp__${PAIR_SERVER}__(read_|stop_)?sidekick$`);

export function isPairTool(name: string): boolean {
  return PAIR_TOOL.test(name);
}

export interface Workplace {
  cwd: string;
  roots: string[];
  outputs: Outputs;
  environment(): Record<string, string>;
}

export interface Outcome {
  /** What the model is told. */
  text: string;
  /** The text already fits the call's room, and only the host's own lines in it have the host's mark. */
  ready?: boolean;
  /** The text is a program's output, so it is cut when it is long, even if there is room for it. */
  isOutput?: boolean;
  /** What the host adds, a line each. They get the host's mark, which the text cannot imitate. */
  notes?: string[];
  images?: ImageContent[];
  failed?: boolean;
  /** What the user is shown in place of the text and notes. `null`: the client has shown it already. */
  shown?: string | null;
  exitCode?: number;
}

/** A call that is worked out far enough to be judged, and has changed nothing yet. */
export interface Action {
  title: string;
  kind: ToolKind;
  locations?: FileLocation[];
  command?: string;
  serverTool?: PermissionRequest["serverTool"];
  /** The toolbox asks no permission: the client carries it out and asks itself, or it touches only saved output. */
  free?: boolean;
  /** `room` is how many bytes of text the model's window has for the result. */
  run(signal: AbortSignal, act: Act, room: number): Promise<Outcome>;
}

/** Has the client carry out a part of the call. */
export type Act = <Method extends keyof Actions>(
  method: Method,
  params: Omit<Actions[Method]["params"], "call">,
) => Promise<Actions[Method]["result"]>;

export interface AgentTool {
  declaration: Tool;
  /** One of the lead's three handoff tools. The user sees the handoff's card, and not the call. */
  ofPair?: boolean;
  /** Throws if the arguments are wrong. */
  plan(call: ToolCall, workplace: Workplace): Action;
}

/** Validation would turn a `null` into text. Left out, it is a missing argument, which is what models mean by it. */
function withoutNulls(args: ToolCall["arguments"]): ToolCall["arguments"] {
  return JSON.parse(JSON.stringify(args, (_name, value) => value ?? undefined));
}

export function defineTool<Args>(tool: {
  name: string;
  description: string;
  args: z.ZodType<Args>;
  /** Further names that `mend` understands. */
  alsoTakes?: string[];
  /** Mends the mistakes that models often make in these arguments. */
  mend?(args: ToolCall["arguments"]): ToolCall["arguments"];
  plan(args: Args, workplace: Workplace): Action;
}): AgentTool {
  const { $schema: _, ...parameters } = z.toJSONSchema(tool.args, { io: "input" });
  const declaration = { name: tool.name, description: tool.description, parameters };
  const names = [...Object.keys(parameters.properties ?? {}), ...(tool.alsoTakes ?? [])];
  return {
    declaration,
    plan(call, workplace) {
      if (call.argumentsError) throw new Error(call.argumentsError);
      const named = withKnownNames(call.arguments, names, tool.name);
      const mended = { ...call, arguments: withoutNulls(tool.mend?.(named) ?? named) };
      return tool.plan(validateToolArguments(declaration, mended), workplace);
    },
  };
}
