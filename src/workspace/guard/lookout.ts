import { basename, dirname } from "node:path";
import { SerialQueue } from "../../fusion/util/promises.ts";
import type { Activity } from "../../system/sandbox/activity.ts";
import { statOrNothing } from "../on-disk.ts";
import type { Workspace } from "../workspace.ts";
import { setsUpPythonEnvironment } from "./build-output.ts";
import { Saves } from "./saves.ts";
import { type Finding, isEnvFile, isNewProgram, type Survey } from "./survey.ts";
import { type Moved, relink, setAside } from "./take-back.ts";

const LOOK_EVERY_MS = 200;
/** Where a look is slow, as with no file watches, the pause is this many times as long as the look. */
const PAUSE_FACTOR = 20;
/** More files than this at once are a checkout or a build, and no saves. */
const MOST_SAVES_AT_ONCE = 50;

export interface LookoutOptions {
  workspace: Workspace;
  survey: Survey;
  /** Where files that a command must not create are moved, and saves that it has destroyed are kept. */
  asideDir: string;
  /** Who made the file what it is now, if the editor or an agent's edit tool did. */
  writerOf(path: string): "user" | "agent" | undefined;
  /** True while a process that a command started is alive. */
  isBusy(): boolean;
  activity(): Activity | undefined;
  onSetAside(moved: Moved): void;
  onRescued(moved: Moved): void;
}

/** A confined command, from its start until it returns to the model. */
export interface Watched {
  /** Sets aside the paths that it `made`, unless they are known to be someone else's, and puts back missing `links`. */
  end(made: string[], links: Map<string, Finding>): Promise<void>;
}

/**
 * Watches the workspace for as long as confined processes run, jobs included. It sets aside new files that make programs
 * run, and keeps what the user saves. The disk names no writer, but what changes while those processes write nothing
 * is not theirs.
 */
export class Lookout {
  readonly #options: LookoutOptions;
  readonly #saves: Saves;
  readonly #queue = new SerialQueue();
  readonly #stopHearingSaves: () => void;
  /** The commands that have not returned, each with the activity just before it. */
  readonly #commands = new Set<{ before?: Activity }>();
  /** Places that git's settings name, and that do not exist. */
  readonly #absent = new Set<string>();
  /** New paths that make programs run, by whether a confined process may have made them. */
  readonly #suspects = new Set<string>();
  readonly #cleared = new Set<string>();
  /** The change time of each file that was saved outside the editor. */
  readonly #savedAt = new Map<string, number>();
  #last: { findings: Map<string, Finding>; activity?: Activity; disturbed: string[] } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #outside = 0;
  #closed = false;

