import { spawn } from "node:child_process";
import { globSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs, stripVTControlCharacters } from "node:util";
import {
  canProvideCodeServer,
  canProvideWine,
  provideBrowser,
  provideCodeServer,
  provideSandbox,
  provideWine,
  root,
  usesDesktopEditor,
} from "./provision.js";

const FILE_TIMEOUT_MS = 20 * 60_000;
const MOCHA = "node_modules/mocha/bin/mocha.js";
/** What `--windows` runs on Windows' Node besides the `*.windows.ts` files. */
const ALSO_ON_WINDOWS = ["test/system/files/*.test.ts", "test/store/*.test.ts", "test/workspace/*.test.ts"];
/** Small files that take long. */
const SLOW = /readme-commands|cli-package|main-job|demo|asking|unattended/;

const { values: flags, positionals: paths } = parseArgs({
  options: { "all-agents": { type: "boolean" }, slow: { type: "boolean" }, windows: { type: "boolean" } },
  allowPositionals: true,
});

const env = {
  ...process.env,
  ...(process.platform === "linux" && { PATH: provideSandbox() }),
  FUSION_VSIX: join(root, "fusion.vsix"),
  // Hundreds of processes load the same sources, and dozens of editors the same scripts.
  NODE_COMPILE_CACHE: join(root, "node_modules", ".cache", "tests"),
  FUSION_EDITOR: usesDesktopEditor() ? "desktop" : "code-server",
  ...(flags["all-agents"] && { FUSION_AGENTS: "all" }),
  ...(flags.slow && { FUSION_SLOW: "1" }),
};

const totals = { passed: 0, failed: 0, skipped: 0 };
/** What each failed run printed, by its name. */
const failures = new Map<string, string>();

/** Prints the output in one piece, since two of these run at a time. */
async function run(name: string, args: string[]): Promise<void> {
  const started = performance.now();
  const child = spawn(process.execPath, args, { cwd: root, env, stdio: "pipe", timeout: FILE_TIMEOUT_MS });
  child.stdin.end();
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
  }
  const ok = (await new Promise((done) => child.on("close", done))) === 0;
  const count = (word: string): number =>
    Number(stripVTControlCharacters(output).match(new RegExp(`^  (\\d+) ${word}`, "m"))?.[1] ?? 0);
  totals.passed += count("passing");
  totals.skipped += count("pending");
  totals.failed += count("failing") || (ok ? 0 : 1);
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  const report = `${ok ? "ok" : "FAILED"}: ${name} (${seconds} s)\n${output.replace(/^\n+/, "").trimEnd()}\n`;
  if (ok) return console.log(report);
  console.log(`${name} failed. Its output follows at the end.\n`);
  failures.set(name, report);
}

function runOnWindows(name: string, files: string[]): Promise<void> {
  if (process.platform === "win32") return run(name, [MOCHA, "--exit", ...files]);
  return run(`${name}, under Wine`, ["scripts/wine.ts", ...files]);
}

function runAllOnWindows(): Promise<void> {
  const shared = globSync(ALSO_ON_WINDOWS, { cwd: root });
  return runOnWindows("test/windows", [...find("windows"), ...find("test").filter((file) => shared.includes(file))]);
}

function runFile(file: string): Promise<void> {
  return run(file, file.endsWith(".host.ts") ? ["test/support/editor/run-host.ts", file] : [MOCHA, "--exit", file]);
}

/** The slow and the large first, so that both lanes end at about the same time. */
function find(kind: string): string[] {
  const size = (file: string): number => (SLOW.test(file) ? Number.MAX_SAFE_INTEGER : statSync(join(root, file)).size);
  return globSync(`test/**/*.${kind}.ts`, { cwd: root, exclude: ["test/fixtures/**"] })
    .filter((file) => paths.length === 0 || paths.some((path) => resolve(root, file).startsWith(resolve(root, path))))
    .sort((a, b) => size(b) - size(a));
}

async function runSuites(): Promise<void> {
  const plain = find("test");
  const browser = find("browser");
  const host = find("host");
  const windows = find("windows");
  if ([...plain, ...browser, ...host, ...windows].length === 0)
    throw new Error(`There are no tests in ${paths.join(", ")}.`);
  if (browser.length > 0 && !canProvideCodeServer()) {
    console.log("Skipping the browser tests: they need code-server, which micromamba provides on Linux and macOS.\n");
    totals.skipped += browser.splice(0).length;
  }
  if (browser.length > 0 || (host.length > 0 && env.FUSION_EDITOR === "code-server")) {
    provideCodeServer();
    provideBrowser();
    const { installedExtensions } = await import("../test/support/editor/package.ts");
    process.env.FUSION_VSIX = env.FUSION_VSIX;
    Object.assign(env, { FUSION_INSTALLED: await installedExtensions() });
  }
  if (windows.length > 0 && process.platform !== "win32") {
    if (canProvideWine()) provideWine();
    else {
      console.log("Skipping the Windows tests: they need Windows, or Linux on x64 with Wine and micromamba.\n");
      totals.skipped += windows.splice(0).length;
    }
  }

  // An editor keeps more than one core busy, so each lane prefers its own kind and two editors seldom meet.
  const editors = [...browser, ...host];
  const lane = async (own: string[], other: string[]): Promise<void> => {
    const next = (): string | undefined => own.shift() ?? other.shift();
    for (let file = next(); file; file = next()) await runFile(file);
  };
  // These share one run, since Wine is slow to start.
  const windowsRun = windows.length > 0 ? runOnWindows("test/windows", windows) : Promise.resolve();
  await Promise.all([lane(editors, plain), windowsRun.then(() => lane(plain, editors))]);
}

await Promise.all([run("build", ["scripts/build.ts", "--clean"]), run("package", ["scripts/package.ts"])]);
const built = failures.size === 0;
if (paths.length === 0 && !flags.windows) {
  await run("lint", ["node_modules/@biomejs/biome/bin/biome", "check", "--error-on-warnings"]);
  await run("types", ["node_modules/typescript/bin/tsc"]);
}
if (built) await (flags.windows ? runAllOnWindows() : runSuites());

for (const report of failures.values()) console.log(report);
if (failures.size > 0) console.log(`Failed: ${[...failures.keys()].join(", ")}\n`);
console.log(`${totals.passed} passed, ${totals.failed} failed${totals.skipped ? `, ${totals.skipped} skipped` : ""}`);
process.exitCode = failures.size > 0 ? 1 : 0;
