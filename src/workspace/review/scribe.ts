import type { ChangeSet } from "../../fusion/model/changes.ts";
import type { FollowedTurn, TurnScribe } from "../../fusion/ports/review.ts";
import { SerialQueue } from "../../fusion/util/promises.ts";
import { type Content, contentOf } from "./file-review.ts";
import { takeNews } from "./news.ts";
import { pageOf } from "./page.ts";
import type { Reviews } from "./reviews.ts";
import type { Origin } from "./weave.ts";
import type { Workplace } from "./workplace.ts";

/** A build can write thousands of files. Past this many in a turn, those of commands are only in the list of changes. */
const MOST_FILES = 500;

export interface Desk {
  chat: string;
  reviews: Reviews;
  workspace: Workplace;
}

/** A file as it was last seen. */
interface Sighting {
  /** Not a number once something has changed the file that nobody accounts for. */
  changedAt: number;
  content?: { is: Content };
  /** An agent was then about to write it. */
  isExpected?: boolean;
}

/**
 * Follows one turn, and offers what its agents write, one write at a time. Each is counted from the file as it was just
 * before, so nothing that the user did in between is part of it.
 */
export class Scribe implements TurnScribe {
  readonly #desk: Desk;
  readonly #turn: FollowedTurn;
  readonly #since = Date.now();
  readonly #seen = new Map<string, Sighting>();
  /** The names that have been put up for review, and whether the last change of each had lines to show. */
  readonly #offered = new Map<string, boolean>();
  /** What the agents have deleted. If they write the file anew, that is counted from this. */
  readonly #deleted = new Map<string, Buffer>();
  /** Off the agents' path, and in the order of the writes. */
  readonly #work = new SerialQueue();
  readonly #stops: (() => void)[];
  #isTelling = false;

  constructor(desk: Desk, turn: FollowedTurn) {
    const { workspace, reviews } = desk;
    this.#desk = desk;
    this.#turn = turn;
    this.#stops = [
      workspace.touches.listen({
        willWrite: (name, by, unsaved) => this.#willWrite(name, by, unsaved),
        wrote: (name, writer) => {
          if (writer === "user" || writer.chat !== desk.chat) this.#see(name);
        },
        noticed: (name, isShown) => this.#noticed(name, isShown),
      }),
      reviews.onChange(() => queueMicrotask(() => this.#isTelling && this.#tell())),
    ];
    this.#isTelling = true;
    this.#tell();
    this.#later(() => reviews.load());
  }

  edited(name: string, explains: (before: string, after: string) => Promise<boolean>): void {
    const last = this.#seen.get(name);
    const [after, origin] = [this.#see(name), this.#origin()];
    this.#later(async () => {
      const before = await this.#earlier(name, last);
      // An edit that nobody looked before may hide another program's.
      const texts = [before?.is, after].map((content) => new TextDecoder().decode(content)) as [string, string];
      const isAgents = before && (last?.isExpected || (await explains(...texts)));
      this.#offer(name, isAgents && before, after, origin);
    });
  }

