import type { ToolCall } from "@earendil-works/pi-ai";
import { z } from "zod";
import { resolveGiven } from "../../system/files/paths.ts";
import { type Act, type Action, defineTool } from "./tool.ts";

function change(title: string, path: string, run: (act: Act, path: string) => Promise<string>): Action {
  return {
    title,
    kind: "edit",
    locations: [{ path }],
    free: true,
    run: async (_signal, act) => ({ text: await run(act, path), shown: null }),
  };
}

/** Models also send one replacement without the list, or the list as a string. */
function mendEdits({ oldText, newText, ...args }: ToolCall["arguments"]): ToolCall["arguments"] {
  const edits = typeof args.edits === "string" ? JSON.parse(args.edits) : (args.edits ?? []);
  return { ...args, edits: [edits, oldText == null ? [] : { oldText, newText }].flat() };
}

export const edit = defineTool({
  name: "edit",
  description: "Replace text in a file. Each oldText must occur exactly once in the original, without overlaps.",
  args: z.object({ path: z.string(), edits: z.array(z.object({ oldText: z.string(), newText: z.string() })).min(1) }),
  mend: mendEdits,
  plan: ({ path, edits }, { cwd }) =>
    change(`Edit ${path}`, resolveGiven(path, cwd), (act, path) =>
      act("_fusion/edit", { path, edits }).then(() => "Changed."),
    ),
});

export const write = defineTool({
  name: "write",
  description: "Create a file, or replace all of one that you have read.",
  args: z.object({ path: z.string(), content: z.string() }),
  plan: ({ path, content }, { cwd }) =>
    change(`Write ${path}`, resolveGiven(path, cwd), async (act, path) =>
      (await act("_fusion/write", { path, content })).created ? "Created." : "Changed.",
    ),
});
