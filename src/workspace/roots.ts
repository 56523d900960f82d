import { relative, resolve, sep } from "node:path";
import { realPath, within } from "../system/files/paths.ts";

/** The workspace's folders, and the names that files in them go by. */
export class Roots {
  readonly working: string;
  /** With links resolved. */
  readonly all: string[];
  /** The paths by which they were opened, where those lead through a link. */
  readonly aliases: string[];
  /** Each folder as it was opened, and with links resolved. */
  readonly folders: string[][];

  constructor(roots: readonly [string, ...string[]]) {
    this.working = realPath(resolve(roots[0]));
    this.all = [...new Set(roots.map((root) => realPath(resolve(root))))];
    this.aliases = roots.map((root) => resolve(root)).filter((root) => !this.all.includes(root));
    this.folders = roots.map((root) => [resolve(root), realPath(resolve(root))]);
  }

  /** The name of a path whose links are already resolved. */
  nameOf(real: string): string {
    return within(this.working, real) ?? real.replaceAll(sep, "/");
  }

  /** The innermost root that holds this resolved path, and the steps from there. */
  locate(real: string): { root: string; steps: string[] } | undefined {
    const [root] = this.all.filter((dir) => within(dir, real) !== undefined).sort((a, b) => b.length - a.length);
    return root === undefined ? undefined : { root, steps: relative(root, real).split(sep).filter(Boolean) };
  }

  absolute(name: string): string {
    return resolve(this.working, name);
  }
}
