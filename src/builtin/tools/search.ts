import { readdirSync, statSync } from "node:fs";
import { z } from "zod";
import { decodeText, isBinary, legible, readBytes } from "../../system/files/text-file.ts";
import { Outputs } from "../context/outputs.ts";
import { resolveToCwd, sliceHead } from "../pi.ts";
import { matcherFor } from "./match.ts";
import { type Action, defineTool, type Workplace } from "./tool.ts";

const MOST_CHARACTERS = 16_000;

const path = z.string().optional();
const limit = z.number().optional();

async function list(results: Iterable<string> | AsyncIterable<string>, most: number): Promise<string> {
  const shown: string[] = [];
  let size = 0;
  for await (const result of results) {
    if (shown.length >= most || size > MOST_CHARACTERS) {
      return `${shown.join("\n")}\n[There are more than these ${shown.length}. Narrow the search.]`;
    }
    shown.push(sliceHead(result, MOST_CHARACTERS));
    size += result.length;
  }
  return shown.join("\n") || "(nothing found)";
}

function search(title: string, root: string, results: (signal: AbortSignal) => Promise<string>): Action {
  return {
    title,
    kind: "search",
    locations: [{ path: root }],
    run: async (signal) => ({ text: await results(signal) }),
  };
}

/** Each file with its name as the model should write it. */
async function* filesAt(
  root: string,
  glob: string | undefined,
  { cwd }: Workplace,
  signal: AbortSignal,
): AsyncGenerator<[string, string]> {
  const { walk, slashed } = await import("./walk.ts");
  for await (const file of statSync(root).isDirectory() ? walk(root, glob, signal) : [root]) {
    const name = slashed(cwd, file);
    yield [file, name.startsWith("../") ? file : name];
  }
}

function searchableText(file: string): string {
  try {
    const decoded = decodeText(readBytes(file));
    return isBinary(decoded) ? "" : legible(decoded);
  } catch {
    return "";
  }
}

export const grep = defineTool({
  name: "grep",
  description: "Search the files that git does not ignore for a regular expression.",
  harmless: true,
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
    const { path = ".", glob, limit = 100 } = args;
    const title = `Search for ${args.pattern}`;
    const matches = matcherFor(args);
    if (Outputs.holds(path)) {
      const run = async (): Promise<{ text: string }> => ({
        text: await list(matches("", workplace.outputs.read(path)), limit),
      });
      return { title, kind: "search", free: true, run };
    }
    const root = resolveToCwd(path, workplace.cwd);
    async function* results(signal: AbortSignal): AsyncGenerator<string> {
      for await (const [file, name] of filesAt(root, glob, workplace, signal)) {
        const text = searchableText(file);
        if (text) yield* matches(`${name}:`, text);
      }
    }
    return search(title, root, (signal) => list(results(signal), limit));
  },
});

export const find = defineTool({
  name: "find",
  description: "Find the files that git does not ignore by a glob.",
  harmless: true,
  args: z.object({ pattern: z.string(), path, limit }),
  plan({ pattern, path = ".", limit = 500 }, workplace) {
    const root = resolveToCwd(path, workplace.cwd);
    async function* results(signal: AbortSignal): AsyncGenerator<string> {
      for await (const [, name] of filesAt(root, pattern, workplace, signal)) yield name;
    }
    return search(`Find ${pattern}`, root, (signal) => list(results(signal), limit));
  },
});

export const ls = defineTool({
  name: "ls",
  description: "List a folder.",
  harmless: true,
  args: z.object({ path, limit }),
  plan({ path = ".", limit = 500 }, { cwd }) {
    const root = resolveToCwd(path, cwd);
    const names = (): string[] =>
      readdirSync(root, { withFileTypes: true }).map((entry) => entry.name + (entry.isDirectory() ? "/" : ""));
    return search(`List ${path}`, root, () => list(names().sort(), limit));
  },
});
