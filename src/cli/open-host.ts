import { once } from "node:events";
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { TerminalCommand } from "../acp/editor-abilities.ts";
import type { Config } from "../fusion/model/settings.ts";
import type { Host } from "../host/contract.ts";
import { createHost } from "../host/host.ts";
import { loadConfig, saveSetting } from "./config-file.ts";
import { warn } from "./output.ts";
import { configFileOf, defaultStateDir, folderStateDir } from "./places.ts";
import type { Place } from "./verb.ts";

/** The options that every verb takes. */
export interface CommonOptions {
  config?: string;
  state?: string;
  permissions?: Config["permissions"];
  verbose?: boolean;
  trace?: boolean;
}

export function openHost(home: string, options: CommonOptions, place: Place): Host {
  const file = configFileOf(options);
  // Read once: the file may lie in the workspace, where an agent could otherwise widen its own permissions.
  const stored = loadConfig(file, place.warn ?? warn);
  let config = {
    ...stored,
    permissions: options.permissions ?? stored.permissions,
    mcpServers: { ...stored.mcpServers, ...place.mcpServers },
  };
  const globalDir = resolve(options.state ?? defaultStateDir());
  const quiet = (): void => {};
  return createHost({
    home,
    roots: place.roots,
    headStart: place.headStart,
    stateDir: folderStateDir(globalDir, realpathSync.native(place.roots[0])),
    globalDir,
    configFile: file.path,
    config: () => config,
    async saveDefault(key, value) {
      await saveSetting(file.path, key, value);
      config = { ...config, [key]: value };
    },
    fetch: async (url, init) => (await import("./network.ts")).fetchAsUser(url, init),
    oneRun: place.asks !== "client",
    attended: place.asks !== "nobody",
    editor: place.asks === "terminal" ? { runInTerminal } : undefined,
    log: { info: options.verbose || options.trace ? warn : quiet, trace: options.trace ? warn : quiet },
  });
}

/** Lends this terminal to an agent's own sign-in. Its output goes to stderr, since stdout is for the result. */
async function runInTerminal(
  { command, args, env, cwd }: TerminalCommand,
  signal: AbortSignal,
): Promise<number | undefined> {
  const { spawn } = await import("cross-spawn");
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio: [0, 2, 2], signal });
  const [code] = await once(child, "exit");
  return code ?? undefined;
}
