import { spawn } from "node:child_process";
import { chmodSync, existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const PATIENCE_SECONDS = 60;
const LONGEST_COMPLAINT = 2000;
/** Windows allows a command line 32,767 characters. */
const MOST_ARGUMENT_CHARACTERS = 20_000;
/** Every path that ripgrep is given starts with `./`, which tells a complaint about a file from one about the pattern. */
const ABOUT_A_FILE = /^rg: (\.[/\\]|<stdin>)/;

export const THIS_PLATFORM = `${process.platform}-${process.arch}`;
/** Holds the default ignore rules, within `dist/`. */
export const DEFAULT_RULES_FILE = "ripgrep/default-ignore";

/** Within `dist/`. */
export function programFile(platform: string): string {
  return `ripgrep/${platform}/${programName(platform)}`;
}

export function programName(platform: string): string {
  return platform.startsWith("win32") ? "rg.exe" : "rg";
}

/** The ripgrep that ships with Fusion. `home` is the folder that holds `dist/`. */
export function ripgrepPath(home: string): string {
  const shipped = join(home, "dist", programFile(THIS_PLATFORM));
  if (existsSync(shipped)) {
    // A package that was made on Windows marks nothing as executable.
    if (process.platform !== "win32" && !(statSync(shipped).mode & 0o100)) chmodSync(shipped, 0o755);
    return shipped;
  }
  try {
    // For a command line that was packed on another platform, npm has installed the right one.
    const installed = createRequire(join(home, "package.json")).resolve("@vscode/ripgrep");
    return createRequire(installed).resolve(`@vscode/ripgrep-${THIS_PLATFORM}/bin/${programName(THIS_PLATFORM)}`);
  } catch {
    throw new Error(`This copy of Fusion has no ripgrep for ${THIS_PLATFORM}. Install the package for this platform.`);
  }
}

/** Of a wrong pattern, ripgrep prints both of its engines' complaints, with drawings. */
function aboutPattern(complaints: string): string {
  const [, fault] = /regex could not be compiled.*?^error: (.*?)$/ms.exec(complaints) ?? [];
  return fault ? `The pattern is no regular expression: ${fault}. Escape it, or set literal.` : complaints.trim();
}

/** One search, which may run ripgrep several times within one time limit. */
export class Ripgrep {
  /** The first file that could not be searched, and why. */
  complaint: string | undefined;
  readonly defaultRulesFile: string;
  readonly #program: string;
  readonly #signal: AbortSignal | undefined;
  readonly #deadline = performance.now() + PATIENCE_SECONDS * 1000;

  constructor(home: string, signal?: AbortSignal) {
    this.#program = ripgrepPath(home);
    this.#signal = signal;
    this.defaultRulesFile = join(home, "dist", DEFAULT_RULES_FILE);
  }

  /** Yields the output as it comes. Leaving the loop ends the process. */
  async *run(args: string[], cwd?: string, input?: string): AsyncGenerator<Buffer> {
    this.#signal?.throwIfAborted();
    const child = spawn(this.#program, ["--no-config", "--path-separator=/", ...args], {
      cwd,
      env: {},
      signal: this.#signal,
      windowsHide: true,
    });
    let failure: Error | undefined;
    let complaints = "";
    const overdue = setTimeout(() => {
      failure = new Error(`The search took over ${PATIENCE_SECONDS} s. Narrow it, or simplify the pattern.`);
      child.kill();
    }, this.#deadline - performance.now());
    const closed = new Promise((resolve) => child.on("close", resolve));
    child.on("error", (error) => {
      failure = error;
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      complaints = (complaints + text).slice(0, LONGEST_COMPLAINT);
    });
    // It stops reading once it has enough matches.
    child.stdin.on("error", () => {}).end(input);
    try {
      yield* child.stdout;
      const status = await closed;
      if (failure) throw failure;
      if (status === 0 || status === 1) return;
      if (!ABOUT_A_FILE.test(complaints))
        throw new Error(aboutPattern(complaints) || `ripgrep ended with ${status ?? "a signal"}.`);
      this.complaint ??= complaints.replace(/^rg: (\.[/\\])?/, "").split("\n", 1)[0];
    } finally {
      clearTimeout(overdue);
      child.kill();
    }
  }
}

/** Splits paths into groups of at most `most` that fit on a command line. */
export function* inBatches(paths: Iterable<string>, most = Number.POSITIVE_INFINITY): Generator<string[]> {
  let batch: string[] = [];
  let size = 0;
  for (const path of paths) {
    batch.push(path);
    size += path.length + " './'".length;
    if (batch.length < most && size < MOST_ARGUMENT_CHARACTERS) continue;
    yield batch;
    [batch, size] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
