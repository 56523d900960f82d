import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../fusion/util/errors.ts";
import { unlessAborted } from "../../fusion/util/promises.ts";
import { CommandRunner } from "../../system/process/command.ts";
import { WINDOWS } from "../../system/process/environment.ts";
import { commandShell, inShell } from "../../system/process/shell.ts";
import { Sandbox } from "../../system/sandbox/sandbox.ts";
import type { HostOptions } from "../contract.ts";
import type { Finding } from "./finding.ts";

const SHELL_MS = 20_000;
const TELL_VERSION = { bash: 'echo "version $BASH_VERSION"', powershell: '"version $($PSVersionTable.PSVersion)"' };

export async function checkShell({ home, roots, env = process.env }: HostOptions): Promise<Finding> {
  const { language, name, path } = commandShell();
  const subject = "Shell";
  const install = WINDOWS ? "Install Git for Windows, which brings Git Bash." : "Install bash.";
  const runner = new CommandRunner();
  try {
    const { exited, output } = runner.run(inShell(TELL_VERSION[language]), { home, cwd: roots[0], env });
    const exit = await unlessAborted(exited, AbortSignal.timeout(SHELL_MS));
    const version = /^version (\S*)/m.exec(output.latest())?.[1];
    if (exit?.exitCode !== 0 || version === undefined) {
      const cause = exit ? output.latest().trim() || `exit code ${exit.exitCode}` : "it did not end";
      const fix = env.BASH_ENV ? "Mend the file that BASH_ENV names, or unset that variable." : install;
      return { status: "fail", subject, text: `${path} could not run a command: ${cause}`, fix };
    }
    if (version && language === "bash") return { status: "ok", subject, text: `${name} ${version} at ${path}` };
    return { status: "note", subject, text: `${name} ${version} at ${path}. Models know bash better.`, fix: install };
  } finally {
    await runner.close();
  }
}

export async function checkSandbox({ roots, config, env = process.env }: HostOptions): Promise<Finding> {
  const subject = "Sandbox";
  const { permissions } = config();
  const unused = permissions === "auto" ? "" : ` It is not used while fusion.permissions is "${permissions}".`;
  const cache = await mkdtemp(join(tmpdir(), "fusion-"));
  try {
    await (await Sandbox.open({ roots, cache, env })).close();
    return { status: "ok", subject, text: `It confined a trial command.${unused}` };
  } catch (error) {
    const text = `There is none.${unused || " Commands that do more than read ask first, and run unconfined."}`;
    return { status: unused || WINDOWS ? "note" : "fail", subject, text, fix: messageOf(error) };
  } finally {
    await rm(cache, { recursive: true, force: true });
  }
}
