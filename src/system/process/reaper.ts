// A program of its own. Each line of its input holds the host's orders, and the input closes only if the host dies.
// It then carries out those of the last whole line.
import { writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { endTree } from "./end-tree.ts";
import type { Orders } from "./watch.ts";

let [trees, files]: Orders = [[], []];
for await (const line of createInterface(process.stdin)) if (line.endsWith("]]")) [trees, files] = JSON.parse(line);
await Promise.all(trees.map((tree) => endTree(tree)));
// A file that has been removed meanwhile is not made again.
await Promise.allSettled(files.map((file) => writeFile(file, String(Date.now()), { flag: "r+" })));
