import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { projectRoot } from "./process.ts";
import { tempDir } from "./temp.ts";

/** What a fresh clone would hold if all work here were committed. */
export function freshCheckout(): string {
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const folder = tempDir();
  for (const name of execFileSync("git", list, { cwd: projectRoot, encoding: "utf8" }).split("\0")) {
    if (name && existsSync(join(projectRoot, name))) cpSync(join(projectRoot, name), join(folder, name));
  }
  return folder;
}