  constructor(options: LookoutOptions) {
    const { workspace, asideDir } = options;
    this.#options = options;
    this.#saves = new Saves(workspace, asideDir);
    this.#stopHearingSaves = workspace.onUserSave((path) => {
      if (this.#last && workspace.roots.locate(path)) this.#saves.hold(path);
    });
  }

  begin(findings: Map<string, Finding>, absent: string[]): Watched {
    const command = { before: this.#options.activity() };
    this.#commands.add(command);
    for (const path of absent) this.#absent.add(path);
    this.#last ??= { findings: new Map(findings), disturbed: [] };
    this.#lookIn(LOOK_EVERY_MS);
    return {
      end: (made, links) =>
        this.#queue.run(async () => {
          for (const path of made) if (!this.#cleared.has(path)) this.#suspects.add(path);
          this.#commands.delete(command);
          await this.#look("last");
          for (const [path, finding] of links) {
            if (finding.link) await relink(path, finding.link);
            this.#absent.delete(path);
            this.#last?.findings.set(path, finding);
          }
        }),
    };
  }

  /** What changes while a command runs outside the sandbox may be its work, which the user has allowed. */
  beginOutside(): () => Promise<void> {
    this.#outside++;
    return () => this.#queue.run(() => this.#look("passing")).finally(() => this.#outside--);
  }

  /** True if the file is as the user saved it, in the editor or elsewhere. */
  isUsers(path: string): boolean {
    const savedAt = this.#savedAt.get(path);
    if (savedAt !== undefined && savedAt === statOrNothing(path)?.ctimeMs) return true;
    return this.#options.writerOf(path) === "user";
  }

  /** Call it once the confined processes have ended. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#stopHearingSaves();
    await this.#queue.run(() => this.#look("last"));
  }

  #lookIn(ms: number): void {
    if (this.#timer || this.#closed) return;
    this.#timer = setTimeout(async () => {
      const startedAt = performance.now();
      // What made it fail shows when the next command is prepared.
      await this.#queue.run(() => this.#look("passing")).catch(() => {});
      this.#timer = undefined;
      if (this.#last) this.#lookIn(Math.max(LOOK_EVERY_MS, (performance.now() - startedAt) * PAUSE_FACTOR));
    }, ms).unref();
  }

  /** A passing look acts only on what the one before it saw too, since word of a save or an edit comes after it. */
  async #look(kind: "passing" | "last"): Promise<void> {
    const { survey, activity, isBusy, writerOf, onRescued } = this.#options;
    const last = this.#last;
    if (!last) return;
    const isOver = (): boolean => this.#commands.size === 0 && !isBusy();
    const wasOver = isOver();
    const isPassing = kind === "passing" && !wasOver;
    const before = isPassing ? activity() : undefined;
    const findings = await survey.findings();
    const after = before && activity();
    const isExcused = this.#outside > 0;
    const isQuiet = (mark: keyof Activity): boolean => this.#isQuiet(mark, last.activity, after);

    const urgent = [...this.#suspects].filter((path) => this.#isAtTop(path));
    this.#notePrograms(last.findings, findings, isExcused || isQuiet("stored"));
    await this.#setAside(isPassing ? urgent : [...this.#suspects]);

    const disturbed = this.#saves.disturbed();
    for (const path of disturbed) {
      const isKnown = last.disturbed.includes(path);
      if (writerOf(path) === "agent" || isExcused) this.#saves.release(path);
      else if (!isKnown && isQuiet("stored") && statOrNothing(path)?.size) this.#saves.hold(path);
      else if (!isPassing || isKnown) await this.#saves.rescue(path).then((kept) => kept && onRescued(kept));
    }
    if (isQuiet("written") && !isExcused) this.#noteSaves(last.findings, findings);

    this.#last = { findings, activity: before, disturbed };
    if (wasOver && isOver()) this.#rest();
  }

  /** A command that came and went between two looks leaves the activity as it was before the command. */
  #isQuiet(mark: keyof Activity, from?: Activity, to?: Activity): boolean {
    if (!from || from[mark] !== to?.[mark]) return false;
    return [...this.#commands].every(({ before }) => before?.[mark] !== from[mark]);
  }

  #notePrograms(before: Map<string, Finding>, now: Map<string, Finding>, isOthers: boolean): void {
    const appeared = [...now]
      .filter(([path, finding]) => isNewProgram(finding, before.get(path)))
      .map(([path]) => path);
    for (const path of this.#absent) if (statOrNothing(path) && this.#absent.delete(path)) appeared.push(path);
    for (const path of appeared) {
      // While only jobs run, a new repository is far more likely the user's clone, which a move would break.
      const isClone = basename(path) === ".git" && this.#commands.size === 0;
      (isOthers || isClone ? this.#cleared : this.#suspects).add(path);
    }
    for (const path of this.#cleared) if (!statOrNothing(path)) this.#cleared.delete(path);
  }

  #noteSaves(before: Map<string, Finding>, now: Map<string, Finding>): void {
    const saved = [...now].filter(
      ([path, { kind, changedAt }]) =>
        kind !== "program" && changedAt !== before.get(path)?.changedAt && this.#options.writerOf(path) !== "agent",
    );
    for (const [path, { kind, changedAt }] of saved) {
      this.#savedAt.set(path, changedAt);
      if (saved.length <= MOST_SAVES_AT_ONCE && (kind === "fresh" || isEnvFile(path))) this.#saves.hold(path);
    }
  }

  /** Editors and agents obey what lies at the top of a root at once. Deeper down, it may be a running test's fixture. */
  #isAtTop(path: string): boolean {
    const { all } = this.#options.workspace.roots;
    return all.includes(basename(dirname(path)).startsWith(".") ? dirname(dirname(path)) : dirname(path));
  }

  async #setAside(paths: string[]): Promise<void> {
    const { asideDir, writerOf, onSetAside } = this.#options;
    for (const path of paths) this.#suspects.delete(path);
    const unwanted = paths.filter((path) => !setsUpPythonEnvironment(path));
    for (const moved of await setAside(unwanted, asideDir, (path) => writerOf(path) !== undefined)) {
      // It may be made again before the next look.
      this.#absent.add(moved.path);
      onSetAside(moved);
    }
  }

  #rest(): void {
    this.#last = undefined;
    this.#saves.releaseAll();
    this.#absent.clear();
    this.#cleared.clear();
  }
}
