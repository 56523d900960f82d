import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { windowsShell } from "../../../src/system/process/shell.ts";
import { tempDir } from "../../support/temp.ts";

describe("the shell for Windows", () => {
  const cases = {
    "Git Bash": ["programs/Git/bin/bash.exe", "path/pwsh.exe"],
    "Git Bash, installed for one user": ["local/Programs/Git/bin/bash.exe"],
    "PowerShell 7, and never WSL's bash": ["path/pwsh.exe", "path/bash.exe"],
    "Windows PowerShell 5.1": ["windows/System32/WindowsPowerShell/v1.0/powershell.exe"],
  };
  for (const [title, files] of Object.entries(cases)) {
    it(`is ${title}`, () => {
      const drive = tempDir(Object.fromEntries(files.map((file) => [file, ""])));
      for (const file of files) chmodSync(join(drive, file), 0o755);
      const [ProgramFiles, LOCALAPPDATA, Path, SystemRoot] = ["programs", "local", "path", "windows"].map((dir) =>
        join(drive, dir),
      );
      const { name, path } = windowsShell({ ProgramFiles, LOCALAPPDATA, Path, SystemRoot });
      assert.deepEqual([name, relative(drive, path).replaceAll(sep, "/")], [title.split(",")[0], files[0]]);
    });
  }
});
