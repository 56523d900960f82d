import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { digest } from "../system/digest.ts";
import type { ConfigFile } from "./config-document.ts";

export function configFileOf({ config }: { config?: string }): ConfigFile {
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "fusion", "config.json");
  return { path: resolve(config ?? usual), required: config !== undefined };
}

export function defaultStateDir(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  return join(XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), ".local", "state"), "fusion");
}

/** Where one folder's chats and permission rules are kept. `root` has its links resolved. */
export function folderStateDir(stateDir: string, root: string): string {
  const name = basename(root).replace(/[^\w-]/g, "_");
  return join(stateDir, "workspaces", `${name.slice(0, 24)}-${digest(root).slice(0, 16)}`);
}
