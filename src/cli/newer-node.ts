import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import which from "which";
import { isSupportedNode, SIGNALS } from "./runtime.ts";

/** Runs this same call on a Node that is new enough, and returns its exit code. */
export async function rerunOnNewerNode(home: string): Promise<number> {
  const builtWith = await readFile(join(home, "node_modules", ".cache", "fusion-node"), "utf8").catch(() => undefined);
  const providedForTheBuild = join(
    process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
    "fusion-dev/code-server/bin/node",
  );
  const node = [builtWith, ...(which.sync("node", { all: true, nothrow: true }) ?? []), providedForTheBuild].find(
    (path) => path && isSupportedNode(spawnSync(path, ["--version"], { encoding: "utf8" }).stdout ?? ""),
  );
  if (!node)
    throw new Error(`This is Node ${process.versions.node}, and Fusion needs Node 22.19 or later on the PATH.`);
  // The channel closes when this process is killed, which tells the other one to stop.
  const child = spawn(node, process.argv.slice(1), { stdio: [0, 1, 2, "ipc"] });
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  const [code] = await once(child, "exit");
  return code ?? 1;
}
