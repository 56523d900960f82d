import { basename, sep } from "node:path";
import type { Definition, ServerEntry } from "./entry.ts";

const VARIABLE = /\$\{([^{}]*)\}/g;
const OF_ENVIRONMENT = /^(env:)?([A-Za-z_]\w*)(?::-(.*))?$/s;

/** A value that comes from the user, and not from the file. */
export type Reference = { kind: "env"; name: string; fallback?: string | undefined } | { kind: "input"; name: string };

export interface Folders {
  roots: readonly string[];
  home: string;
}

function placeNamed(name: string, { folder }: ServerEntry, { roots, home }: Folders): string | undefined {
  if (name.startsWith("workspaceFolder:")) return roots.find((root) => `workspaceFolder:${basename(root)}` === name);
  return new Map([
    ["workspaceFolder", folder],
    ["workspaceRoot", folder],
    ["cwd", folder],
    ["CLAUDE_PROJECT_DIR", folder],
    ["workspaceFolderBasename", basename(folder)],
    ["userHome", home],
    ["pathSeparator", sep],
    ["/", sep],
  ]).get(name.replace(/:-.*/s, ""));
}

/**
 * The definition with its variables replaced, in one pass, so that a value is never read as a variable itself.
 * `lookUp` is told the field, as in `headers.Authorization`. Throws on a variable that only an editor knows.
 */
export function expand(
  entry: ServerEntry & { definition: Definition },
  folders: Folders,
  lookUp: (reference: Reference, field: string) => string,
): Definition {
  if (entry.origin === "settings") return entry.definition;
  const replace = (whole: string, inner: string, field: string): string => {
    const place = placeNamed(inner, entry, folders);
    if (place !== undefined) return place;
    if (inner.startsWith("input:")) return lookUp({ kind: "input", name: inner.slice("input:".length) }, field);
    if (/^(config|command|workspaceFolder):/.test(inner)) throw new Error(`${whole} has no value here`);
    const [, prefix, name, fallback] = OF_ENVIRONMENT.exec(inner) ?? [];
    // In VS Code's and Cursor's files, a plain `${NAME}` is left for a shell.
    const isPlain = entry.product === "claude" || entry.product === "copilot";
    return name && (prefix || isPlain) ? lookUp({ kind: "env", name, fallback }, field) : whole;
  };
  const visit = (value: unknown, field: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => visit(item, field));
    if (typeof value === "object" && value !== null)
      return Object.fromEntries(
        Object.entries(value).map(([key, inner]) => [key, visit(inner, field ? `${field}.${key}` : key)]),
      );
    if (typeof value !== "string") return value;
    const isPath = ["command", "cwd", "envFile"].includes(field);
    const written = isPath ? value.replace(/^~(?=$|[\\/])/, "$${userHome}") : value;
    return written.replace(VARIABLE, (whole, inner) => replace(whole, inner, field));
  };
  return visit(entry.definition, "") as Definition;
}

/** Every use of a variable or input of the user's. */
export function referencesOf(entry: ServerEntry, folders: Folders): (Reference & { field: string })[] {
  const found: (Reference & { field: string })[] = [];
  const { definition } = entry;
  if (definition)
    expand({ ...entry, definition }, folders, (reference, field) => String(found.push({ ...reference, field })));
  return found;
}

/** The variable in VS Code's spelling. */
export function spell({ kind, name }: Reference): string {
  return `\${${kind}:${name}}`;
}
