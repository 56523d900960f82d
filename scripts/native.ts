import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { spawnSync } from "cross-spawn";
import { DEFAULT_RULES } from "../src/system/files/ignore-rules.ts";
import { koffiFile, koffiPackage } from "../src/system/process/kernel32.ts";
import { DEFAULT_RULES_FILE, programFile, programName } from "../src/system/search/ripgrep.ts";
import type { Bundle } from "./bundle.ts";
import { root } from "./provision.js";

export const PLATFORMS = ["linux", "darwin", "win32"].flatMap((system) => [`${system}-x64`, `${system}-arm64`]);

/** npm installs only this machine's package. Another is fetched, and must be the one that the lock file names. */
export async function fileOf(name: string, file: string): Promise<Buffer> {
  const installed = join(root, "node_modules", name, file);
  if (existsSync(installed)) return readFile(installed);

  const locked = JSON.parse(await readFile(join(root, "package-lock.json"), "utf8")).packages[`node_modules/${name}`];
  if (!locked) throw new Error(`The lock file has no ${name}.`);
  const cwd = await mkdtemp(join(tmpdir(), "fusion-native-"));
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

function noticeIn(file: string): Promise<string> {
  return readFile(join(import.meta.dirname, file), "utf8").then((text) => text.trim());
}

async function ripgrepBundle(platform: string): Promise<Bundle> {
  return {
    files: new Map([
      [programFile(platform), await fileOf(`@vscode/ripgrep-${platform}`, `bin/${programName(platform)}`)],
      [DEFAULT_RULES_FILE, Buffer.from(`${DEFAULT_RULES.join("\n")}\n`)],
    ]),
    inputs: ["node_modules/@vscode/ripgrep/package.json"],
    notice: await noticeIn("ripgrep-notice.txt"),
  };
}

async function koffiBundle(platform: string): Promise<Bundle> {
  const library = await fileOf(koffiPackage(platform), `${platform.replace("-", "_")}/koffi.node`);
  return { files: new Map([[koffiFile(platform), library]]), inputs: [], notice: await noticeIn("koffi-notice.txt") };
}

/** What `dist/` needs on one platform: ripgrep for search, and on Windows Koffi for job objects. */
export function nativeBundles(platform: string): Promise<Bundle[]> {
  return Promise.all([ripgrepBundle(platform), ...(platform.startsWith("win32") ? [koffiBundle(platform)] : [])]);
}
