import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** What may be a secret, and the proxy, since only the sandbox's own can be reached. */
const LEFT_OUT = /auth|password|token|secret|key|^\s*[\w-]*proxy\s*=|:\/\/[^/]*@/i;

/**
 * Points tools at a cache of the sandbox's own, so that nothing a free command wrote is later run outside it. What the
 * user has downloaded and tools only read (crates, Go modules, browsers, package managers) is used where it is.
 */
export function cacheVariables(cache: string, home: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const usersCache = env.XDG_CACHE_HOME || join(home, ".cache");
  const downloads = {
    COREPACK_HOME: "node/corepack",
    PLAYWRIGHT_BROWSERS_PATH: "ms-playwright",
    HF_HOME: "huggingface",
  };
  const kept = Object.entries(downloads)
    .map(([name, folder]) => [name, env[name] ?? join(usersCache, folder)] as const)
    .filter(([, path]) => existsSync(path));
  return {
    ...Object.fromEntries(kept),
    XDG_CACHE_HOME: cache,
    npm_config_cache: join(cache, "npm"),
    // As `npm_config_devdir`, it would have npm print a warning with every command.
    npm_package_config_node_gyp_devdir: join(cache, "node-gyp"),
    npm_config_update_notifier: "false",
    GOCACHE: join(cache, "go-build"),
    PIP_CACHE_DIR: join(cache, "pip"),
    UV_CACHE_DIR: join(cache, "uv"),
    CCACHE_DIR: join(cache, "ccache"),
  };
}

/** The user's `.npmrc` is hidden for its tokens, but also names the registry. Writes the rest of it to `copy`. */
export function copyNpmSettings(original: string, copy: string): void {
  const lines = existsSync(original) ? readFileSync(original, "utf8").split("\n") : [];
  writeFileSync(copy, lines.filter((line) => !LEFT_OUT.test(line)).join("\n"));
}
