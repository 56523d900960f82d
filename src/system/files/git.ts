import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { dirname } from "node:path";
import { promisify } from "node:util";

const PATIENCE_MS = 20_000;

export interface GitOptions {
  input?: string | undefined;
  /** An index file to use in place of the repository's. */
  index?: string;
  signal?: AbortSignal;
}

/**
 * Git's output. The repository may be a stranger's, so its monitor, hooks and transports do not run. A command that
 * reads files' content runs filters, unless it is given `withoutFilters`. A failure has the process's error as its cause.
 */
export async function runGit(top: string, args: string[], { input, index, signal }: GitOptions = {}): Promise<Buffer> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_(GLOBAL|SYSTEM)$)/i.test(name));
  const harmless = ["--no-optional-locks", "-c", "core.fsmonitor=", "-c", `core.hooksPath=${devNull}`];
  // A partial clone would fetch what it lacks, by a command that its configuration names.
  const env = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none", ...(index && { GIT_INDEX_FILE: index }) };
  const running = promisify(execFile)("git", ["-C", top, `--work-tree=${top}`, ...harmless, ...args], {
    // Windows looks for a program in the current folder first.
    cwd: dirname(process.execPath),
    env: { ...Object.fromEntries(inherited), ...env },
    encoding: "buffer",
    maxBuffer: 2 ** 28,
    signal,
    windowsHide: true,
  });
  running.child.stdin?.on("error", () => {}).end(input);
  try {
    return (await running).stdout;
  } catch (error) {
    const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: Buffer };
    const said = String(stderr ?? "").trim() || message;
    throw new Error(code === "ENOENT" ? "git is not installed, or not on the PATH" : `git says: ${said}`, {
      cause: error,
    });
  }
}

/** What a git command prints, or `undefined` if it fails or takes too long. */
export function gitOutput(top: string, args: string[], encoding: BufferEncoding = "utf8"): Promise<string | undefined> {
  return runGit(top, args, { signal: AbortSignal.timeout(PATIENCE_MS) }).then(
    (output) => output.toString(encoding),
    () => undefined,
  );
}

/** As `gitOutput`, the records of a command that is given `-z`. */
export async function askGit(top: string, args: string[]): Promise<string[] | undefined> {
  return (await gitOutput(top, args))?.split("\0").slice(0, -1);
}

/**
 * To compare a file, git runs the filter that the configuration names, and in a submodule that one's own. These options
 * switch off the first kind. `undefined` if that cannot be done.
 */
export async function withoutFilters(top: string): Promise<string[] | undefined> {
  const keys = await askGit(top, ["config", "-z", "--list", "--name-only"]);
  const filters = keys?.filter((key) => key.startsWith("filter."));
  // `-c` cannot name a key that holds `=`, nor one that is not UTF-8.
  if (!filters || filters.some((key) => /[=\uFFFD]/.test(key))) return undefined;
  return filters.flatMap((key) => ["-c", `${key}=`]);
}
