// Loaded with `--import`: the process gets a SIGKILL just after the first call that KILL_AT names, as `FUNCTION PATTERN`.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const [name, pattern] = (process.env.KILL_AT as string).split(" ");
const original = fs[name];
fs[name] = (...args: unknown[]) => {
  const result = original(...args);
  if (args.some((arg) => typeof arg === "string" && new RegExp(pattern).test(arg)))
    process.kill(process.pid, "SIGKILL");
  return result;
};
syncBuiltinESMExports();
