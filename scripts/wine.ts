// Runs mocha on Windows' own Node, under Wine: node scripts/wine.ts [MOCHA'S ARGUMENTS]
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { writeFile } from "atomically";
import manifest from "../package.json" with { type: "json" };
import { digest } from "../src/system/digest.ts";
import { koffiPackage } from "../src/system/process/kernel32.ts";
import { fileOf } from "./native.ts";
import { cacheDir, provideWine, root } from "./provision.js";

/** What npm would have installed on Windows, and not here. */
const WINDOWS_PACKAGES = {
  "@vscode/ripgrep-win32-x64": ["bin/rg.exe"],
  [koffiPackage("win32-x64")]: ["index.js", "win32_x64/koffi.node"],
};

function onWindows(path: string): string {
  return `Z:${path.replaceAll("/", "\\")}`;
}

async function provideWindowsPackages(): Promise<string> {
  const modules = join(cacheDir, "windows", `modules-${digest(JSON.stringify(manifest.optionalDependencies))}`);
  for (const [name, files] of Object.entries(WINDOWS_PACKAGES)) {
    for (const file of files) {
      const path = join(modules, name, file);
      if (!existsSync(path)) await writeFile(path, await fileOf(name, file), { mode: 0o755 });
    }
  }
  return modules;
}

const { node, powershell } = provideWine();
const modules = await provideWindowsPackages();
// Each run has a Windows of its own, so ending its server ends nobody else's programs.
const home = mkdtempSync(join(tmpdir(), "fusion-wine-"));
const env = {
  PATH: process.env.PATH,
  HOME: home,
  LANG: "C.UTF-8",
  WINEPREFIX: join(home, "prefix"),
  WINEDEBUG: "-all",
  WINEDLLOVERRIDES: "mshtml=;winemenubuilder.exe=",
  WINEPATH: [node, powershell].map((program) => onWindows(dirname(program))).join(";"),
  NODE_PATH: onWindows(modules),
  NODE_OPTIONS: `--require ${JSON.stringify(onWindows(join(root, "test/support/wine-sockets.cjs")))}`,
  FUSION_WINE: "1",
  NO_COLOR: "1",
};

/** Windows' Node cannot use a Unix pipe, so the output goes to a file. */
async function wine(args: string[], more: Record<string, string> = {}): Promise<number> {
  const log = openSync(join(home, "output"), "w");
  const child = spawn("wine", args, { cwd: root, env: { ...env, ...more }, stdio: ["ignore", log, log] });
  closeSync(log);
  const [code] = await once(child, "exit");
  return code ?? 1;
}

function endServer(): void {
  for (const flag of ["--kill", "--wait"]) spawnSync("wineserver", [flag], { env });
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, endServer);
try {
  mkdirSync(env.WINEPREFIX);
  // Without these two libraries, Wine does not offer to download Mono and Gecko. PowerShell needs the first one later.
  const offline = { WINEDLLOVERRIDES: `mscoree=;${env.WINEDLLOVERRIDES}` };
  process.exitCode =
    (await wine(["wineboot", "--init"], offline)) ||
    (await wine(["winecfg", "-v", "win10"], offline)) ||
    (await wine([node, "node_modules/mocha/bin/mocha.js", "--exit", ...process.argv.slice(2)]));
  process.stdout.write(readFileSync(join(home, "output")));
} finally {
  endServer();
  rmSync(home, { recursive: true, force: true });
}
