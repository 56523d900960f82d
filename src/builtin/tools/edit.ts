import type { ToolCall } from "@earendil-works/pi-ai";
import { z } from "zod";
import { plural } from "../../fusion/text/strings.ts";
import { resolveGiven } from "../../system/files/given-path.ts";
import { withKnownNames } from "./arguments.ts";
import { asInFile } from "./line-numbers.ts";
import { type Act, type Action, defineTool, type Outcome } from "./tool.ts";

const replacement = z.object({ oldText: z.string(), newText: z.string(), replaceAll: z.boolean().optional() });
const REPLACEMENT_NAMES = Object.keys(replacement.shape);

function change(title: string, path: string, run: (act: Act, path: string) => Promise<Outcome>): Action {
  return {
    title,
    kind: "edit",
    locations: [{ path }],
    free: true,
    async run(_signal, act) {
      const outcome = await run(act, path);
      return { ...outcome, shown: outcome.notes?.join("\n") || null };
    },
  };
}

/** Models also send one replacement without the list, the list as a string, or `replaceAll` beside the list. */
function mendEdits({ oldText, newText, replaceAll = null, ...args }: ToolCall["arguments"]): ToolCall["arguments"] {
  const listed = typeof args.edits === "string" ? JSON.parse(args.edits) : (args.edits ?? []);
  const single = oldText === undefined && newText === undefined ? [] : { oldText, newText };
  const edits = [listed, single]
    .flat()
    .map((each) =>
      each && typeof each === "object" ? { replaceAll, ...withKnownNames(each, REPLACEMENT_NAMES, "an edit") } : each,
    );
  return { ...args, edits };
}

export const edit = defineTool({
  name: "edit",
  description: "Replace text. Each oldText must occur once in the original, unless replaceAll. No overlaps.",
  args: z.object({ path: z.string(), edits: z.array(replacement) }),
  alsoTakes: REPLACEMENT_NAMES,
  mend: mendEdits,
  plan: ({ path, edits: given }, { cwd }) =>
    change(`Edit ${path}`, resolveGiven(path, cwd), async (act, path) => {
      if (given.length === 0) throw new Error("edits must hold at least one replacement.");
      const edits = given.map((each) => ({
        ...each,
        oldText: asInFile(each.oldText),
        newText: asInFile(each.newText),
      }));
      const { replaced, notes } = await act("_fusion/edit", { path, edits });
      const isCounted = edits.some(({ replaceAll }) => replaceAll);
      return { text: isCounted ? `Changed ${plural(replaced, "place")}.` : "Changed.", notes };
    }),
});

export const write = defineTool({
  name: "write",
  description: "Create a file, or overwrite one you have read.",
  args: z.object({ path: z.string(), content: z.string() }),
  plan: ({ path, content }, { cwd }) =>
    change(`Write ${path}`, resolveGiven(path, cwd), async (act, path) => {
      const { created, notes } = await act("_fusion/write", { path, content: asInFile(content) });
      return { text: created ? "Created." : "Changed.", notes };
    }),
});
