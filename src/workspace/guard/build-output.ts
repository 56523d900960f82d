import { existsSync } from "node:fs";
import { basename } from "node:path";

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
  return isBuildName(basename(path)) || (source !== path && existsSync(source));
}
