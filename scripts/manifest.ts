// Writes the settings of src/fusion/model/settings.ts into package.json.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { configuration } from "./configuration.ts";
import { root } from "./provision.js";

const path = join(root, "package.json");
const manifest = JSON.parse(await readFile(path, "utf8"));
manifest.contributes.configuration = configuration();
await writeFile(path, `${JSON.stringify(manifest, null, 2)}\n`);
