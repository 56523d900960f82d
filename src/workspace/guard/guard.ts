import { dirname } from "node:path";
import { realPath } from "../../system/files/paths.ts";
import type { Layout } from "../../system/sandbox/confinement.ts";
import { statOrNothing } from "../on-disk.ts";
import { programPlacesOf, runsPrograms } from "../permissions/program-places.ts";
import { isAmongBuildFiles, isBuildOutput } from "./build-output.ts";
import { controlsOf, gitFoldersOf } from "./git-writes.ts";
import { Lookout, type LookoutOptions } from "./lookout.ts";
import { MadeRecord } from "./made-record.ts";
import { type Finding, isEnvFile, isNewProgram } from "./survey.ts";
import { MOST_LISTED, pathsBelow } from "./take-back.ts";

/** Each protected path is a mount. Past the first number, a folder with many of them is protected whole. */
const MANY_PATHS = 200;
const MANY_IN_A_FOLDER = 20;
const MOST_PATHS = 1000;
/** File times can lie this far before the write. */
const CLOCK_STEP_MS = 10;

export interface GuardOptions extends LookoutOptions {
  /** The chat's `MadeRecord`. */
  madeFile: string;
}

export interface Guarded {
  layout: Layout;
  /** Call it when the command returns. Takes back the files it made that make programs run. */
  end(): Promise<void>;
}

/** Works out what the commands of one chat must leave alone, because restore could not bring it back. */
export class Guard {
  readonly #options: GuardOptions;
  readonly #lookout: Lookout;
  readonly #record: MadeRecord;
  /** What this chat's commands made, and how it stood then. They may change it again until someone else has. */
  readonly #own = new Map<string, string>();
  /** Data stays protected when a rule stops ignoring it, since that puts it in no earlier snapshot. */
  readonly #data = new Set<string>();
  #started: Promise<void> | undefined;
  #leftProcesses = false;
  /** Counts each start and each end of a command outside the sandbox. */
  readonly #outside = { started: 0, ended: 0 };

  constructor(options: GuardOptions) {
    this.#options = options;
    this.#lookout = new Lookout(options);
    this.#record = new MadeRecord(options.madeFile);
  }

