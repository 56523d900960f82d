// Runs one `*.host.ts` file inside a real extension host: node test/support/editor/run-host.ts FILE
import { readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type Plugin, transform } from "esbuild";
import { profileArguments, writeSettings } from "../../../scripts/code-server.ts";
import { cacheDir, usesDesktopEditor } from "../../../scripts/provision.js";
import { cleanEnv, projectRoot } from "../process.ts";
import { tempDir } from "../temp.ts";
import { waitFor } from "../wait.ts";
import { QUIET_SETTINGS, startEditor } from "./index.ts";

const END_MARK = "Failures in the extension host:";
const DISPLAY_VARIABLES = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];

/** Bundled files still find what lies beside their sources. */
const keepLocations: Plugin = {
  name: "keep-locations",
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const meta = { dirname: dirname(path), filename: path, url: pathToFileURL(path).href };
      const define = { "import.meta": JSON.stringify(meta) };
      return { contents: (await transform(await readFile(path, "utf8"), { loader: "ts", define })).code };
    });
  },
};

/** The tests are an extension of their own, beside Fusion. */
async function buildTestExtension(file: string, reportPath: string): Promise<string> {
  const manifest = { name: "tests", publisher: "fusion", version: "0.0.0", engines: { vscode: "*" } };
  const folder = tempDir({ "package.json": JSON.stringify({ ...manifest, main: "tests.cjs" }) });
  const [quotedFile, report, mark] = [resolve(file), reportPath, END_MARK].map((text) => JSON.stringify(text));
  const mocha = createRequire(import.meta.url).resolve("mocha/lib/mocha.cjs");
  await build({
    stdin: {
      resolveDir: import.meta.dirname,
      contents: `import { runInHost } from "./in-host.ts";
        export const run = () => runInHost(() => import(${quotedFile}), ${report}, ${mark});`,
    },
    outfile: join(folder, "tests.cjs"),
    bundle: true,
    platform: "node",
    mainFields: ["module", "main"],
    alias: { mocha },
    external: ["vscode", mocha],
    plugins: [keepLocations],
  });
  return folder;
}

async function runOnDesktop(tests: string): Promise<void> {
  const { downloadAndUnzipVSCode, runTests } = await import("@vscode/test-electron");
  const vscodeExecutablePath = await downloadAndUnzipVSCode({ cachePath: join(cacheDir, "vscode") });
  const profile = tempDir();
  writeSettings(profile, "User", QUIET_SETTINGS);
  // runTests adds to this process's environment, so the user's own variables are unset one by one.
  const unset = Object.keys(process.env).filter((name) => !DISPLAY_VARIABLES.includes(name));
  await runTests({
    vscodeExecutablePath,
    extensionDevelopmentPath: [projectRoot, tests],
    extensionTestsPath: join(tests, "tests.cjs"),
    extensionTestsEnv: { ...Object.fromEntries(unset.map((name) => [name, undefined])), ...cleanEnv() },
    launchArgs: [tempDir(), ...profileArguments(profile), "--disable-telemetry", "--use-inmemory-secretstorage"],
  });
}

async function runInCodeServer(tests: string, ended: () => unknown): Promise<void> {
  const uri = `vscode-remote://remote${tests}`;
  const editor = await startEditor({
    payload: { extensionDevelopmentPath: uri, extensionTestsPath: `${uri}/tests.cjs` },
  });
  await waitFor(ended, "the tests in the extension host to end", 300_000).finally(() => editor.close());
}

const reportPath = join(tempDir(), "report.txt");
writeFileSync(reportPath, "");
const report = (): string[] => readFileSync(reportPath, "utf8").split(END_MARK);
const tests = await buildTestExtension(process.argv[2] as string, reportPath);
try {
  await (usesDesktopEditor() ? runOnDesktop(tests) : runInCodeServer(tests, () => report().length > 1));
} finally {
  console.log(report()[0]);
}
process.exitCode = report()[1]?.trim() === "0" ? 0 : 1;
