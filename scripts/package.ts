import { existsSync } from "node:fs";
import { cp, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import { writeFile } from "atomically";
import { THIS_PLATFORM } from "../src/system/search/ripgrep.ts";
import { bundle, TARGETS, writeBundle } from "./bundle.ts";
import { nativeBundles, PLATFORMS } from "./native.ts";
import { NOTICES_FILE, notices } from "./notices.ts";
import { root } from "./provision.js";

const COPIED = ["package.json", ".vscodeignore", "LICENSE", "media", "resources"];
const PAGES = ["README.md", "CHANGELOG.md"];

/** The editor's extension page cannot follow links into the repository. */
function withoutRelativeLinks(markdown: string): string {
  return markdown.replace(/(!?)\[([^\]]*)\]\((?!https:|#)[^)]*\)/g, (_link, image, text) => (image ? "" : text));
}

const { values, positionals } = parseArgs({
  options: { target: { type: "string", multiple: true }, all: { type: "boolean" } },
  allowPositionals: true,
});
/** Without a target the package is for this machine, and keeps the plain name. */
const targets = values.all ? PLATFORMS : (values.target ?? [undefined]);
const unknown = values.target?.find((target) => !PLATFORMS.includes(target));
if (unknown !== undefined || (positionals.length > 0 && targets.length > 1)) {
  console.error(`Usage: npm run package -- [--target ${PLATFORMS.join("|")}]... [--all] [FILE, for one package]`);
  process.exit(2);
}

// Staged in a folder of its own, so that neither old chunks in dist/ nor another build can get into the package.
const stage = await mkdtemp(join(tmpdir(), "fusion-package-"));
try {
  const bundles = await Promise.all(TARGETS.filter((target) => target !== "cli").map(bundle));
  await Promise.all([
    ...bundles.map((built) => writeBundle(built, join(stage, "dist"))),
    ...COPIED.map((name) => cp(join(root, name), join(stage, name), { recursive: true })),
    ...PAGES.filter((name) => existsSync(join(root, name))).map(async (name) =>
      writeFile(join(stage, name), withoutRelativeLinks(await readFile(join(root, name), "utf8"))),
    ),
  ]);

  for (const target of targets) {
    const native = await nativeBundles(target ?? THIS_PLATFORM);
    for (const part of native) await writeBundle(part, join(stage, "dist"));
    await writeFile(join(stage, "dist", NOTICES_FILE), await notices([...bundles, ...native]));

    const packagePath = join(stage, "fusion.vsix");
    await createVSIX({
      cwd: stage,
      packagePath,
      target,
      dependencies: false,
      allowMissingRepository: true,
      // The stores scan for secrets too. A package for this machine is spared it, since it takes longer than all the rest.
      allowPackageAllSecrets: !target,
      allowPackageEnvFile: !target,
    });
    const file = resolve(positionals[0] ?? join(root, target ? `fusion-${target}.vsix` : "fusion.vsix"));
    await writeFile(file, await readFile(packagePath), { fsync: false });
    console.log(`Wrote ${file}`);
    for (const name of native.flatMap(({ files }) => [...files.keys()])) await rm(join(stage, "dist", name));
  }
} finally {
  await rm(stage, { recursive: true, force: true });
}
