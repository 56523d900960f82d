/** A program of its own. Its stdin closes only if the host dies, and it then ends the tree that the host left behind. */
import { text } from "node:stream/consumers";
import { endTree } from "./end-tree.ts";

const [pid, mark, startedAt] = process.argv.slice(2);
if (!mark || !(Number(pid) > 1)) throw new Error("Fusion starts this program itself.");
await text(process.stdin).catch(() => {});
await endTree({ pid: Number(pid), mark, startedAt: Number(startedAt) });
