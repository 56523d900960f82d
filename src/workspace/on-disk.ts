import { lstatSync, readdirSync, readFileSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { unlessMissing } from "../store/disk.ts";
import type { Work } from "../store/work.ts";
import { isVersionControl } from "../system/files/ignore-rules.ts";
import { realPath } from "../system/files/paths.ts";
import type { Roots } from "./roots.ts";
import { capture, kindAfter, kindOf } from "./snapshots/content.ts";
import { ABSENT, type PathState } from "./snapshots/entry.ts";
import type { Put } from "./snapshots/objects.ts";

export function statOf(path: string): Stats | undefined {
  return unlessMissing(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** 0 if there is nothing to be seen. */
export function changeTimeOf(path: string): number {
  return statOrNothing(path)?.ctimeMs ?? 0;
}

/** For a look that must not fail, whatever is wrong with the path. */
export function statOrNothing(path: string): Stats | undefined {
  try {
    return statOf(path);
  } catch {
    return undefined;
  }
}

/** On Windows and macOS, a file that was renamed only in case, or in how its accents are encoded, answers to its old name. */
function otherSpelling(path: string): string | undefined {
  const real = realPath(path);
  if (real === path || real.normalize().toLowerCase() !== path.normalize().toLowerCase()) return undefined;
  // Where spellings are told apart, one may be a link to the other.
  const isOwnLink = statOf(path)?.isSymbolicLink() && readdirSync(dirname(path)).includes(basename(path));
  return isOwnLink ? undefined : real;
}

/** Looks at single paths as they are now, whatever the ignore rules say, and never through a link. */
export class Disk {
  readonly roots: Roots;
  readonly #fileBytes: number;

  constructor(roots: Roots, fileBytes: number) {
    this.roots = roots;
    this.#fileBytes = fileBytes;
  }

  /** False outside the roots and within a repository's own data, whatever a stored chat says. */
  mayChange(name: string): boolean {
    const steps = this.roots.locate(this.roots.absolute(name))?.steps ?? [];
    return steps.length > 0 && !steps.some(isVersionControl);
  }

  /** With `put`, the content is stored as well. A folder counts as no file. */
  *entry(name: string, put?: Put): Work<PathState> {
    const path = this.roots.absolute(name);
    let stats: Stats | undefined;
    try {
      stats = this.#blockingParent(path) ? undefined : statOf(path);
    } catch (error) {
      return { ...ABSENT, kind: kindAfter(error, path) };
    }
    if (!stats || stats.isDirectory() || otherSpelling(path)) return ABSENT;
    const kind = kindOf(stats, this.#fileBytes);
    if (kind !== "file" && kind !== "link") return { ...ABSENT, kind };
    const content = yield* capture(path, kind, this.#fileBytes);
    if (typeof content === "string") return { ...ABSENT, kind: content };
    return { kind, mode: kind === "file" ? stats.mode & 0o7777 : 0, id: put ? yield* put(content) : content.id };
  }

  /** `undefined` unless it is a readable file of a size that snapshots take. */
  read(name: string): Buffer | undefined {
    const path = this.roots.absolute(name);
    try {
      return kindOf(lstatSync(path), this.#fileBytes) === "file" ? readFileSync(path) : undefined;
    } catch {
      return undefined;
    }
  }

  /** The name of something that keeps a file from being written here, and is not about to be deleted. */
  obstacle(name: string, deleted: ReadonlySet<string>): string | undefined {
    const path = this.roots.absolute(name);
    const parent = this.#blockingParent(path);
    const here = parent ? undefined : statOf(path);
    const folders = here?.isDirectory() ? [path] : [];
    const file = here && !here.isDirectory() ? otherSpelling(path) : parent;
    if (file && !deleted.has(this.roots.nameOf(file))) return this.roots.nameOf(file);
    for (const folder of folders)
      for (const child of readdirSync(folder, { withFileTypes: true })) {
        const inner = join(folder, child.name);
        if (child.isDirectory() && !isVersionControl(child.name)) folders.push(inner);
        else if (!deleted.has(this.roots.nameOf(inner))) return this.roots.nameOf(inner);
      }
    return undefined;
  }

  /** The deepest real folder on the way to `path`. */
  nearestFolder(path: string): string {
    const { root = dirname(path), steps = [] } = this.roots.locate(path) ?? {};
    let folder = root;
    for (const step of steps.slice(0, -1)) {
      if (!statOf(join(folder, step))?.isDirectory()) break;
      folder = join(folder, step);
    }
    return folder;
  }

  /** A file or link that stands where a folder on the way to `path` should be. */
  #blockingParent(path: string): string | undefined {
    const folder = this.nearestFolder(path);
    let next = path;
    while (dirname(next) !== folder) next = dirname(next);
    return next !== path && statOf(next) ? next : undefined;
  }
}
