import type { Role } from "../../src/fusion/model/roles.ts";
import { type Quantiles, Random } from "./random.ts";
import { ANY_FLAW_MARK, FILES, isTelling, newCode, prose, SLOW_COMMAND } from "./repository.ts";
import { tokensIn } from "./tokens.ts";

/** A tool call in no particular agent's words. */
export type Tool =
  | { name: "read"; path: string; offset: number; limit: number }
  | { name: "run"; command: string }
  | { name: "edit"; path: string; oldText: string; newText: string };

/** Text that a decision relies on, and the calls that bring it back, to be tried in order, when it is not there. */
export interface Need {
  text: string;
  recover: Tool[];
}

/** One model call that uses a tool. */
export interface Action {
  needs: Need[];
  text: string;
  tool: Tool;
  /** What the tool gives, with no agent's decoration. */
  output: string;
  /** A line of that output, which later decisions rely on. */
  finding?: Need;
  /** The lines that an edit adds. */
  added?: string[];
  /** How long a slow command runs. */
  seconds?: number;
}

// The p10, median, p90 and p99 of 910 recorded model calls. The two ends are our own choice.
const shape = (low: number, p10: number, p50: number, p90: number, p99: number, high: number): Quantiles => [
  [0, low],
  [0.1, p10],
  [0.5, p50],
  [0.9, p90],
  [0.99, p99],
  [1, high],
];
const SHELL_CHARACTERS = shape(2, 11, 180, 1505, 7097, 50_000);
const READ_CHARACTERS = shape(200, 550, 2018, 9045, 51_266, 51_266);
const OUTPUT_TOKENS = shape(50, 69, 118, 517, 2838, 4000);
export const CALLS_PER_MESSAGE = shape(1, 1, 4, 15, 51, 60);
/** The recordings hold no thinking, so this is our own choice. */
const THINKING_TOKENS = shape(10, 20, 80, 400, 2000, 4000);
const SHARES = { run: 0.48, edit: 0.33, read: 0.19 };

/** How often an edit goes back to a passage that was read for an earlier task. */
const REVISIT_SHARE = 0.25;
const WORDS = ["const", "return", "function", "export", "issue", "schema", "parse", "input", "value", "expect"];

interface Anchor {
  path: string;
  line: string;
}

/** What the model thinks before it decides this. It depends on nothing else, so it is the same in every arm. */
export function thoughtBefore(decision: string): string {
  const random = new Random(decision);
  return prose(random, random.from(THINKING_TOKENS));
}

export const decisionOf = ({ text, tool }: Action): string => text + JSON.stringify(tool).replace(ANY_FLAW_MARK, "");

