import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { installExtension } from "../../../scripts/code-server.ts";
import { cleanEnv, projectRoot } from "../process.ts";
import { tempDir } from "../temp.ts";

/** Keeps the editor from asking any marketplace. */
export const NO_GALLERY = { EXTENSIONS_GALLERY: "{}" };

let built: Promise<string> | undefined;
let installed: Promise<string> | undefined;

async function build(): Promise<string> {
  const vsix = join(tempDir(), "fusion.vsix");
  await promisify(execFile)(process.execPath, [join(projectRoot, "scripts/package.ts"), vsix]);
  return vsix;
}

/** The package named by FUSION_VSIX, or else one built from the sources, once for this process. */
export function packagePath(): Promise<string> {
  built ??= process.env.FUSION_VSIX ? Promise.resolve(process.env.FUSION_VSIX) : build();
  return built;
}

/** The extensions folder into which the editor has installed the package. Copy from it; do not run in it. */
export function installedExtensions(): Promise<string> {
  const shared = process.env.FUSION_INSTALLED;
  installed ??= shared ? Promise.resolve(shared) : packagePath().then(install);
  return installed;
}

async function install(vsix: string): Promise<string> {
  const profile = tempDir();
  await installExtension(profile, vsix, cleanEnv(NO_GALLERY));
  return join(profile, "extensions");
}
