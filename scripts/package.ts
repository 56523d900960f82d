import { existsSync } from "node:fs";
import { cp, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { writeFile } from "atomically";
import { bundle, TARGETS, writeBundle } from "./bundle.ts";
import { NOTICES_FILE, notices } from "./notices.ts";
import { root } from "./provision.js";

const COPIED = ["package.json", ".vscodeignore", "LICENSE", "media", "resources"];
const PAGES = ["README.md", "CHANGELOG.md"];

/** The editor's extension page cannot follow links into the repository. */
function withoutRelativeLinks(markdown: string): string {
  return markdown.replace(/(!?)\[([^\]]*)\]\((?!https:|#)[^)]*\)/g, (_link, image, text) => (image ? "" : text));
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
  await writeFile(join(stage, "dist", NOTICES_FILE), await notices(bundles));

  const packagePath = join(stage, "fusion.vsix");
  await createVSIX({
    cwd: stage,
    packagePath,
    dependencies: false,
    allowMissingRepository: true,
    // The scan takes longer than all the rest, and .vscodeignore admits only bundles, icons and prompts.
    allowPackageAllSecrets: true,
    allowPackageEnvFile: true,
  });
  const target = resolve(process.argv[2] ?? join(root, "fusion.vsix"));
  await writeFile(target, await readFile(packagePath), { fsync: false });
  console.log(`Wrote ${target}`);
} finally {
  await rm(stage, { recursive: true, force: true });
}
