import type { ToolKind } from "@agentclientprotocol/sdk/unstable";
import { type ImageContent, type Tool, type ToolCall, validateToolArguments } from "@earendil-works/pi-ai";
import { z } from "zod";
import type { FileDiff, FileLocation } from "../../fusion/model/tool-call.ts";
import type { Outputs } from "../context/outputs.ts";

/** The MCP server that holds the lead's tools. */
export const PAIR_SERVER = "fusion";

export function isPairTool(name: string): boolean {
  return name.startsWith(`mcp__${PAIR_SERVER}__`);
}

export interface Workplace {
  cwd: string;
  outputs: Outputs;
  environment(): Record<string, string>;
}

export interface Outcome {
  /** What the model is told. */
  text: string;
  images?: ImageContent[];
  failed?: boolean;
  /** What the user is shown, when that differs. */
  shown?: string;
  exitCode?: number;
}

/** A call that is worked out far enough to be judged, and has changed nothing yet. */
export interface Action {
  title: string;
  kind: ToolKind;
  locations?: FileLocation[];
  command?: string;
  diff?: FileDiff | undefined;
  /** It touches only what the agent itself has saved, so there is nothing to ask. */
  free?: boolean;
  /** `show` replaces what the user sees of the call's output so far. */
  run(signal: AbortSignal, show: (output: string) => void): Promise<Outcome>;
}

export interface AgentTool {
  declaration: Tool;
  /** It stays available under `readonly`. */
  harmless: boolean;
  /** Throws if the arguments are wrong. */
  plan(call: ToolCall, workplace: Workplace): Action;
}

export function defineTool<Args>(tool: {
  name: string;
  description: string;
  harmless: boolean;
  args: z.ZodType<Args>;
  /** Mends the mistakes that models often make in these arguments. */
  mend?(args: ToolCall["arguments"]): ToolCall["arguments"];
  plan(args: Args, workplace: Workplace): Action;
}): AgentTool {
  const { $schema: _, ...parameters } = z.toJSONSchema(tool.args, { io: "input" });
  const declaration = { name: tool.name, description: tool.description, parameters };
  return {
    declaration,
    harmless: tool.harmless,
    plan(call, workplace) {
      const mended = { ...call, arguments: tool.mend?.(call.arguments) ?? call.arguments };
      return tool.plan(validateToolArguments(declaration, mended), workplace);
    },
  };
}
