import type { ToolCall } from "@earendil-works/pi-ai";

type Arguments = ToolCall["arguments"];

/** What other agents' tools call the same thing, in lower case and without `_` and `-`. */
const ALIASES: Record<string, string[]> = {
  path: ["filepath", "file", "filename", "absolutepath", "dirpath", "directory", "dir"],
  oldText: ["oldstring", "oldstr"],
  newText: ["newstring", "newstr"],
  content: ["contents", "filetext", "text"],
  command: ["cmd"],
  background: ["runinbackground", "isbackground"],
  reason: ["description", "justification"],
  pattern: ["query", "regex"],
  glob: ["include"],
  ignoreCase: ["i", "caseinsensitive"],
  context: ["c"],
  offset: ["startline"],
  limit: ["headlimit", "maxresults"],
};

/** The arguments under their own names. Throws on one that has none, since ignoring it would do what was not meant. */
export function withKnownNames(args: Arguments, names: string[], owner: string): Arguments {
  const known: Arguments = {};
  const unknown: string[] = [];
  for (const [given, value] of Object.entries(args)) {
    if (value === null) continue;
    const plain = given.toLowerCase().replace(/[_-]/g, "");
    const name = names.find((each) => each.toLowerCase() === plain || ALIASES[each]?.includes(plain));
    if (!name) unknown.push(JSON.stringify(given));
    else if (name in known && known[name] !== value) throw new Error(`${owner} got two values for ${name}.`);
    else known[name] = value;
  }
  if (unknown.length === 0) return known;
  throw new Error(`Not run: ${owner} has no argument ${unknown.join(", ")}. It takes ${names.join(", ")}.`);
}
