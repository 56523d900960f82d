import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { IgnoreRules } from "../../system/files/ignore-rules.ts";
import { repositoryOf } from "../../system/files/repository.ts";
import { statOrNothing } from "../on-disk.ts";

/** People give these names to their own files too. */
const WORDS = new Set("dist build out lib bin obj target coverage gen generated vendor".split(" "));
const FOLDER_WORDS = /^(dist|build)[-_]/;
const NAMES = new Set(
  [
    "_build _site .build .cache .DS_Store",
    "node_modules bower_components .next .nuxt .output .svelte-kit .astro .angular .turbo .nx .vite .parcel-cache .swc",
    ".docusaurus .nyc_output .eslintcache .stylelintcache storybook-static test-results playwright-report next-env.d.ts",
    "__pycache__ .venv venv .tox .nox .eggs .pytest_cache .mypy_cache .ruff_cache .hypothesis .coverage htmlcov",
    ".gradle .kotlin .dart_tool .zig-cache zig-out dist-newstyle .stack-work CMakeFiles Cargo.lock",
  ].flatMap((group) => group.split(" ")),
);
const FAMILIES =
  /^cmake-build-|^(coverage\.(xml|out)|lcov\.info)$|\.(o|a|so|dylib|class|py[co]|egg-info|tsbuildinfo|gcda|gcno|map)$/;
/** Only a rule for all of a folder ignores this name. */
const ANY_NAME = "\u{10FFFF}";

function isToolsName(name: string): boolean {
  return NAMES.has(name) || FAMILIES.test(name);
}

export function isBuildName(name: string, isFolder = true): boolean {
  return isToolsName(name) || WORDS.has(name) || (isFolder && FOLDER_WORDS.test(name));
}

/** By the steps to a file alone, for one that is not ignored. */
export function isAmongBuildFiles(steps: string[]): boolean {
  return steps.some((step, index) => isBuildName(step, index < steps.length - 1));
}

/**
 * True if this ignored path is one that a build or an install makes again. In a folder that is ignored whole, such as
 * `scratch`, no rule has picked out a `lib`, so a plain word says nothing there.
 */
export function isBuildOutput(path: string, isInIgnoredFolder = false): boolean {
  const [dir, name] = [dirname(path), basename(path)];
  const source = path.replace(/(\.d\.ts|\.js)$/, ".ts");
  if (isToolsName(name) || (source !== path && existsSync(source))) return true;
  const isNamedSo = isBuildName(name, !statOrNothing(path)?.isFile());
  if (isNamedSo && (isCache(path) || !(isInIgnoredFolder || ignoresAllIn(dir)))) return true;
  // Such a folder, as pytest's and Ruff's, ignores its own files when the project does not.
  return isCache(dir) || isPythonEnvironment(path);
}

function isCache(dir: string): boolean {
  return isBuildName(basename(dir)) && existsSync(join(dir, "CACHEDIR.TAG"));
}

/** A repository's top that lists only what git keeps, and a build folder, do hold build output. */
function ignoresAllIn(dir: string): boolean {
  return repositoryOf(dir) !== dir && !isBuildName(basename(dir)) && IgnoreRules.ofRoot(dir).ignores(ANY_NAME, true);
}

/** True for the files that `python -m venv` makes and that can make programs run. Without them it is no environment. */
export function setsUpPythonEnvironment(path: string): boolean {
  const [, dir] = /^(.*)\/(pyvenv\.cfg|bin\/activate[^/]*|lib\/[^/]+\/site-packages\/[^/]+\.pth)$/i.exec(path) ?? [];
  return dir !== undefined && isPythonEnvironment(dir);
}

function isPythonEnvironment(dir: string): boolean {
  return ["pyvenv.cfg", "bin/python"].every((name) => existsSync(join(dir, name)));
}