  take({ files }: ChangeSet): void {
    const { reviews, workspace } = this.#desk;
    const agents = files.filter(({ author, command }) => author !== "unknown" || command !== undefined);
    for (const { path: name, command } of agents.filter(({ path }, at) => at < MOST_FILES || this.#offered.has(path))) {
      const origin = this.#origin(command !== undefined);
      this.#later(async () => {
        this.#takeCommands(name, origin.at);
        // After the write that this may have found.
        this.#later(() => {
          if (this.#offered.get(name)) return;
          reviews.offerWhole(workspace.absolute(name), origin);
          this.#offered.set(name, false);
        });
      });
    }
  }

  stop(): void {
    this.#isTelling = false;
    for (const stop of this.#stops.splice(0)) stop();
  }

  async end(): Promise<void> {
    const { reviews, workspace } = this.#desk;
    this.stop();
    // Its jobs add further ones.
    await this.#work.drained;
    this.#later(() => {
      for (const name of this.#offered.keys()) reviews.rest(workspace.absolute(name));
    });
    await this.#work.drained;
  }

  #willWrite(name: string, by: "user" | "agent", unsaved?: Uint8Array): void {
    this.#takeCommands(name);
    this.#see(name);
    const sighting = this.#seen.get(name) as Sighting;
    sighting.isExpected = by === "agent";
    if (unsaved) sighting.content = { is: Buffer.from(unsaved) };
  }

  /** A file that is shown gets a command's hunks at once. Of any other, it is enough to know if someone else wrote it. */
  #noticed(name: string, isShown: boolean): void {
    const stray = this.#strayOf(name);
    if (!stray || this.#seen.get(name)?.isExpected) return;
    if (!stray.byCommand) this.#seen.set(name, { ...this.#seen.get(name), changedAt: Number.NaN });
    else if (isShown) this.#takeCommands(name);
  }

  /** The change that the file has had since it was last seen, if any. */
  #strayOf(name: string): { byCommand: boolean } | undefined {
    const { workspace, reviews } = this.#desk;
    const { times } = workspace.touches;
    const [last, changedAt] = [this.#seen.get(name), times.changedAt(name)];
    if (last ? last.changedAt === changedAt : changedAt > 0 && Math.floor(changedAt) < this.#since) return undefined;
    const at = changedAt || times.eventAt(name, this.#since);
    const isUsers = reviews.store.wasSaved(workspace.absolute(name), last?.changedAt || this.#since, at);
    return { byCommand: !isUsers && this.#turn.ranCommandAt(at) };
  }

  #takeCommands(name: string, at?: number): void {
    const last = this.#seen.get(name);
    const origin = this.#origin(true, at);
    const stray = this.#strayOf(name);
    if (!stray?.byCommand) return;
    const after = this.#see(name);
    this.#later(async () => {
      const isKnown = !Number.isNaN(last?.changedAt);
      this.#offer(name, isKnown && (await this.#earlier(name, last)), after, origin);
    });
  }

  #see(name: string): Content {
    const { workspace } = this.#desk;
    const changedAt = workspace.touches.times.changedAt(name);
    const is = contentOf(workspace.absolute(name));
    this.#seen.set(name, { changedAt, content: { is } });
    return is;
  }

  /** The file as it was seen, or else as the turn found it. `undefined` for one that snapshots leave out. */
  async #earlier(name: string, last: Sighting | undefined): Promise<{ is: Content } | undefined> {
    const { workspace } = this.#desk;
    const before = await this.#turn.before.catch(() => undefined);
    if (!before || !(await workspace.covers(before, name))) return undefined;
    return last?.content ?? { is: await workspace.read(before, name) };
  }

  #offer(name: string, before: { is: Content } | false | undefined, after: Content, origin: Origin): void {
    const { reviews, workspace } = this.#desk;
    const was = before ? (before.is ?? this.#deleted.get(name)) : undefined;
    if (was && !after) this.#deleted.set(name, was);
    else this.#deleted.delete(name);
    if (before && reviews.offer(workspace.absolute(name), was, after, origin)) this.#offered.set(name, true);
    else if (this.#offered.has(name) && !(before && after && pageOf(after))) this.#offered.set(name, false);
  }

  #origin(byCommand = false, at: number = Date.now()): Origin {
    return { chat: this.#desk.chat, turn: this.#turn.id, at, byCommand: byCommand || undefined };
  }

  #tell(): void {
    const { reviews, workspace, chat } = this.#desk;
    try {
      const news = takeNews(reviews, workspace, chat);
      if (news) this.#turn.tell(news);
    } catch (error) {
      reviews.report(error);
    }
  }

  #later(job: () => unknown): void {
    this.#work.run(() => new Promise(setImmediate).then(job)).catch(this.#desk.reviews.report);
  }
}
