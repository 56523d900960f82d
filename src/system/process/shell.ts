import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import { WINDOWS } from "./environment.ts";
import type { Program } from "./tree.ts";

/** Not `bash` from the PATH, which on Windows may lead into WSL and its other file system. */
function gitBash(): string | undefined {
  const git = which.sync("git", { nothrow: true });
  const installs = [process.env.ProgramFiles, process.env["ProgramFiles(x86)"]].map((dir) => dir && join(dir, "Git"));
  return [...installs, git && dirname(dirname(git))]
    .map((install) => install && join(install, "bin", "bash.exe"))
    .find((path): path is string => !!path && existsSync(path));
}

let shell: string | undefined;

/** The program that runs a command line in bash. It reads no profile. */
export function inShell(script: string): Program {
  shell ??= WINDOWS ? gitBash() : (["/bin/bash"].find(existsSync) ?? which.sync("bash", { nothrow: true }) ?? "sh");
  if (!shell) throw new Error("Commands need Git Bash, which was not found. Install Git for Windows.");
  // Git Bash reads its arguments by other rules than Windows quotes them by.
  if (WINDOWS) return { command: shell, args: ["-c", 'eval "$FUSION_SCRIPT"'], env: { FUSION_SCRIPT: script } };
  return { command: shell, args: ["-c", script], env: {} };
}
