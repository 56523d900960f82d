import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { ParseScript, Run, Step, Word } from "../../fusion/shell/script.ts";
import { realPath, under } from "../../system/files/paths.ts";
import { gitCall, gitReading, repositoryDoubt } from "./git-reader.ts";
import { prefixOf, staysOrdinary } from "./prefixes.ts";
import { type Bounds, expand, readingDoubt } from "./reach.ts";
import { READERS, type Reading } from "./readers.ts";

const MOST_FOLDERS = 16;
const CHANGES = "Restore cannot undo everything that a command does.";
const UNKNOWN = "What this command does cannot be told before it runs.";
/** Any other variable could change which program runs, as `PATH` and `NODE_OPTIONS` do. */
const HARMLESS_VARIABLE = /^(CI|NODE_ENV|NO_COLOR|FORCE_COLOR|TERM|TZ|LANG|LC_ALL|DEBUG|RUST_BACKTRACE|RUST_LOG)$/;
/** A loop's variable, say. Zsh ties `path` and its like to `PATH`. */
const LOCAL_VARIABLE = /^(?!\w*path$)[a-z][a-z\d]*$/;
const MAY_CHANGE_FOLDER = /^(pushd|popd|source|\.|eval|builtin|command)$/;

/** One simple command of a command line. Each must be covered by itself. */
export interface Part {
  /** Why it is not free. Absent when it provably only reads the workspace. */
  doubt?: string;
  /** What a rule in the settings is held against. Absent when no such rule can cover it. */
  words?: (string | undefined)[];
  /** The prefix that "Always allow" would store for it, and that covers it. */
  prefix?: string;
}

/** The folders that the shell could be in, as `cd` names them. `undefined` is one that is not known. */
type Folders = (string | undefined)[];

interface Outcome {
  passed: Folders;
  failed: Folders;
}

/** Splits a command line into its parts, and judges each in every folder that it could run in. */
export async function partsOf(command: string, dirs: string[], parse: ParseScript, bounds: Bounds): Promise<Part[]> {
  const walk = new Walk(parse, bounds);
  await walk.script(command, dirs);
  return walk.parts.length > 0 ? walk.parts : [{}];
}

class Walk {
  readonly parts: Part[] = [];
  readonly #parse: ParseScript;
  readonly #bounds: Bounds;

  constructor(parse: ParseScript, bounds: Bounds) {
    this.#parse = parse;
    this.#bounds = bounds;
  }

  async script(text: string, folders: Folders): Promise<void> {
    const { step, whole } = this.#parse(text);
    if (whole) await this.#step(step, folders);
    else this.parts.push({ doubt: "The command cannot be parsed." });
  }

