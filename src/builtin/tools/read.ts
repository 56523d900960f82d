import { z } from "zod";
import { excerptOf } from "../../system/files/excerpt.ts";
import { resolveGiven } from "../../system/files/paths.ts";
import { Outputs } from "../context/outputs.ts";
import { jobAction, jobInPath } from "./jobs.ts";
import { defineTool } from "./tool.ts";

export const read = defineTool({
  name: "read",
  description: "Read a text file or an image. offset and limit are lines, from 1.",
  args: z.object({ path: z.string(), offset: z.number().optional(), limit: z.number().optional() }),
  plan({ path: given, offset, limit }, { cwd, outputs }) {
    const job = jobInPath(given);
    if (job) return jobAction(job, outputs);
    const reading = { title: `Read ${given}`, kind: "read", free: true } as const;
    if (Outputs.holds(given)) return { ...reading, run: async () => excerptOf(outputs.read(given), { offset, limit }) };
    const path = resolveGiven(given, cwd);
    const line = offset && offset > 1 ? Math.floor(offset) : undefined;
    return {
      ...reading,
      locations: [{ path, line }],
      run: (_signal, act) => act("_fusion/read", { path, offset, limit }),
    };
  },
});
