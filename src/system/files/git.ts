import { execFile } from "node:child_process";
import { dirname } from "node:path";
import { promisify } from "node:util";

const PATIENCE_MS = 20_000;

/**
 * What a git command prints, or `undefined` if it fails. The repository may be a stranger's, so
 * its monitor, hooks and transports do not run. A command that reads files' content needs `withoutFilters` too.
 */
export async function gitOutput(
  top: string,
  args: string[],
  encoding: BufferEncoding = "utf8",
): Promise<string | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_(GLOBAL|SYSTEM)$)/i.test(name));
  // Without optional locks git writes no index, which is what would run a hook.
  const command = ["-C", top, `--work-tree=${top}`, "--no-optional-locks", "-c", "core.fsmonitor=", ...args];
  try {
    const { stdout } = await promisify(execFile)("git", command, {
      // Windows looks for a program in the current folder first.
      cwd: dirname(process.execPath),
      // A partial clone would fetch what it lacks, by a command that its configuration names.
      env: { ...Object.fromEntries(inherited), GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" },
      maxBuffer: 2 ** 28,
      timeout: PATIENCE_MS,
      windowsHide: true,
      encoding,
    });
    return stdout;
  } catch {
    return undefined;
  }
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
