import type { ChangeSet, SnapshotId } from "../model/changes.ts";
import type { ChatEvent, EventOf } from "../model/events.ts";
import { ROLES, type Role } from "../model/roles.ts";
import { pathsOf, writesFiles } from "../model/tool-call.ts";
import type { ChatPorts } from "../ports/chat-ports.ts";
import type { TurnScribe } from "../ports/review.ts";
import type { Recorder } from "../role/recorder.ts";
import { messageOf } from "../util/errors.ts";
import { SerialQueue } from "../util/promises.ts";
import { attribute, type Inquiry } from "./authorship.ts";
import { type CommandTime, CommandTimes } from "./command-times.ts";
import { CutOffWork } from "./cut-off.ts";
import { editsExplain } from "./replay.ts";
import type { Trail, Watch } from "./touches.ts";

export type Changes = { changes: ChangeSet } | { changesError: string };

/** The time from one snapshot to a later one. */
export interface Span {
  end(): Promise<Changes>;
}

interface OpenSpan {
  /** The user message or the handoff. */
  of: string;
  /** Whose work it is. */
  roles: readonly Role[];
  since: number;
  before: Promise<SnapshotId>;
  watch: Promise<Watch>;
  /** The finished edits of each file, by call. */
  edits: Map<string, Map<string, EventOf<"tool">>>;
  /** Only a turn has one. */
  scribe?: TurnScribe;
}

/** What a source of knowledge, live or from the journal, adds to an `Inquiry`. */
interface Testimony extends Pick<Inquiry, "roles" | "since" | "commands" | "trailOf"> {
  editsOf(path: string): EventOf<"tool">[];
  cameLater?(path: string, isNew: boolean): boolean;
}

const UNTOLD_COMMAND = "a command of the sidekick's";

/** Takes the snapshots around turns and handoffs, and works out who changed what. */
export class ChangeTracker {
  readonly #ports: ChatPorts;
  readonly #recorder: Recorder;
  readonly #tell: (news: string) => void;
  readonly #commands = new CommandTimes((role) => this.#waitsForFusion(role));
  /** Those that are still being compared too. */
  readonly #spans = new Set<OpenSpan>();
  #turn: OpenSpan | undefined;
  #ready: Promise<void> = Promise.resolve();
  readonly #recordings = new SerialQueue();
  #lastError: string | undefined;

