import { createContext, Script } from "node:vm";
import { sliceHead } from "../pi.ts";

const LONGEST_LINE = 300;
const PATIENCE_MS = 2000;
const CHARACTERS_A_MS = 5000;

export interface Query {
  pattern: string;
  literal?: boolean | undefined;
  ignoreCase?: boolean | undefined;
  context?: number | undefined;
}

/** Yields each match in `text` with its context, every line after `name` and its number. */
type Matcher = (name: string, text: string) => Generator<string>;

/** Throws if the pattern is invalid. */
export function matcherFor({ pattern, literal, ignoreCase, context = 0 }: Query): Matcher {
  const source = literal ? pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") : pattern;
  const expression = new RegExp(source, ignoreCase ? "i" : "");
  // Only a script can be given a time limit, and a pattern that backtracks without end would hang the agent.
  const scope = createContext({});
  const script = new Script("work()");
  const columnsIn = (lines: string[], size: number): number[] => {
    scope.work = () => lines.map((line) => line.search(expression));
    try {
      return script.runInContext(scope, { timeout: PATIENCE_MS + Math.ceil(size / CHARACTERS_A_MS) });
    } catch {
      throw new Error("The pattern takes too long to match. Simplify it.");
    }
  };
  return function* (name, text) {
    const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
    const columns = columnsIn(lines, text.length);
    const show = (line: string, place: number): string => {
      const column = columns[place] ?? -1;
      const from = line.length > LONGEST_LINE ? Math.max(0, column - LONGEST_LINE / 3) : 0;
      return `${name}${place + 1}${column < 0 ? "-" : ":"} ${sliceHead(line.slice(from), LONGEST_LINE)}`;
    };
    let next = 0;
    for (const [place, column] of columns.entries()) {
      if (column < 0) continue;
      const start = Math.max(next, place - context);
      next = Math.min(lines.length, place + context + 1);
      if (next > start)
        yield lines
          .slice(start, next)
          .map((line, index) => show(line, start + index))
          .join("\n");
    }
  };
}
