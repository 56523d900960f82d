import { spawn } from "node:child_process";
import { globSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs, stripVTControlCharacters } from "node:util";
import {
  canProvideCodeServer,
  provideBrowser,
  provideCodeServer,
  provideSandbox,
  root,
  usesDesktopEditor,
} from "./provision.js";

const FILE_TIMEOUT_MS = 20 * 60_000;
const MOCHA = "node_modules/mocha/bin/mocha.js";

const { values: flags, positionals: paths } = parseArgs({
  options: { "all-agents": { type: "boolean" }, slow: { type: "boolean" } },
  allowPositionals: true,
});

const env = {
  ...process.env,
  ...(process.platform === "linux" && { PATH: provideSandbox() }),
  FUSION_VSIX: join(root, "fusion.vsix"),
  FUSION_EDITOR: usesDesktopEditor() ? "desktop" : "code-server",
  ...(flags["all-agents"] && { FUSION_AGENTS: "all" }),
  ...(flags.slow && { FUSION_SLOW: "1" }),
};

const totals = { passed: 0, failed: 0, skipped: 0 };
const failures: string[] = [];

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
  if (!ok) failures.push(name);
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(`${ok ? "ok" : "FAILED"}: ${name} (${seconds} s)\n${output.replace(/^\n+/, "").trimEnd()}\n`);
}

function runFile(file: string): Promise<void> {
  return run(file, file.endsWith(".host.ts") ? ["test/support/editor/run-host.ts", file] : [MOCHA, "--exit", file]);
}

/** The largest first, so that both lanes end at about the same time. */
function find(kind: string): string[] {
  const size = (file: string): number => statSync(join(root, file)).size;
  return globSync(`test/**/*.${kind}.ts`, { cwd: root, exclude: ["test/fixtures/**"] })
    .filter((file) => paths.length === 0 || paths.some((path) => resolve(root, file).startsWith(resolve(root, path))))
    .sort((a, b) => size(b) - size(a));
}

async function runSuites(): Promise<void> {
  const plain = find("test");
  const browser = find("browser");
  const host = find("host");
  if (plain.length + browser.length + host.length === 0) throw new Error(`There are no tests in ${paths.join(", ")}.`);
  if (browser.length > 0 && !canProvideCodeServer()) {
    console.log("Skipping the browser tests: they need code-server, which micromamba provides on Linux and macOS.\n");
    totals.skipped += browser.splice(0).length;
  }
  if (browser.length > 0 || (host.length > 0 && env.FUSION_EDITOR === "code-server")) {
    provideCodeServer();
    provideBrowser();
  }

  // An editor keeps more than one core busy, so each lane prefers its own kind and two editors seldom meet.
  const editors = [...browser, ...host];
  const lane = async (own: string[], other: string[]): Promise<void> => {
    const next = (): string | undefined => own.shift() ?? other.shift();
    for (let file = next(); file; file = next()) await runFile(file);
  };
  await Promise.all([lane(editors, plain), lane(plain, editors)]);
}

await Promise.all([run("build", ["scripts/build.ts", "--clean"]), run("package", ["scripts/package.ts"])]);
const built = failures.length === 0;
if (paths.length === 0) {
  await run("lint", ["node_modules/@biomejs/biome/bin/biome", "check", "--error-on-warnings"]);
  await run("types", ["node_modules/typescript/bin/tsc"]);
}
if (built) await runSuites();

if (failures.length > 0) console.log(`Failed: ${failures.join(", ")}\n`);
console.log(`${totals.passed} passed, ${totals.failed} failed${totals.skipped ? `, ${totals.skipped} skipped` : ""}`);
process.exitCode = failures.length > 0 ? 1 : 0;