  /** `tell` passes on what the user has reverted. */
  constructor(ports: ChatPorts, recorder: Recorder, tell: (news: string) => void = () => {}) {
    this.#tell = tell;
    this.#ports = ports;
    this.#recorder = recorder;
    recorder.feed.subscribe((event) => this.#follow(event));
  }

  /** Resolves when every snapshot asked for so far is taken or has failed. No write may come before. */
  ready(): Promise<void> {
    return this.#ready;
  }

  /** Resolves when the changes of every ended turn are in the feed. */
  recorded(): Promise<unknown> {
    return this.#recordings.drained;
  }

  /** Whether a command of the chat's was running when a file got this change time. */
  readonly ranCommandAt = (changedAt: number): boolean => this.#commands.at(changedAt, ROLES) !== undefined;

  /** Ends the turn before, at the same snapshot. Resolves when the editor's files are on disk for an agent to read. */
  beginTurn(id: string): Promise<void> {
    const saved = this.#ports
      .beforeTurn()
      .catch((error) => this.#warn(`Unsaved files were not saved: ${messageOf(error)}`));
    const before = saved.then(() => this.#ports.files.snapshot());
    this.endTurn(before);
    this.#turn = this.#open(id, ROLES, before, saved);
    this.#turn.scribe = this.#ports.files.follow?.({ id, before, ranCommandAt: this.ranCommandAt, tell: this.#tell });
    return saved;
  }

  endTurn(after?: Promise<SnapshotId>): void {
    const turn = this.#turn;
    if (!turn) return;
    this.#turn = undefined;
    turn.scribe?.stop();
    const ending = this.#end(turn, after);
    void this.#recordings.run(async () => {
      const result = await ending;
      if ("changes" in result) this.#recorder.emit({ type: "changes", turn: turn.of, changes: result.changes });
      else this.#warn(`File changes cannot be reviewed or restored: ${result.changesError}`);
    });
  }

  beginHandoff(id: string): Span {
    const before = this.#ready.then(() => this.#ports.files.snapshot());
    const span = this.#open(id, ["sidekick"], before, this.#ready);
    return { end: () => this.#end(span) };
  }

  /** For a command that is no tool call, or goes on after its call: call this before it starts, and the result after. */
  beginCommand(role: Role, command: string): () => void {
    const { clock, touches } = this.#ports;
    const time = this.#commands.add(role, command, clock.now(), role === "sidekick" && this.#recorder.sidekickIsSecret);
    touches.times.noteRemovals();
    return () => {
      time.to = Math.min(time.to, clock.now());
      touches.times.noteRemovals();
    };
  }

  /** What the running turn or handoff of this id has changed by now. `undefined` if there is none. */
  async soFar(of: string): Promise<ChangeSet | undefined> {
    await this.#recordings.drained;
    const span = [...this.#spans].find((each) => each.of === of);
    return span && this.#compareLive(span, () => this.#ports.files.snapshot("for-review"));
  }

  /** What the work that began with the first of `events` had changed when a kill cut it off. */
  afterKill(before: SnapshotId, events: readonly ChatEvent[], roles: readonly Role[]): Promise<Changes> {
    const { id, touches, files, journal } = this.#ports;
    const work = new CutOffWork(id, events, touches.times, (role) => this.#waitsForFusion(role), journal.quietSince);
    const testimony: Testimony = {
      roles,
      since: work.since,
      commands: work.commands,
      trailOf: (path) => work.trailOf(path),
      editsOf: (path) => work.editsOf(path),
      cameLater: (path, isNew) => work.cameLater(path, isNew),
    };
    return orError(files.snapshot().then((after) => this.#compare(before, after, testimony)));
  }

  #follow(event: ChatEvent): void {
    if (this.#spans.size > 0 && this.#commands.take(event)) this.#ports.touches.times.noteRemovals();
    if (event.type !== "tool" || event.call.status !== "done" || !writesFiles(event.call)) return;
    for (const { edits } of this.#spans)
      for (const path of pathsOf(event.call)) edits.set(path, (edits.get(path) ?? new Map()).set(event.call.id, event));
    for (const path of pathsOf(event.call))
      this.#turn?.scribe?.edited(path, (before, after) => this.#diffsExplain({ before, after }, path, [event]));
  }

  #open(of: string, roles: readonly Role[], before: Promise<SnapshotId>, started: Promise<void>): OpenSpan {
    const since = this.#ports.clock.now();
    if (this.#spans.size === 0) this.#commands.forgetBefore(since);
    const span = { of, roles, since, before, watch: started.then(() => this.#ports.touches.watch()), edits: new Map() };
    this.#spans.add(span);
    const taken = before.then(
      (snapshot) => this.#recorder.emit({ type: "snapshot", of, snapshot }),
      () => undefined,
    );
    this.#ready = this.#ready.then(() => taken);
    return span;
  }

  async #end(span: OpenSpan, after?: Promise<SnapshotId>): Promise<Changes> {
    const result = await orError(this.#compareLive(span, () => after ?? this.#ports.files.snapshot()));
    // A handoff that began in an earlier turn holds that one's work too.
    const scribe = span.scribe ?? (this.#turn && this.#turn.since <= span.since ? this.#turn.scribe : undefined);
    if ("changes" in result) scribe?.take(result.changes);
    await span.scribe?.end();
    (await span.watch).end();
    this.#spans.delete(span);
    return result;
  }

  async #compareLive({ roles, since, edits, ...span }: OpenSpan, after: () => Promise<SnapshotId>): Promise<ChangeSet> {
    const watch = await span.watch;
    const [start, end] = [await span.before, await after()];
    const versions = watch.usersVersions();
    const before = versions.size > 0 ? await this.#ports.files.amend(start, end, versions) : start;
    const trailOf = (path: string): Trail => {
      const { writes, strays } = watch.trailOf(path);
      return { writes: writes.slice(versions.get(path)?.writes), strays };
    };
    const editsOf = (path: string): EventOf<"tool">[] => [...(edits.get(path)?.values() ?? [])];
    return this.#compare(before, end, { roles, since, commands: this.#commands, trailOf, editsOf });
  }

  async #compare(before: SnapshotId, after: SnapshotId, testimony: Testimony): Promise<ChangeSet> {
    const { roles, editsOf, cameLater } = testimony;
    const onDisk = await this.#ports.files.compare(before, after);
    const files = await attribute(
      onDisk.filter(({ path, status }) => !cameLater?.(path, status === "added")),
      {
        ...testimony,
        chat: this.#ports.id,
        editsExplain: (path) => this.#editsExplain(before, after, path, editsOf(path)).catch(() => false),
        nameOf: (command) => (roles.includes("lead") ? this.#storableName(command) : command.name),
      },
    );
    return { before, after, files };
  }

  async #editsExplain(before: SnapshotId, after: SnapshotId, path: string, edits: EventOf<"tool">[]): Promise<boolean> {
    const hasDiffs = edits.some(({ call }) => call.diffs?.some((diff) => diff.path === path));
    const texts = hasDiffs && (await this.#ports.files.texts(before, after, path));
    return texts ? this.#diffsExplain(texts, path, edits) : false;
  }

  async #diffsExplain(
    texts: Record<"before" | "after", string>,
    path: string,
    edits: EventOf<"tool">[],
  ): Promise<boolean> {
    const bodies = edits.flatMap(({ call }) => call.diffs ?? []).filter((diff) => diff.path === path);
    const patches = bodies.map(async ({ patch }) => (patch.ref ? this.#recorder.readBody(patch.ref) : patch.preview));
    // The patches were masked when they were recorded.
    const { secrets } = this.#recorder;
    return editsExplain(secrets.mask(texts.before), secrets.mask(texts.after), await Promise.all(patches));
  }

  /** A handoff's changes go to the lead, so they name every command. A turn's must not store more than that. */
  #storableName({ name, secret }: CommandTime): string {
    if (!secret) return name;
    const told = this.#recorder.state.handoffs.at(-1)?.report?.evidence.changes?.files;
    return told?.some(({ command }) => command === name) ? name : UNTOLD_COMMAND;
  }

  #waitsForFusion(role: Role): boolean {
    try {
      return this.#ports.agents.traits(this.#recorder.state.settings?.[`${role}.agent`] ?? "").actsThroughFusion;
    } catch {
      // A stored chat can name an agent that has since left the settings.
      return false;
    }
  }

  #warn(text: string): void {
    if (text !== this.#lastError) this.#recorder.emit({ type: "notice", level: "warning", text });
    this.#lastError = text;
  }
}

function orError(comparing: Promise<ChangeSet>): Promise<Changes> {
  return comparing.then(
    (changes) => ({ changes }),
    (error) => ({ changesError: messageOf(error) }),
  );
}
