import { readdirSync } from "node:fs";
import { z } from "zod";
import { resolveGiven } from "../../system/files/given-path.ts";
import { Outputs } from "../context/outputs.ts";
import { Listing } from "./listing.ts";
import { type Action, defineTool, type Outcome } from "./tool.ts";

const path = z.string().optional();
const limit = z.number().optional();

function search(title: string, root: string, run: Action["run"]): Action {
  return {
    title,
    kind: "search",
    locations: [{ path: root }],
    run,
  };
}

const searching = (): Promise<typeof import("./searching.ts")> => import("./searching.ts");

export const grep = defineTool({
  name: "grep",
  description: "Search files by regex, except git-ignored.",
  args: z.object({
    pattern: z.string(),
    path,
    glob: z.string().optional(),
    ignoreCase: z.boolean().optional(),
    literal: z.boolean().optional(),
    context: z.number().optional(),
    limit,
  }),
  plan(args, workplace) {
    const { path = ".", limit = 100 } = args;
    const title = `Search for ${args.pattern}`;
    if (Outputs.holds(path)) {
      const run = async (signal: AbortSignal): Promise<Outcome> =>
        (await searching()).grepText(workplace.outputs.read(path), args, new Listing(limit), signal);
      return { title, kind: "search", free: true, run };
    }
    const place = { cwd: workplace.cwd, root: resolveGiven(path, workplace.cwd) };
    return search(title, place.root, async (signal, act) => {
      const secrets = new (await import("../../system/files/secret-files.ts")).SecretFiles(workplace.roots);
      // The user has been asked about a secret file or folder that is named.
      const unasked = secrets.holds(place.root) ? undefined : secrets;
      const found = await (await searching()).grepFiles(place, args, new Listing(limit), signal, unasked);
      return unasked ? { ...found, ...(await act("_fusion/mask", { text: found.text })) } : found;
    });
  },
});

export const find = defineTool({
  name: "find",
  description: "Find files by glob, except git-ignored.",
  args: z.object({ pattern: z.string(), path, limit }),
  plan({ pattern, path = ".", limit = 500 }, { cwd }) {
    const place = { cwd, root: resolveGiven(path, cwd) };
    return search(`Find ${pattern}`, place.root, async (signal) =>
      (await searching()).findFiles(place, pattern, new Listing(limit), signal),
    );
  },
});

export const ls = defineTool({
  name: "ls",
  description: "List a folder.",
  args: z.object({ path, limit }),
  plan({ path = ".", limit = 500 }, { cwd }) {
    const root = resolveGiven(path, cwd);
    const names = (): string[] =>
      readdirSync(root, { withFileTypes: true }).map((entry) => entry.name + (entry.isDirectory() ? "/" : ""));
    return search(`List ${path}`, root, async () => new Listing(limit).addAll(names().sort()).outcome());
  },
});