  async #step(step: Step, folders: Folders): Promise<Outcome> {
    const unmoved = { passed: folders, failed: folders };
    switch (step.type) {
      case "run":
        for (const inner of step.inner) await this.#step(inner, folders);
        return this.#run(step, folders);
      case "sequence": {
        let outcome: Outcome = { passed: folders, failed: [] };
        for (const each of step.steps) outcome = await this.#step(each, union(outcome.passed, outcome.failed));
        return outcome;
      }
      case "and":
      case "or": {
        const left = await this.#step(step.steps[0], folders);
        const right = await this.#step(step.steps[1], step.type === "and" ? left.passed : left.failed);
        return step.type === "and"
          ? { passed: right.passed, failed: union(left.failed, right.failed) }
          : { passed: union(left.passed, right.passed), failed: right.failed };
      }
      case "subshell":
      case "background":
        await this.#step(step.steps[0], folders);
        return unmoved;
      case "opaque":
        this.parts.push({ doubt: UNKNOWN });
        return unmoved;
      default:
        // A `cd` in a loop could run any number of times, and in a pipe some shells keep its effect.
        for (const each of step.steps) {
          const { passed, failed } = await this.#step(each, folders);
          if (union(passed, failed).some((folder) => !folders.includes(folder))) this.parts.push({ doubt: UNKNOWN });
        }
        return unmoved;
    }
  }

  async #run(whole: Run, folders: Folders): Promise<Outcome> {
    const run = unwrapped(whole);
    const words = run.words.map(({ value }) => value);
    const [program, option, script] = words;
    const isLocal = ({ name, value }: Run["assignments"][number]): boolean =>
      !value.variable && (HARMLESS_VARIABLE.test(name) || (words.length === 0 && LOCAL_VARIABLE.test(name)));
    const setting = run.assignments.filter((each) => !isLocal(each));
    const assigned = setting.map(({ name, value }) =>
      value.value === undefined ? undefined : `${name}=${value.value}`,
    );
    const isPlainScript = program === "bash" && option === "-c" && words.length === 3 && !run.words[2]?.glob;
    const next: Folders = [];
    for (const folder of folders) {
      const dir = folder && realPath(folder);
      const redirected = await this.#redirectionDoubt(run, dir);
      if (redirected) this.parts.push({ doubt: redirected });
      else if (dir === undefined || setting.length > 0)
        this.parts.push({ doubt: CHANGES, words: [...assigned, ...words] });
      else if (isPlainScript && script !== undefined) await this.script(script, [folder]);
      else if (program === "cd" && run === whole) next.push(this.#changeFolder(run.words, folder ?? dir));
      else if (words.length > 0) this.parts.push({ words, ...(await this.#judge(run.words, dir)) });
    }
    if (program !== "cd") next.push(...(MAY_CHANGE_FOLDER.test(program ?? "") ? [undefined] : folders));
    else if (next.length < folders.length) next.push(undefined);
    return { passed: next, failed: program === "cd" ? folders : next };
  }

  async #redirectionDoubt({ redirections }: Run, dir: string | undefined): Promise<string | undefined> {
    for (const { type, target } of redirections) {
      if (target.value === "/dev/null" || (type === "text" && !target.variable)) continue;
      if (type === "write") return "The command writes to a file.";
      const opened = type === "read" && dir && expand(target, dir);
      const doubt = opened ? await readingDoubt({ opened }, dir, this.#bounds) : UNKNOWN;
      if (doubt) return doubt;
    }
    return undefined;
  }

  #changeFolder(words: Word[], from: string): string | undefined {
    const [target, ...others] = words.slice(1).flatMap((word) => expand(word, realPath(from)) ?? ["-"]);
    const isSearched = process.env.CDPATH && !/^\.{0,2}\//.test(target ?? "");
    const to =
      target && !/^[-+]/.test(target) && others.length === 0 && !isSearched ? resolve(from, target) : undefined;
    // `cd link/..` goes by the name, and falls back on where the link leads.
    const isInside = to && realPath(to) === realPath(under(from, target ?? "")) && this.#bounds.isInside(realPath(to));
    const values = words.map(({ value }) => value);
    this.parts.push({
      words: values,
      ...(isInside ? { prefix: "cd" } : { doubt: "The command leaves the workspace." }),
    });
    return isInside ? to : undefined;
  }

  async #judge(words: Word[], start: string): Promise<Part> {
    const expanded = words.map((word, at) => expand(word, start) ?? harmlessText(words, at));
    if (!expanded.every((each) => each !== undefined) || words[0]?.glob) return { doubt: UNKNOWN };
    const [program = "", ...given] = expanded.flat();
    const { folders, args } = program === "git" ? gitCall(given) : { folders: [], args: given };
    const dir = folders.reduce((from, to) => realPath(under(from, to)), start);
    if (!this.#bounds.isInside(dir)) return { doubt: `${dir} is outside the workspace.` };
    const reading = program === "git" ? gitReading(args) : READERS.get(program)?.(args);
    const matches = expanded.filter((each, at) => words[at]?.glob && each.length > 1).flat();
    const doubt = reading ? await this.#readerDoubt(program, reading, matches, dir) : CHANGES;
    const isOrdinary = !doubt || (await staysOrdinary([program, ...args], dir, this.#bounds));
    return { doubt, prefix: isOrdinary ? prefixOf([program, ...args])?.join(" ") : undefined };
  }

  async #readerDoubt(program: string, reading: Reading, matches: string[], dir: string): Promise<string | undefined> {
    const folders = (process.env.PATH ?? "").split(delimiter).map((folder) => realPath(under(dir, folder)));
    if (folders.some((folder) => this.#bounds.isInside(folder) && existsSync(under(folder, program))))
      return `The workspace has a program of its own named ${program}.`;
    // The shell sorts matches by the locale, so any of them could be the one that is taken for a script or a pattern.
    const files = new Set(reading.opened ?? reading.search?.paths ?? matches);
    if (!matches.every((path) => files.has(path))) return UNKNOWN;
    const listed = [...(reading.listed ?? []), ...matches];
    const doubt = await readingDoubt({ ...reading, listed }, dir, this.#bounds);
    return doubt ?? (program === "git" ? repositoryDoubt(dir, this.#bounds.isInside) : undefined);
  }
}

/** A word that is not known does no harm where it is only printed, or is a commit's message. */
function harmlessText(words: Word[], at: number): string[] | undefined {
  const [program, before] = [words[0]?.value, words[at - 1]?.value ?? ""];
  const isMessage = program === "git" && /^(-a?m|--message)$/.test(before);
  return (program === "echo" || isMessage) && words[at]?.single ? ["text"] : undefined;
}

/** Takes off `timeout 60` and `env NAME=VALUE`, which change nothing about what the command may do. */
function unwrapped(run: Run): Run {
  const [first, second = ""] = run.words.slice(0, 2).map(({ value, glob }) => (glob ? undefined : value));
  if (run.words.length < 3) return run;
  if (first === "timeout" && /^[\d.]+[smh]?$/.test(second)) return unwrapped({ ...run, words: run.words.slice(2) });
  if (first !== "env" || !/^\w/.test(second)) return run;
  const count = run.words.slice(1).findIndex(({ value = "" }) => !/^\w+=/.test(value));
  if (count < 0 || run.words[count + 1]?.value?.includes("=")) return run;
  const assignments = run.words.slice(1, count + 1).map(({ value = "" }) => {
    const [name = "", ...rest] = value.split("=");
    return { name, value: { value: rest.join("=") } };
  });
  return unwrapped({ ...run, assignments: [...run.assignments, ...assignments], words: run.words.slice(count + 1) });
}

function union(...lists: Folders[]): Folders {
  const folders = [...new Set(lists.flat())];
  return folders.length > MOST_FOLDERS ? [undefined] : folders;
}
