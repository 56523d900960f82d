import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { THIS_PLATFORM } from "../src/system/search/ripgrep.ts";
import { type Bundle, bundle, TARGETS, writeBundle } from "./bundle.ts";
import { nativeBundles } from "./native.ts";
import { NOTICES_FILE, notices } from "./notices.ts";
import { root } from "./provision.js";
import { BUILD_NODE_FILE } from "./rerun.js";

const { values, positionals } = parseArgs({ options: { clean: { type: "boolean" } }, allowPositionals: true });
const dist = join(root, "dist");
if (values.clean) await rm(dist, { recursive: true, force: true });

// Started on an old Node, this checkout's command line reruns itself on the one that built it.
await mkdir(dirname(BUILD_NODE_FILE), { recursive: true });
await writeFile(BUILD_NODE_FILE, process.execPath);

const native = await nativeBundles(THIS_PLATFORM);
for (const part of native) await writeBundle(part, dist);

const built: Bundle[] = [];
await Promise.all(
  (positionals.length > 0 ? positionals : TARGETS).map(async (target) => {
    try {
      const result = await bundle(target);
      await writeBundle(result, dist);
      built.push(result);
    } catch (error) {
      console.error(`${target}: ${String(error).split("\n")[0]}`);
      process.exitCode = 1;
    }
  }),
);
if (built.length === TARGETS.length) await writeFile(join(dist, NOTICES_FILE), await notices([...built, ...native]));
