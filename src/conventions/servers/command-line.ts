import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { Run, Step } from "../../fusion/shell/script.ts";
import { onPath } from "../../system/process/on-path.ts";
import type { Library } from "../library.ts";
import type { Program, ServerEntry } from "./entry.ts";
import { fromEnvironment } from "./values.ts";
import { expand } from "./variables.ts";

/** What is not the shell's to read: the file's own variables, and on Windows the separators of a path. */
const KEPT = process.platform === "win32" ? /\$\{[^{}]*\}|\\/g : /\$\{[^{}]*\}/g;
/** Between two of Unicode's noncharacters, which exist for such internal use. */
const STAND_IN = /\ufdd0(\d+)\ufdd0/g;

function onlyRun(step: Step): Run | undefined {
  if (step.type === "run") return step;
  const [first, second] = step.steps;
  return step.type === "sequence" && first && !second ? onlyRun(first) : undefined;
}

/** `undefined` unless the line is one program with plain words, which can start without a shell. */
async function split(program: Program, home: string): Promise<Program | undefined> {
  const { parseScript } = await import("../../fusion/shell/parse.ts");
  const kept: string[] = [];
  const { step, whole } = parseScript(program.command.replace(KEPT, (text) => `\ufdd0${kept.push(text) - 1}\ufdd0`));
  const run = whole ? onlyRun(step) : undefined;
  if (!run || run.redirections.length + run.inner.length > 0) return undefined;
  const { words, assignments } = run;
  if ([...words, ...assignments.map(({ value }) => value)].some(({ value }) => value === undefined)) return undefined;
  const textOf = ({ value = "", home: isInHome }: Run["words"][number]): string =>
    (isInHome ? home + value.slice(1) : value).replace(STAND_IN, (_, index) => kept[index] ?? "");
  const [command, ...args] = words.map(textOf);
  const env = Object.fromEntries(assignments.map(({ name, value }) => [name, textOf(value)]));
  return command ? { ...program, command, args, env: { ...program.env, ...env } } : undefined;
}

function exists(entry: ServerEntry, definition: Program, library: Library): boolean {
  const filled = expand({ ...entry, definition }, library, (each) => fromEnvironment(each, library) ?? "") as Program;
  const path = resolve(entry.folder, filled.cwd ?? ".", filled.command);
  // On Windows, a path too may leave out the program's extension.
  const env = /[\\/]/.test(filled.command) ? { PATH: dirname(path) } : { ...library.env, ...filled.env };
  return existsSync(path) || onPath(basename(path), env) !== undefined;
}

/** Cursor takes a whole command line in `command`. It is split before its variables are filled, so no value is. */
export async function withSplitCommand(entry: ServerEntry, library: Library): Promise<ServerEntry> {
  const { definition: written } = entry;
  if (written?.type !== "stdio" || written.args.length > 0 || !/\s/.test(written.command)) return entry;
  const definition = exists(entry, written, library) ? undefined : await split(written, library.home);
  // A path with spaces may name a program that has yet to be built.
  if (!definition || (/[\\/]/.test(definition.command) && !exists(entry, definition, library))) return entry;
  return { ...entry, definition, isSplit: true };
}
