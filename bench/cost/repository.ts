import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { cleanEnv, projectRoot } from "../../test/support/process.ts";
import { readFiles, tempDir } from "../../test/support/temp.ts";
import type { Random } from "./random.ts";
import { tokensIn } from "./tokens.ts";

const SOURCE = join(projectRoot, "node_modules", "zod", "src");

/** The slow command of the long job. It ends when the simulated clock says so, by way of this file. */
export const SLOW_COMMAND = "sh ci.sh";
export const SLOW_COMMAND_DONE = ".git/ci-done";
const SLOW_SCRIPT = `until [ -e ${SLOW_COMMAND_DONE} ]; do sleep 0.05; done\nrm ${SLOW_COMMAND_DONE}\n`;

/** The tests. They fail, showing the passage, for each mark of a wrong edit that is left in the sources. */
export const CHECK = "sh test.sh";
export const flawMark = (number: number): string => ` /* WRONG_${number}_ */`;
export const ANY_FLAW_MARK = / \/\* WRONG_\d+_ \*\//;
export const flawReport = (number: number): string => `not ok - WRONG_${number}_`;
const CHECK_SCRIPT = `git grep -ho 'WRONG_[0-9]*_' src | sed 's/^/not ok - /'
if git grep -h -C 5 WRONG_ src; then echo '1 failing'; exit 1; fi
echo '1376 passing'
`;

/** The repository that the workloads run on: the sources and tests of zod 4, as the lock file pins them. */
export const FILES: Record<string, string> = Object.fromEntries(
  Object.entries(readFiles(join(SOURCE, "v4"))).map(([path, text]) => [`src/${path}`, text]),
);

const ALL_LINES = Object.values(FILES).flatMap((text) => text.split("\n").map((line) => line.trim()));
const COPIES = Map.groupBy(ALL_LINES, (line) => line);

/** New code comes from zod 3, so it is real and is not yet in the repository. */
const NEW_CODE = Object.values(readFiles(join(SOURCE, "v3")))
  .flatMap((text) => text.split("\n"))
  .filter((line) => /^[ -~]{4,120}$/.test(line) && !COPIES.has(line.trim()));

/** Plain words only, so that no agent's escaping changes them. */
const PHRASES = ALL_LINES.filter((line) => /^(\/\/|\*) /.test(line)).flatMap(
  (line) => line.match(/\b[a-z]+( [a-z]+){4,}\b/g) ?? [],
);

/** A line that can stand for a passage: finding it in a request shows that the passage is there. */
export function isTelling(line: string): boolean {
  return /^[ -~]{30,160}$/.test(line.trim()) && COPIES.get(line.trim())?.length === 1;
}

function upTo(tokens: number, next: () => string): string[] {
  const pieces: string[] = [];
  for (let total = 0; total < tokens; total += tokensIn(pieces.at(-1) ?? "")) pieces.push(next());
  return pieces;
}

export function prose(random: Random, tokens: number): string {
  return upTo(tokens, () => `${random.pick(PHRASES)}.`).join(" ");
}

export function newCode(random: Random, tokens: number): string[] {
  let line = random.index(NEW_CODE.length);
  return upTo(tokens, () => `${NEW_CODE[line++ % NEW_CODE.length]}\n`);
}

export function git(root: string, ...args: string[]): void {
  execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@localhost", ...args], {
    cwd: root,
    env: cleanEnv(),
  });
}

/** A fresh copy, committed. */
export function checkOut(): string {
  const root = tempDir({ ...FILES, "ci.sh": SLOW_SCRIPT, "test.sh": CHECK_SCRIPT });
  git(root, "init", "--quiet", "--initial-branch=main");
  git(root, "add", "--all");
  git(root, "commit", "--quiet", "--message=Import the sources");
  return root;
}
