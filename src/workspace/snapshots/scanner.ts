import { lstatSync, readdirSync, type Stats } from "node:fs";
import { sep } from "node:path";
import type { Work } from "../../store/work.ts";
import { digest } from "../../system/digest.ts";
import { isCredential } from "../../system/files/credentials.ts";
import { IgnoreRules, isVersionControl } from "../../system/files/ignore-rules.ts";
import { capture, contentOf, kindAfter, kindOf } from "./content.ts";
import { encodeFolder, hasBytes, type PathState } from "./entry.ts";
import { type Limits, megabytes, Refusal } from "./limits.ts";
import type { Put } from "./objects.ts";

/** One path as it was last seen. An empty `id` means that its content has yet to be stored. */
export interface Seen extends PathState {
  name: string;
  /** The whole `st_mode`. If the content changes, so does this or one of the next four fields. */
  type: number;
  size: number;
  mtime: number;
  ctime: number;
  inode: number;
  /** It was read long enough after its last change that any further one must show in its times. */
  settled: boolean;
  /** For a folder: the ignore rules under which `children` were judged. */
  rules: string;
  children: Seen[] | undefined;
}

export function unseen(name: string): Seen {
  return {
    name,
    kind: "absent",
    mode: 0,
    id: "",
    type: 0,
    size: 0,
    mtime: 0,
    ctime: 0,
    inode: 0,
    settled: false,
    rules: "",
    children: undefined,
  };
}

export interface ScanOptions {
  limits: Limits;
  /** Folders that count as ignored: Fusion's own storage, and roots within other roots. */
  excluded: ReadonlySet<string>;
  /** Given when objects may have been lost since the last scan. */
  isStored?: (id: string) => boolean;
}

const NO_THROW = { throwIfNoEntry: false } as const;
const STEPS_BETWEEN_PAUSES = 128;

/** One pass over the disk. `survey` finds what changed and is cheap, so a tree is refused before any of it is stored. */
export class Scan {
  /**
   * The work that this scan did, counted in files of ordinary size. It decides whether a scan cache is worth saving.
   */
  effort = 0;
  /** Some folder's ignore rules are new, or not what they were. */
  rulesChanged = false;
  /** The folders that hold a `.git`. */
  readonly repositories: string[] = [];
  readonly #options: ScanOptions;
  #entries = 0;
  #bytes = 0;

  constructor(options: ScanOptions) {
    this.#options = options;
  }

  /** How many files and folders it has met. */
  get entries(): number {
    return this.#entries;
  }

  *survey(root: Seen, dir: string): Work {
    root.kind = "folder";
    yield* this.#surveyFolder(root, dir, () => IgnoreRules.ofRoot(dir));
  }

