import { basename, dirname } from "node:path";
import { z } from "zod";
import { placeholderNotes } from "../../fusion/text/skills.ts";
import { type Excerpt, excerptOf } from "../../system/files/excerpt.ts";
import { resolveGiven } from "../../system/files/given-path.ts";
import { Outputs } from "../context/outputs.ts";
import { jobAction, jobInPath } from "./jobs.ts";
import { withLineNumbers } from "./line-numbers.ts";
import { defineTool, type Outcome } from "./tool.ts";

function outcomeOf(excerpt: Excerpt): Outcome {
  const { text, notes } = excerpt;
  return { text: withLineNumbers(excerpt), notes, shown: [text, ...notes].join("\n"), ready: true };
}

export const read = defineTool({
  name: "read",
  description: "Read a text file or image. offset, limit: lines, from 1.",
  args: z.object({ path: z.string(), offset: z.number().optional(), limit: z.number().optional() }),
  plan({ path: given, offset, limit }, { cwd, outputs }) {
    const job = jobInPath(given);
    if (job) return jobAction(job);
    const reading = { title: `Read ${given}`, kind: "read", free: true } as const;
    if (Outputs.holds(given))
      return {
        ...reading,
        run: async (_signal, _act, room) => outcomeOf(excerptOf(outputs.read(given), { offset, limit, room })),
      };
    const path = resolveGiven(given, cwd);
    const line = offset && offset > 1 ? Math.floor(offset) : undefined;
    return {
      ...reading,
      locations: [{ path, line }],
      async run(_signal, act, room) {
        const found = await act("_fusion/read", { path, offset, limit, room });
        if ("image" in found) return { text: `An image (${found.image.mimeType}).`, images: [found.image] };
        const ofSkill = /^skill\.md$/i.test(basename(path)) ? placeholderNotes(found.text, dirname(path)) : [];
        return { ...outcomeOf(found), notes: [...found.notes, ...ofSkill] };
      },
    };
  },
});
