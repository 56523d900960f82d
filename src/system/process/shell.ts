import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { WINDOWS } from "./environment.ts";
import { onPath } from "./on-path.ts";
import type { Program } from "./tree.ts";

export interface Shell {
  language: "bash" | "powershell";
  /** As a user or a model knows it. */
  name: string;
  path: string;
}

/**
 * Runs the script with UTF-8 output, and exits as its last command did: PowerShell itself would only say 0 or 1.
 * Version 5.1 takes a program's redirected error output for a failure, even if the program succeeds.
 */
const RUN_IN_POWERSHELL = [
  "$ProgressPreference = 'SilentlyContinue'",
  "try { $OutputEncoding = [Text.UTF8Encoding]::new(); [Console]::OutputEncoding = $OutputEncoding } catch { $Error.Clear() }",
  "Invoke-Expression ($env:FUSION_SCRIPT + [char]10 + '$fusionSucceeded = $?')",
  "if ($fusionSucceeded) { exit 0 }",
  "if ($LASTEXITCODE) { exit $LASTEXITCODE }",
  "exit [int]($LASTEXITCODE -ne 0 -or $Error[0].FullyQualifiedErrorId -notlike 'NativeCommandError*')",
].join("; ");

function firstExisting(folders: (string | undefined)[], file: string): string | undefined {
  return folders.flatMap((folder) => (folder ? join(folder, file) : [])).find(existsSync);
}

/** Git Bash, or else PowerShell. Never `bash` from the PATH, which may lead into WSL and its other file system. */
export function windowsShell(env: NodeJS.ProcessEnv): Shell {
  const git = onPath("git", env);
  const programs = [env.ProgramFiles, env["ProgramFiles(x86)"], env.LOCALAPPDATA && join(env.LOCALAPPDATA, "Programs")];
  const bash =
    firstExisting(programs, "Git/bin/bash.exe") ??
    firstExisting(git ? [join(git, "../.."), join(git, "../../..")] : [], "bin/bash.exe");
  if (bash) return { language: "bash", name: "Git Bash", path: bash };
  const modern = onPath("pwsh.exe", env) ?? firstExisting(programs, "PowerShell/7/pwsh.exe");
  if (modern) return { language: "powershell", name: "PowerShell 7", path: modern };
  const path = join(env.SystemRoot ?? "C:\\Windows", "System32/WindowsPowerShell/v1.0/powershell.exe");
  return { language: "powershell", name: "Windows PowerShell 5.1", path };
}

function posixShell(): Shell {
  const path = ["/bin/bash"].find(existsSync) ?? which.sync("bash", { nothrow: true });
  return { language: "bash", name: path ? "bash" : "sh", path: path ?? "sh" };
}

let shell: Shell | undefined;

/** The shell that runs agents' commands. It stays the same while Fusion runs, since the model has been told of it. */
export function commandShell(): Shell {
  shell ??= WINDOWS ? windowsShell(process.env) : posixShell();
  return shell;
}

/** The program that runs a command line. It reads no profile. */
export function inShell(script: string): Program {
  const { language, path: command } = commandShell();
  if (!WINDOWS) return { command, args: ["-c", script], env: {} };
  // Both shells read their arguments by other rules than Windows quotes them by.
  const env = { FUSION_SCRIPT: script };
  if (language === "bash") return { command, args: ["-c", 'eval "$FUSION_SCRIPT"'], env };
  // Windows' default policy would refuse `npm`, which is a local script there. A company's own policy still wins.
  const args = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "RemoteSigned", "-Command", RUN_IN_POWERSHELL];
  return { command, args, env: { ...env, POWERSHELL_TELEMETRY_OPTOUT: "1" } };
}
