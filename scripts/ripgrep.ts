import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { spawnSync } from "cross-spawn";
import { DEFAULT_RULES } from "../src/system/files/ignore-rules.ts";
import { DEFAULT_RULES_FILE, programFile, programName } from "../src/system/search/ripgrep.ts";
import type { Bundle } from "./bundle.ts";
import { root } from "./provision.js";

export const PLATFORMS = ["linux", "darwin", "win32"].flatMap((system) => [`${system}-x64`, `${system}-arm64`]);

/** npm installs only this machine's package. Another is fetched, and must be the one that the lock file names. */
async function programFor(platform: string): Promise<Buffer> {
  const name = `@vscode/ripgrep-${platform}`;
  const file = `bin/${programName(platform)}`;
  const installed = join(root, "node_modules", name, file);
  if (existsSync(installed)) return readFile(installed);

  const locked = JSON.parse(await readFile(join(root, "package-lock.json"), "utf8")).packages[`node_modules/${name}`];
  if (!locked) throw new Error(`There is no ripgrep for ${platform}.`);
  const cwd = await mkdtemp(join(tmpdir(), "fusion-ripgrep-"));
  try {
    const pack = ["pack", "--json", "--pack-destination", cwd, `${name}@${locked.version}`];
    const { status, stdout, stderr } = spawnSync("npm", pack, { cwd: root, encoding: "utf8" });
    if (status !== 0) throw new Error(`npm could not fetch ${name}:\n${stderr}`);
    const [packed] = Object.values<{ filename: string; integrity: string }>(JSON.parse(stdout));
    if (!packed || packed.integrity !== locked.integrity) throw new Error(`${name} differs from the lock file.`);
    return execFileSync("tar", ["-xzOf", packed.filename, `package/${file}`], { cwd, maxBuffer: 2 ** 26 });
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

/** What search needs in `dist/` on one platform. */
export async function ripgrepBundle(platform: string): Promise<Bundle> {
  return {
    files: new Map([
      [programFile(platform), await programFor(platform)],
      [DEFAULT_RULES_FILE, Buffer.from(`${DEFAULT_RULES.join("\n")}\n`)],
    ]),
    inputs: ["node_modules/@vscode/ripgrep/package.json"],
    notice: (await readFile(join(import.meta.dirname, "ripgrep-notice.txt"), "utf8")).trim(),
  };
}