  /** `git`: the command may write to repositories, but not to their hooks and settings. */
  async begin(git: boolean): Promise<Guarded> {
    const { workspace } = this.#options;
    const { all: roots } = workspace.roots;
    const before = await this.#look();
    const startedAt = Date.now();
    const endedOutside = this.#outside.ended;
    const gitFolders = gitFoldersOf(roots, git ? before.keys() : []);
    const places = [
      ...programPlacesOf(workspace),
      ...[...before].flatMap(([path, { kind, places = [] }]) => (kind === "program" ? [path, ...places] : [])),
      ...(git ? gitFolders.flatMap(controlsOf) : gitFolders),
    ];
    const absent = places.filter((path) => !statOrNothing(path));
    const programs = places.filter((path) => !absent.includes(path)).map((path) => realPath(path));
    const writable = git ? [...roots, ...gitFolders] : roots;
    const readOnly = [...programs, ...fewer(this.#unrestorable(before), roots)].filter(
      (path) => !writable.includes(path),
    );
    const watched = this.#lookout.begin(before, absent);
    return {
      layout: { writable, readOnly: [...new Set(readOnly)], hidden: workspace.storage },
      end: async () => {
        const made = await this.#claim(before, { readOnly: new Set(readOnly), startedAt });
        // What appeared meanwhile may be the work of a command that the user allowed outside.
        if (this.#outside.started > endedOutside) return watched.end([], new Map());
        const links = [...before].filter(([path, { link }]) => link && !this.#own.has(path));
        await watched.end([...made, ...absent], new Map(links));
      },
    };
  }

  /** For a command outside the sandbox, so that what it makes is not taken for the user's. Call the result after it. */
  async beginOutside(): Promise<() => Promise<void>> {
    const before = await this.#look();
    this.#outside.started++;
    const end = this.#lookout.beginOutside();
    return async () => {
      await Promise.all([this.#claim(before), end()]).finally(() => this.#outside.ended++);
    };
  }

  /** Call it once the confined processes have ended. */
  async close(): Promise<void> {
    await this.#lookout.close();
    if (this.#own.size === 0) return;
    const findings = await this.#look();
    this.#record.write([...this.#own].filter(([path]) => findings.get(path)?.kind === "data"));
  }

  /** Takes over what the snapshots, and the chat's earlier life, know of the ignored files. */
  async #start(): Promise<void> {
    const { workspace, survey } = this.#options;
    for (const name of await workspace.lastUncovered()) {
      const path = workspace.absolute(name);
      const isLarge = (statOrNothing(path)?.size ?? 0) > workspace.limits.fileBytes;
      if (!isLarge || !isAmongBuildFiles(name.split("/"))) this.#data.add(path);
    }
    for (const [path, finding] of await survey.findings()) {
      const stamp = finding.kind === "data" && this.#record.has(path) && inspect(path, finding)?.stamp;
      if (!stamp || !this.#record.isUnchanged(path, stamp)) continue;
      this.#own.set(path, stamp);
      this.#data.delete(path);
    }
  }

  async #look(): Promise<Map<string, Finding>> {
    const { survey, isBusy } = this.#options;
    this.#started ??= this.#start().catch((error) => {
      this.#started = undefined;
      throw error;
    });
    await this.#started;
    const findings = await survey.findings();
    for (const [path, stamp] of this.#own) {
      const finding = findings.get(path);
      const now = finding && inspect(path, finding)?.stamp;
      // A server goes on writing its log and its database between commands.
      const isServers = this.#leftProcesses && !this.#lookout.isUsers(path) && !isEnvFile(path);
      if (now && (now === stamp || isServers)) this.#own.set(path, now);
      else this.#own.delete(path);
    }
    this.#leftProcesses = isBusy();
    return findings;
  }

  #unrestorable(findings: Map<string, Finding>): string[] {
    const fresh: string[] = [];
    for (const [path, { kind }] of findings) {
      if (this.#own.has(path)) continue;
      if (kind === "data") this.#data.add(path);
      else if (kind === "fresh" && this.#options.writerOf(path) !== "agent") fresh.push(path);
    }
    for (const path of this.#data) if (!statOrNothing(path) || isBuildOutput(path)) this.#data.delete(path);
    return [...this.#data, ...fresh].filter((path) => realPath(path) === path);
  }

  /** Takes what has changed since `before` for the command's own work. Returns the new paths that make programs run. */
  async #claim(
    before: Map<string, Finding>,
    confined?: { readOnly: Set<string>; startedAt: number },
  ): Promise<string[]> {
    const { workspace, survey, isBusy } = this.#options;
    const programs: string[] = [];
    for (const [path, finding] of await survey.findings()) {
      const was = before.get(path);
      if (isNewProgram(finding, was)) programs.push(path);
      if (finding.kind === "program" || confined?.readOnly.has(path) || this.#lookout.isUsers(path)) continue;
      const isWritten = finding.kind === "fresh" && finding.changedAt !== was?.changedAt;
      // An old file that has only come to be ignored is not the command's.
      const isMade = finding.kind === "data" && confined && finding.changedAt > confined.startedAt - CLOCK_STEP_MS;
      if (!this.#own.has(path) && !isWritten && !(isMade && was?.kind !== "data")) continue;
      const seen = inspect(path, finding);
      if (!seen) continue;
      this.#own.set(path, seen.stamp);
      // A command that began meanwhile took it for the user's.
      this.#data.delete(path);
      const inner = seen.inner.filter((each) => runsPrograms(workspace.roots.locate(each)?.steps ?? []));
      programs.push(...inner);
    }
    this.#leftProcesses = isBusy();
    return programs;
  }
}

/** A stamp that changes with anything in the path. A folder too large to check has none, and so counts as data. */
function inspect(path: string, { kind, changedAt }: Finding): { stamp: string; inner: string[] } | undefined {
  if (kind === "fresh") return { stamp: String(changedAt), inner: [] };
  const inner = pathsBelow(path);
  if (inner.length >= MOST_LISTED) return undefined;
  return { stamp: [path, ...inner].map((each) => statOrNothing(each)?.ctimeMs).join(), inner };
}

function fewer(paths: string[], roots: string[]): string[] {
  if (paths.length <= MANY_PATHS) return paths;
  const kept = [...Map.groupBy(paths, dirname)].flatMap(([dir, inner]) =>
    inner.length > MANY_IN_A_FOLDER && !roots.includes(dir) ? [dir] : inner,
  );
  if (kept.length < paths.length) return fewer(kept, roots);
  if (kept.length <= MOST_PATHS) return kept;
  throw new Error(
    `The sandbox cannot protect more than ${MOST_PATHS} separate files, and this workspace has more that restore could not bring back. Ask to run the command outside.`,
  );
}
