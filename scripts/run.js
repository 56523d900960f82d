// Provides Node 22 and the dependencies, then runs a TypeScript file with them: node scripts/run.js FILE [ARGS]
import { spawn } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { provideDependencies, provideNode, root } from "./provision.js";

try {
  const node = provideNode();
  process.env.PATH = dirname(node) + delimiter + process.env.PATH;
  provideDependencies();
  const child = spawn(node, process.argv.slice(2), { cwd: root, stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  child.on("exit", (code) => process.exit(code ?? 1));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
