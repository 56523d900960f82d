import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const NAMES = new Set(
  [
    "dist build out lib bin obj target coverage gen generated _build _site .build .cache .DS_Store",
    "node_modules bower_components .next .nuxt .output .svelte-kit .astro .angular .turbo .nx .vite .parcel-cache .swc",
    ".docusaurus .nyc_output .eslintcache .stylelintcache storybook-static test-results playwright-report next-env.d.ts",
    "__pycache__ .venv venv .tox .nox .eggs .pytest_cache .mypy_cache .ruff_cache .hypothesis .coverage htmlcov",
    "vendor .gradle .kotlin .dart_tool .zig-cache zig-out dist-newstyle .stack-work CMakeFiles Cargo.lock",
  ].flatMap((group) => group.split(" ")),
);
const FAMILIES =
  /^(cmake-build-|(dist|build)[-_])|^(coverage\.(xml|out)|lcov\.info)$|\.(o|a|so|dylib|class|py[co]|egg-info|tsbuildinfo|gcda|gcno|map)$/;

export function isBuildName(name: string): boolean {
  return NAMES.has(name) || FAMILIES.test(name);
}

/** True if this ignored path is one that a build or an install makes again. */
export function isBuildOutput(path: string): boolean {
  const source = path.replace(/(\.d\.ts|\.js)$/, ".ts");
  if (isBuildName(basename(path)) || (source !== path && existsSync(source))) return true;
  // Such a folder, as pytest's and Ruff's, ignores its own files when the project does not.
  const isInCache = isBuildName(basename(dirname(path))) && existsSync(join(dirname(path), "CACHEDIR.TAG"));
  return isInCache || isPythonEnvironment(path);
}

/** True for the files that `python -m venv` makes and that can make programs run. Without them it is no environment. */
export function setsUpPythonEnvironment(path: string): boolean {
  const [, dir] = /^(.*)\/(pyvenv\.cfg|bin\/activate[^/]*|lib\/[^/]+\/site-packages\/[^/]+\.pth)$/i.exec(path) ?? [];
  return dir !== undefined && isPythonEnvironment(dir);
}

function isPythonEnvironment(dir: string): boolean {
  return ["pyvenv.cfg", "bin/python"].every((name) => existsSync(join(dir, name)));
}
