import module from "node:module";

// Everything else is loaded after this line, so that later starts skip compiling it.
module.enableCompileCache?.();

const [mode] = process.argv.slice(2);
if (mode === undefined) await (await import("./server.ts")).serve();
else await (await import("./utilities.ts")).runUtility(mode);
