// A program of its own. Each line of its input lists the host's process trees, and the input closes only if the host
// dies. It then ends the trees of the last line.
import { createInterface } from "node:readline";
import { endTree } from "./end-tree.ts";
import type { TreeIdentity } from "./table.ts";

let trees: TreeIdentity[] = [];
for await (const line of createInterface(process.stdin)) if (line.endsWith("]")) trees = JSON.parse(line);
await Promise.all(trees.map((tree) => endTree(tree)));
