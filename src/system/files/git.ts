import { execFile } from "node:child_process";
import { dirname } from "node:path";
import { promisify } from "node:util";

const PATIENCE_MS = 20_000;

/**
 * The records of a git command that is given `-z`, or `undefined` if it fails. The repository may be a stranger's, so
 * its monitor, hooks and transports do not run. A command that reads files' content must switch off filters too.
 */
export async function askGit(top: string, args: string[]): Promise<string[] | undefined> {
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
    });
    return stdout.split("\0").slice(0, -1);
  } catch {
    return undefined;
  }
}
