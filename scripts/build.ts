import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeFile } from "atomically";
import { type BuildOptions, build } from "esbuild";

const root = join(import.meta.dirname, "..");

const node: BuildOptions = { platform: "node", target: "node22" };
const esm: BuildOptions = {
  ...node,
  format: "esm",
  splitting: true,
  banner: { js: 'import{createRequire as __require}from"node:module";const require=__require(import.meta.url);' },
};

const targets: Record<string, BuildOptions> = {
  builtin: { ...esm, entryPoints: { "builtin/main": "src/builtin/main.ts" }, chunkNames: "builtin/[name]-[hash]" },
  bridge: { ...esm, entryPoints: { bridge: "src/mcp/bridge.ts" } },
  cli: { ...esm, entryPoints: { cli: "src/cli/main.ts" }, chunkNames: "cli/[name]-[hash]" },
  extension: {
    ...node,
    entryPoints: { extension: "src/editor/extension.ts" },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    external: ["vscode"],
  },
  webview: {
    entryPoints: { "webview/main": "src/webview/main.tsx" },
    format: "esm",
    splitting: true,
    target: "chrome130",
    chunkNames: "webview/[name]-[hash]",
    assetNames: "webview/[name]",
    loader: { ".ttf": "file" },
  },
};

/** Files are replaced whole and only when they differ, so a build never disturbs a running copy. */
async function buildTarget(name: string): Promise<void> {
  const { outputFiles = [] } = await build({
    absWorkingDir: root,
    outdir: "dist",
    bundle: true,
    minify: true,
    write: false,
    logLevel: "error",
    mainFields: ["module", "main"],
    ...targets[name],
  });
  for (const { path, contents } of outputFiles) {
    const old = await readFile(path).catch(() => undefined);
    if (old?.equals(contents)) continue;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, Buffer.from(contents), { fsync: false, mode: path.endsWith("cli.js") ? 0o755 : 0o644 });
  }
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(targets);
const results = await Promise.allSettled(chosen.map(buildTarget));
if (results.some(({ status }) => status === "rejected")) process.exitCode = 1;
