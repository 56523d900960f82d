import { mkdir, readFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { writeFile } from "atomically";
import { type BuildOptions, build, type Plugin, transform } from "esbuild";
import { root } from "./provision.js";

/** More than half of zod is translations, which bundling cannot drop and Fusion does not use. */
const englishOnly: Plugin = {
  name: "english-only",
  setup(bundler) {
    bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

/**
 * esbuild copies a CommonJS module's own properties for each file that imports it, which for VS Code's API doubles the
 * time to activate. This stand-in inherits the API, so there is nothing to copy.
 */
const inheritedVscode: Plugin = {
  name: "inherited-vscode",
  setup(bundler) {
    const namespace = "inherited";
    bundler.onResolve({ filter: /^vscode$/ }, ({ path, namespace: importer }) =>
      importer === namespace ? { path, external: true } : { path, namespace },
    );
    bundler.onLoad({ filter: /^vscode$/, namespace }, () => ({
      contents: 'module.exports = Object.create(require("vscode"));',
    }));
  },
};

/** The core imports these, and each takes 5 to 40 ms to set itself up, though showing a chat needs none of them. */
const SLOW_LIBRARIES = /^(@agentclientprotocol\/sdk\/unstable|marked|minimatch|smol-toml|yaml)$/;

/** Runs a slow library when one of its exports is first used, and not when it is imported. */
const deferredLibraries: Plugin = {
  name: "deferred-libraries",
  setup(bundler) {
    const namespace = "deferred";
    bundler.onResolve({ filter: SLOW_LIBRARIES, namespace: "file" }, ({ path, importer }) =>
      importer.startsWith(join(root, "src")) ? { path, namespace } : undefined,
    );
    bundler.onResolve({ filter: SLOW_LIBRARIES, namespace }, ({ path }) =>
      bundler.resolve(path, { kind: "import-statement", resolveDir: root }),
    );
    bundler.onLoad({ filter: SLOW_LIBRARIES, namespace }, ({ path }) => ({
      contents: `let library;
        const get = (_, name) => (name === "__esModule" ? undefined : (library ??= require("${path}"))[name]);
        module.exports = Object.create(new Proxy({}, { get }));`,
    }));
  },
};

const node: BuildOptions = { platform: "node", target: "node22" };
const esm: BuildOptions = {
  ...node,
  banner: { js: 'import{createRequire as __require}from"node:module";const require=__require(import.meta.url);' },
};

const targets: Record<string, BuildOptions> = {
  builtin: { ...esm, entryPoints: { "builtin/main": "src/builtin/main.ts" }, chunkNames: "builtin/[name]-[hash]" },
  bridge: { ...esm, entryPoints: { bridge: "src/mcp/bridge.ts" } },
  reaper: { ...esm, entryPoints: { reaper: "src/system/process/reaper.ts" } },
  cli: {
    ...esm,
    entryPoints: { cli: "src/cli/main.ts" },
    chunkNames: "cli/[name]-[hash]",
    plugins: [deferredLibraries],
  },
  extension: {
    ...node,
    entryPoints: { extension: "src/editor/extension.ts" },
    chunkNames: "extension/[name]-[hash]",
    outExtension: { ".js": ".cjs" },
    plugins: [deferredLibraries],
  },
  webview: {
    entryPoints: { "webview/main": "src/webview/main.tsx" },
    target: "chrome130",
    chunkNames: "webview/[name]-[hash]",
    assetNames: "webview/[name]",
    loader: { ".ttf": "file" },
  },
};

const PROGRAM = /^cli\.js$|\/rg$/;

export const TARGETS = Object.keys(targets);

export interface Bundle {
  /** By path within `dist/`. */
  files: Map<string, Uint8Array>;
  /** The source files of which something is in the output, relative to the root. */
  inputs: string[];
  /** The licence of what is in it and is no npm package. */
  notice?: string;
}

/** esbuild splits only ES modules, and VS Code loads CommonJS much faster, so the extension is converted afterwards. */
async function toCommonJs(code: string): Promise<Uint8Array> {
  const options = { format: "cjs", platform: "node", minify: true, supported: { "dynamic-import": false } } as const;
  // CommonJS has no `import.meta`. Libraries hand its `url` to `createRequire`, which takes a path too.
  const define = { "import.meta.url": "__filename" };
  return Buffer.from((await transform(code, { ...options, define })).code);
}

export async function bundle(target: string): Promise<Bundle> {
  if (!targets[target]) throw new Error(`There is no target "${target}". The targets are ${TARGETS.join(", ")}.`);
  const { outputFiles, metafile } = await build({
    ...targets[target],
    absWorkingDir: root,
    outdir: "dist",
    bundle: true,
    format: "esm",
    splitting: true,
    minify: true,
    legalComments: "none",
    write: false,
    metafile: true,
    logLevel: "error",
    mainFields: ["module", "main"],
    plugins: [englishOnly, inheritedVscode, ...(targets[target].plugins ?? [])],
  });
  const files = new Map<string, Uint8Array>();
  for (const file of outputFiles) {
    const contents = file.path.endsWith(".cjs") ? await toCommonJs(file.text) : file.contents;
    files.set(relative(join(root, "dist"), file.path), contents);
  }
  return { files, inputs: Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)) };
}

/** Files are replaced whole and only when they differ, so a build never disturbs a running copy. */
export async function writeBundle({ files }: Bundle, folder: string): Promise<void> {
  for (const [name, contents] of files) {
    const path = join(folder, name);
    const old = await readFile(path).catch(() => undefined);
    if (old?.equals(contents)) continue;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, Buffer.from(contents), { fsync: false, mode: PROGRAM.test(name) ? 0o755 : 0o644 });
  }
}
