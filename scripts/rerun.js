// Lets a checkout's dist/cli.js start on an old Node. Plain JavaScript for that reason, and no part of any package.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./provision.js";

/** Holds the path of the Node that ran the build. */
export const BUILD_NODE_FILE = join(root, "node_modules", ".cache", "fusion-node");

/** Runs this same call on the Node that ran the build, and returns its exit code. */
export async function rerun() {
  const node = existsSync(BUILD_NODE_FILE) ? readFileSync(BUILD_NODE_FILE, "utf8") : "";
  if (!existsSync(node)) {
    throw new Error(`This is Node ${process.versions.node}. Use Node 22.19 or later, or run \`npm run build\` again.`);
  }
  // The channel closes when this process is killed, which tells the other one to stop.
  const child = spawn(node, process.argv.slice(1), { stdio: [0, 1, 2, "ipc"] });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  const [code] = await once(child, "exit");
  return code ?? 1;
}
