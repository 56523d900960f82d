import module from "node:module";
import { setFlagsFromString } from "node:v8";

// The agent mostly waits, so these save memory at no cost in time. Set here, a flag that V8 has dropped stops nothing.
for (const flag of ["--optimize-for-size", "--no-turbofan"]) setFlagsFromString(flag);

// Everything else is loaded after this line, so that later starts skip compiling it.
module.enableCompileCache?.();

const [mode] = process.argv.slice(2);
if (mode === undefined) await (await import("./server.ts")).serve();
else await (await import("./utilities.ts")).runUtility(mode);
