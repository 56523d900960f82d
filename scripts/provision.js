// Plain JavaScript without dependencies: this runs in a fresh clone on Node 20.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = join(dirname(fileURLToPath(import.meta.url)), "..");
export const cacheDir = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "fusion-dev");

const windows = process.platform === "win32";
const editorPrefix = join(cacheDir, "code-server");

export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const endings = windows ? [".exe", ".cmd"] : [""];
  const paths = names.flatMap((name) => folders.flatMap((folder) => endings.map((end) => join(folder, name + end))));
  return paths.find(existsSync);
}

function run(command, args, shell = windows) {
  console.error(`> ${command} ${args.join(" ")}`);
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], shell });
  if (status !== 0) throw new Error(`${command} failed: ${error?.message ?? `exit code ${status}`}`);
}

/** With the npm that the user called, which need not be the first on the PATH. */
function npm(args) {
  const called = process.env.npm_execpath;
  if (called?.endsWith("npm-cli.js")) run(process.execPath, [called, ...args], false);
  else run("npm", args);
}

/** conda-forge has no code-server for Windows. */
export function canProvideCodeServer() {
  return existsSync(editorPrefix) || (!windows && findProgram("micromamba") !== undefined);
}

/** The command line that starts code-server, which is VS Code in a browser and brings its own Node 22. */
export function provideCodeServer() {
  const command = [join(editorPrefix, "bin/node"), join(editorPrefix, "share/code-server/out/node/entry.js")];
  if (command.every(existsSync)) return command;
  if (!canProvideCodeServer()) throw new Error("code-server comes from conda-forge: install micromamba and try again.");
  run("micromamba", ["create", "--yes", "--quiet", "--prefix", editorPrefix, "-c", "conda-forge", "code-server"]);
  return command;
}

/** A program from the CPU build of a conda-forge package, or nothing where micromamba cannot provide it. */
function provideModelServer(name, programName) {
  const prefix = join(cacheDir, name);
  const program = join(prefix, "bin", programName);
  if (existsSync(program)) return program;
  if (windows || !findProgram("micromamba")) return undefined;
  run("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge", `${name}=*=cpu*`]);
  return program;
}

export const provideLlamaServer = () => provideModelServer("llama.cpp", "llama-server");
export const provideOllama = () => provideModelServer("ollama", "ollama");

/** A Node that runs TypeScript files and the built-in agent. */
export function provideNode() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return process.execPath;
  if (canProvideCodeServer()) return provideCodeServer()[0];
  throw new Error(`This is Node ${process.versions.node}. Install Node 22.19 or later, or micromamba to provide it.`);
}

export function provideDependencies() {
  const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const { devDependencies, optionalDependencies } = manifestOf(root);
  const installed = Object.entries({ ...devDependencies, ...optionalDependencies }).every(([name, version]) => {
    if (name.includes("-win32-") && !name.endsWith(`-${process.platform}-${process.arch}`)) return true;
    const folder = join(root, "node_modules", name);
    return existsSync(join(folder, "package.json")) && manifestOf(folder).version === version;
  });
  const flags = [
    "--global=false",
    "--include=dev",
    "--include=optional",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
  ];
  if (!installed) npm(["ci", ...flags]);
}

/** The program of this version of npm. */
export function provideNpm(version) {
  const prefix = join(cacheDir, `npm-${version}`);
  const program = join(prefix, "node_modules/npm/bin/npm-cli.js");
  if (!existsSync(program)) npm(["install", "--prefix", prefix, "--no-audit", "--no-fund", `npm@${version}`]);
  return program;
}

function findBrowser() {
  const mac = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
  const found = findProgram("chromium", "chromium-browser", "google-chrome", "google-chrome-stable");
  return process.env.FUSION_BROWSER || found || [mac].find(existsSync);
}

/** Installs Debian's packages only where that needs no password, as in a container. */
function installAsRoot(packages) {
  if (process.getuid?.() !== 0 || !findProgram("apt-get")) return;
  run("apt-get", ["update", "-qq"]);
  run("apt-get", ["install", "-qq", "--yes", "--no-install-recommends", ...packages]);
}

/** Gives a PATH that has what Linux's sandbox needs. */
export function provideSandbox() {
  const prefix = join(cacheDir, "sandbox");
  const isThere = () => findProgram("bwrap") && findProgram("socat");
  const isProvided = existsSync(join(prefix, "bin/bwrap"));
  if (!isThere() && !isProvided) installAsRoot(["bubblewrap", "socat"]);
  if (isThere()) return process.env.PATH;
  if (!isProvided) {
    if (!findProgram("micromamba")) throw new Error("Install bubblewrap and socat, or micromamba to provide them.");
    run("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge", "bubblewrap", "socat"]);
  }
  return process.env.PATH + delimiter + join(prefix, "bin");
}

/** Wine runs only programs for this machine's processor, and conda-forge's for Windows are for x64. */
export function canProvideWine() {
  const hasWine = findProgram("wine") || (process.getuid?.() === 0 && findProgram("apt-get"));
  return Boolean(process.platform === "linux" && process.arch === "x64" && hasWine && findProgram("micromamba"));
}

/** Installs Wine, and gives the paths of Windows' own builds of Node and PowerShell. */
export function provideWine() {
  if (!canProvideWine()) throw new Error("This needs Linux on x64, with Wine and micromamba.");
  if (!findProgram("wine")) installAsRoot(["wine", "wine64"]);
  const provide = (name, spec, file) => {
    const prefix = join(cacheDir, "windows", name);
    const flags = ["--yes", "--quiet", "--no-deps", "--platform", "win-64", "-c", "conda-forge"];
    if (!existsSync(join(prefix, file))) run("micromamba", ["create", ...flags, "--prefix", prefix, spec]);
    return join(prefix, file);
  };
  return {
    node: provide("node", "nodejs=22", "node.exe"),
    powershell: provide("powershell", "powershell=7.5", "powershell/pwsh.exe"),
  };
}

export function provideBrowser() {
  if (!findBrowser()) installAsRoot(["chromium", "fonts-dejavu-core"]);
  const browser = findBrowser();
  if (!browser) throw new Error("Install Chromium or Chrome, or set FUSION_BROWSER to its program.");
  return browser;
}

/** Desktop VS Code needs a download and a display. FUSION_EDITOR, `desktop` or `code-server`, overrides the choice. */
export function usesDesktopEditor() {
  if (process.env.FUSION_EDITOR) return process.env.FUSION_EDITOR === "desktop";
  const display = process.platform !== "linux" || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
  return display && !existsSync(editorPrefix);
}
