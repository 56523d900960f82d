import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { programName, type Run, runsOf } from "../../fusion/shell/script.ts";
import { type Wrapped, wrappedBy } from "../../fusion/shell/wrappers.ts";
import { mentionsIn } from "../../fusion/text/mention-syntax.ts";
import { fromFusion } from "../../fusion/text/strings.ts";
import { resolveGiven } from "../../system/files/given-path.ts";

const MOST_FILES = 200;
const CHANGES_ITS_OPERANDS = new Set(["tee", "touch", "rm", "mv", "truncate"]);
const EDITS_IN_PLACE = new Set(["sed", "perl"]);
const ATTACHED = /^Attached: (.*?)(?::\d+(?:-\d+)?|#.*| \(held back.*)?\n/;
/** A word such as `src/new.ts`, with its first step as a group. */
const RELATIVE_PATH = /(?<![^\s`"'(*])(?:\.\/)?([\w.@-]{1,100})[/\\][\w./\\@[\]-]{0,300}\.\w{1,10}\b/g;

function kindOf(path: string): "file" | "folder" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

function pathOf(name: string | undefined, from: string): string[] {
  try {
    return name && name.length < 1000 && !name.includes("\n") ? [resolveGiven(name, from)] : [];
  } catch {
    return [];
  }
}

/** Rules cover files, so a folder counts as some file in it. */
function fileIn(folder: string): string {
  return join(folder, "*");
}

/** A file that exists brings its rules when it is read. Without this, a new one would have to be written twice. */
function newFilesIn(text: string, roots: string[]): string[] {
  return [...text.matchAll(RELATIVE_PATH)]
    .slice(0, MOST_FILES)
    .flatMap(([name, top = ""]) => roots.flatMap((root) => (kindOf(join(root, top)) ? pathOf(name, root) : [])))
    .filter((path) => !kindOf(path));
}

/** The files that a message attaches or mentions, the new ones that it names, and every name that follows an `@`. */
export function touchedByMessage(parts: string[], roots: string[]): { files: string[]; names: string[] } {
  const attached = parts.flatMap((part) => ATTACHED.exec(part)?.[1] ?? []);
  const names = parts.flatMap((part) => (ATTACHED.test(part) ? [] : mentionsIn(part).flat()));
  // Where there are several folders, the editor puts the folder's name first.
  const readings = (name: string, root: string): string[] =>
    name.startsWith(`${basename(root)}/`) ? [name, name.slice(basename(root).length + 1)] : [name];
  const files = [...attached, ...names]
    .flatMap((name) => roots.flatMap((root) => readings(name, root).flatMap((each) => pathOf(each, root))))
    .flatMap((path) => (kindOf(path) === "file" ? [path] : kindOf(path) ? [fileIn(path)] : []));
  const written = parts.filter((part) => !ATTACHED.test(part) && !part.startsWith(fromFusion("")));
  return { files: [...files, ...newFilesIn(written.join("\n"), roots)], names };
}

/** The files that a command line names, and those of them that it plainly changes. */
export async function touchedByCommand(command: string, cwd: string): Promise<{ named: string[]; changed: string[] }> {
  const { parseScript } = await import("../../fusion/shell/parse.ts");
  const named: string[] = [];
  const changed: string[] = [];
  let folder = cwd;
  const unwrap = (inner: Wrapped): void => {
    if ("words" in inner) visit({ words: inner.words, redirections: [] });
    else runsOf(parseScript(inner.script.value ?? "").step).forEach(visit);
  };
  const visit = (run: Pick<Run, "words" | "redirections">): void => {
    if (named.length + changed.length > MOST_FILES) return;
    const [program = "", ...args] = run.words.slice(0, MOST_FILES).map(({ value }) => value ?? "");
    const name = programName(program);
    const operands = args.filter((arg) => !arg.startsWith("-")).flatMap((arg) => pathOf(arg, folder));
    const existing = operands.filter((path) => kindOf(path) === "file" || /\*\.\w+$/.test(path));
    for (const { type, target } of run.redirections)
      if (type !== "text") (type === "write" ? changed : named).push(...pathOf(target.value, folder));
    named.push(...existing);
    const asFile = (path: string): string => (kindOf(path) === "folder" ? fileIn(path) : path);
    if (CHANGES_ITS_OPERANDS.has(name)) changed.push(...operands.map(asFile));
    if (name === "cp") changed.push(...operands.slice(-1).map(asFile));
    if (EDITS_IN_PLACE.has(name) && args.some((arg) => /^-[a-zA-Z0]*i|^--in-place/.test(arg)))
      changed.push(...existing);
    if (name === "cd" && operands[0]) {
      folder = operands[0];
      named.push(fileIn(folder));
    }
    wrappedBy(run).forEach(unwrap);
  };
  unwrap({ script: { value: command } });
  return { named, changed };
}
