import { spawnSync } from "node:child_process";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "../scripts/provision.js";
import { describeMachine } from "./support/table.ts";

const names = globSync("*/main.ts", { cwd: import.meta.dirname })
  .map(dirname)
  .sort();

// `live` calls real models and costs money, so it runs only when asked for.
const [first, ...rest] = process.argv.slice(2);
const chosen = first ? [first === "--live" ? "live" : first] : names.filter((name) => name !== "live");
if (!chosen.every((name) => names.includes(name))) {
  console.error(`There is no benchmark "${first}". The benchmarks are ${names.join(", ")}.`);
  process.exit(2);
}

function run(script: string, args: string[] = []): boolean {
  return spawnSync(process.execPath, [join(root, script), ...args], { stdio: "inherit" }).status === 0;
}

if (!run("scripts/build.ts")) process.exit(1);
console.log(`Measured on ${describeMachine()}.\n`);
for (const name of chosen) {
  console.log(`## ${name}\n`);
  if (!run(`bench/${name}/main.ts`, rest)) process.exitCode = 1;
}