  /** Stores what `survey` found changed, children before their folder. */
  *store(seen: Seen, path: string, put: Put): Work {
    if (seen.kind === "folder") {
      const children = seen.children ?? [];
      for (const child of children) if (isUnstored(child)) yield* this.store(child, path + sep + child.name, put);
      const present = children.filter(({ kind }) => kind !== "absent");
      seen.id = yield* put(contentOf(encodeFolder(present.map((child) => [child.name, child]))));
    } else if (seen.kind === "file" || seen.kind === "link") {
      const now = Date.now();
      const content = yield* capture(path, seen.kind, this.#options.limits.fileBytes);
      seen.settled = typeof content !== "string" && isSettled(seen, now);
      if (typeof content === "string") seen.kind = content;
      else seen.id = yield* put(content);
      this.effort += 1 + seen.size / 16_384;
    }
    yield;
  }

  /** Surveys and stores one file, whatever the ignore rules say. */
  *single(seen: Seen, path: string, put: Put): Work<PathState> {
    this.#look(seen, path, undefined, true);
    this.#checkLimits();
    if (hasBytes(seen) && !seen.id) yield* this.store(seen, path, put);
    if (++this.#entries % STEPS_BETWEEN_PAUSES === 0) yield;
    return seen;
  }

  *#surveyFolder(folder: Seen, dir: string, rulesFor: (names: string[]) => IgnoreRules): Work {
    const names = list(folder, dir);
    if (!names) return;
    const rules = rulesFor(names);
    const children = reconcile(folder, names);
    const { key } = rules;
    const judged = folder.rules === key;
    if (!judged) folder.rules = "";
    this.rulesChanged ||= !judged;
    const prefix = dir + sep;
    for (const child of children) {
      if (child.name === ".git") this.repositories.push(dir);
      if (this.#look(child, prefix + child.name, rules, judged)) folder.id = "";
      if (child.kind === "folder") {
        const path = prefix + child.name;
        const rulesOfChild = (inner: string[]): IgnoreRules =>
          rules.enter(path, child.name, (file) => inner.includes(file));
        yield* this.#surveyFolder(child, path, rulesOfChild);
        if (!child.id) folder.id = "";
      }
      if (++this.#entries % STEPS_BETWEEN_PAUSES === 0) yield;
      this.#checkLimits();
    }
    folder.rules = key;
    if (this.#options.isStored?.(folder.id) === false) folder.id = "";
  }

  /** Brings `seen` up to date, and says whether its row in the folder may have changed. */
  #look(seen: Seen, path: string, rules: IgnoreRules | undefined, judged: boolean): boolean {
    let stats: Stats | undefined;
    try {
      stats = isVersionControl(seen.name) ? undefined : lstatSync(path, NO_THROW);
      if (!stats) return become(seen, seen.name.includes("\uFFFD") ? "unreadable" : "absent");
    } catch (error) {
      return become(seen, kindAfter(error, path));
    }
    const { limits, excluded, isStored } = this.#options;
    let changed = stats.mode !== seen.type;
    if (changed || !judged) {
      const kind = kindOf(stats, limits.fileBytes);
      const ignored = excluded.has(path) || isCredential(path) || rules?.ignores(seen.name, kind === "folder") === true;
      changed ||= ignored !== (seen.kind === "ignored");
      if (changed) become(seen, ignored ? "ignored" : kind, stats);
    }
    if (seen.kind === "ignored" || seen.kind === "special" || seen.kind === "folder") return changed;
    if (!changed && seen.settled && isUnchanged(seen, stats) && (!hasBytes(seen) || isStored?.(seen.id) !== false)) {
      if (seen.kind === "file") this.#bytes += seen.size;
      return false;
    }
    become(seen, kindOf(stats, limits.fileBytes), stats);
    if (seen.kind === "file") this.#bytes += seen.size;
    if (seen.kind === "large") Object.assign(seen, { id: fingerprint(stats), settled: true });
    return true;
  }

  #checkLimits(): void {
    const { entries, treeBytes } = this.#options.limits;
    if (this.#entries <= entries && this.#bytes <= treeBytes) return;
    const limit = this.#bytes > treeBytes ? megabytes(treeBytes) : `${entries.toLocaleString("en-US")} files`;
    throw new Refusal(
      `File snapshots are off: this workspace holds more than ${limit}. ` +
        "Open a smaller folder, or list generated files and data in .gitignore.",
    );
  }
}

export function isUnstored(seen: Seen): boolean {
  return !seen.id && (hasBytes(seen) || seen.kind === "folder");
}

function fingerprint({ size, mtimeMs, ctimeMs }: Stats): string {
  return digest(`${size} ${mtimeMs} ${ctimeMs}`);
}

function list(folder: Seen, dir: string): string[] | undefined {
  try {
    return readdirSync(dir);
  } catch (error) {
    become(folder, kindAfter(error, dir));
    return undefined;
  }
}

/** Updates the folder's children to match the names now in it. */
function reconcile(folder: Seen, names: string[]): Seen[] {
  const old = folder.children ?? [];
  names.sort();
  if (old.length !== names.length || old.some(({ name }, index) => name !== names[index])) {
    const byName = new Map(old.map((child) => [child.name, child]));
    folder.children = names.map((name) => byName.get(name) ?? unseen(name));
    folder.id = "";
  }
  return folder.children ?? old;
}

/** Says whether the kind changed. Without `stats`, the path is judged afresh by the next scan. */
function become(seen: Seen, kind: PathState["kind"], stats?: Stats): boolean {
  const changed = seen.kind !== kind;
  seen.kind = kind;
  seen.id = "";
  seen.settled = false;
  seen.type = stats?.mode ?? 0;
  seen.mode = kind === "file" || kind === "folder" ? seen.type & 0o7777 : 0;
  seen.size = stats?.size ?? 0;
  seen.mtime = stats?.mtimeMs ?? 0;
  seen.ctime = stats?.ctimeMs ?? 0;
  seen.inode = stats?.ino ?? 0;
  if (kind !== "folder") seen.children = undefined;
  return changed;
}

function isUnchanged(seen: Seen, stats: Stats): boolean {
  return (
    seen.ctime === stats.ctimeMs && seen.mtime === stats.mtimeMs && seen.size === stats.size && seen.inode === stats.ino
  );
}

/**
 * Whether any later write must change the file's times. Two writes within one tick of the disk's clock leave the same
 * times, and times in whole seconds suggest a tick of up to two seconds.
 */
export function isSettled({ mtime, ctime }: Pick<Seen, "mtime" | "ctime">, readAt: number): boolean {
  const tick = (time: number): number => (time % 1000 === 0 ? 2100 : 100);
  return readAt - ctime > tick(ctime) && Math.abs(readAt - mtime) > tick(mtime);
}