export function searchFor(line: string, path: string, context: number): Tool {
  return { name: "run", command: `grep -F -C ${context} -e '${line.trim().replaceAll("'", `'\\''`)}' ${path}` };
}

function takeWithin(lines: string[], characters: number): string[] {
  let total = 0;
  const over = lines.findIndex((line) => {
    total += line.length + 1;
    return total > characters;
  });
  return over < 0 ? lines : lines.slice(0, Math.max(1, over));
}

/** Draws actions that are valid one after another, by keeping its own copy of the files as they are edited. */
export class ActionSource {
  readonly #random: Random;
  readonly files: Map<string, string>;
  /** The lines that each role has read and may edit at, task by task. */
  readonly #seen: Record<Role, Anchor[][]> = { lead: [], sidekick: [] };

  constructor(random: Random, files: Iterable<[string, string]> = Object.entries(FILES)) {
    this.files = new Map(files);
    this.#random = random;
  }

  /** Each action relies on what the one before it found. */
  task(role: Role, calls: number, options: { edits: boolean; slowSeconds?: number }): Action[] {
    this.#seen[role].push([]);
    const actions: Action[] = [];
    for (let index = 0; index < calls; index++) {
      const slow = index === calls - 1 ? options.slowSeconds : undefined;
      const action = slow ? this.#run(slow) : this.#next(role, options.edits);
      const finding = actions.at(-1)?.finding;
      actions.push({ ...action, needs: finding ? [finding, ...action.needs] : action.needs });
    }
    return actions;
  }

  #next(role: Role, edits: boolean): Action {
    const share = this.#random.fraction() * (edits ? 1 : 1 - SHARES.edit);
    if (share < SHARES.run) return this.#run();
    return (share >= SHARES.run + SHARES.read && this.#edit(role)) || this.#read(role);
  }

  #lines(path: string): string[] {
    return (this.files.get(path) ?? "").split("\n");
  }

  /** Words fill what the call's arguments leave of the model's output. */
  #said(tool: Tool, tokens = this.#random.from(OUTPUT_TOKENS)): Pick<Action, "text" | "tool"> {
    return { tool, text: prose(this.#random, tokens - tokensIn(JSON.stringify(tool))) };
  }

  #read(role: Role): Action {
    const size = this.#random.from(READ_CHARACTERS);
    const [path] = this.#random.pick(
      [...this.files].filter(([name, text]) => text.length > size && !name.includes("locales")),
    );
    const all = this.#lines(path);
    const start = this.#random.index(all.length - takeWithin(all.toReversed(), size).length);
    const lines = takeWithin(all.slice(start), size);
    const anchors = lines.filter(isTelling).map((line) => ({ path, line }));
    this.#seen[role].at(-1)?.push(...anchors);
    return {
      ...this.#said({ name: "read", path, offset: start + 1, limit: lines.length }),
      needs: [],
      output: lines.join("\n"),
      finding: anchors.length > 0 ? this.#passage(this.#random.pick(anchors)) : undefined,
    };
  }

  #passage({ path, line }: Anchor): Need {
    const offset = Math.max(1, this.#lines(path).indexOf(line) - 20);
    const search = searchFor(line, path, 20);
    return { text: line.trim(), recover: [{ name: "read", path, offset, limit: 60 }, search] };
  }

  #run(seconds?: number): Action {
    const size = this.#random.from(SHELL_CHARACTERS);
    const word = this.#random.pick(WORDS);
    const paths = [...this.files.keys()].filter((path) => !path.includes("locales"));
    const prefix = seconds ? `${SLOW_COMMAND} && ` : "";
    const matches = (path: string): string[] =>
      this.#lines(path).flatMap((line, index) => (line.includes(word) ? `${path}:${index + 1}:${line}` : []));

    const enough = size < 60 ? [] : paths.filter((path) => matches(path).join("\n").length > size);
    if (size < 60) {
      const path = this.#random.pick(paths);
      const output = String(this.#lines(path).length - 1);
      return { ...this.#said({ name: "run", command: `${prefix}wc -l < ${path}` }), needs: [], output, seconds };
    }
    const scope = enough.length > 0 ? this.#random.pick(enough) : "src/core";
    const lines = takeWithin(paths.filter((path) => path.startsWith(scope)).flatMap(matches), size);
    const search = `git grep -n ${word} ${scope}`;
    const found = this.#random
      .pick(lines)
      .replace(/^(.*?):\d+:/, "$1\n")
      .split("\n") as [string, string];
    return {
      ...this.#said({ name: "run", command: `${prefix}${search} | head -${lines.length}` }),
      needs: [],
      output: lines.join("\n"),
      finding: this.#passage({ path: found[0], line: found[1] }),
      seconds,
    };
  }

  #edit(role: Role): Action | undefined {
    const tasks = this.#seen[role];
    const anchors = (this.#random.fraction() < REVISIT_SHARE ? tasks.flat() : tasks.at(-1)) ?? [];
    if (anchors.length === 0) return undefined;
    const anchor = this.#random.pick(anchors);
    const { path, line } = anchor;
    const [before, after, ...more] = (this.files.get(path) ?? "").split(`\n${line}\n`);
    if (after === undefined || more.length > 0 || `${before}${after}`.includes(line)) return undefined;

    const tokens = this.#random.from(OUTPUT_TOKENS);
    const added = newCode(this.#random, tokens * 0.35);
    const needs = [this.#passage(anchor)];
    this.files.set(path, `${before}\n${added.join("")}${line}\n${after}`);
    // What the other role read of this file is out of date now.
    const other = role === "lead" ? "sidekick" : "lead";
    this.#seen[other] = this.#seen[other].map((task) => task.filter((seen) => seen.path !== path));
    return {
      ...this.#said({ name: "edit", path, oldText: line, newText: added.join("") + line }, tokens),
      needs,
      output: "ok",
      added,
    };
  }
}
