import type { ChangeSet, SnapshotId } from "../model/changes.ts";
import type { ChatPorts } from "../ports/chat-ports.ts";
import type { Recorder } from "../role/recorder.ts";
import { messageOf } from "../util/errors.ts";
import type { Watch, Writer } from "./authorship.ts";

export type Changes = { changes: ChangeSet } | { changesError: string };

/** The time from one snapshot to a later one. */
export interface Span {
  end(ours: (writer: Writer) => boolean, after?: Promise<SnapshotId>): Promise<Changes>;
}

/** Takes the snapshots around turns and handoffs, and works out who changed what. */
export class ChangeTracker {
  readonly #ports: ChatPorts;
  readonly #recorder: Recorder;
  #turn: { id: string; span: Span } | undefined;
  #ready: Promise<void> = Promise.resolve();
  #recorded: Promise<void> = Promise.resolve();
  #lastError: string | undefined;

  constructor(ports: ChatPorts, recorder: Recorder) {
    this.#ports = ports;
    this.#recorder = recorder;
  }

  /** Resolves when every snapshot asked for so far is taken or has failed. No write may come before. */
  ready(): Promise<void> {
    return this.#ready;
  }

  /** Resolves when the changes of every ended turn are in the feed. */
  recorded(): Promise<void> {
    return this.#recorded;
  }

  /** Ends the turn before, at the same snapshot. Resolves when the editor's files are on disk for an agent to read. */
  beginTurn(id: string): Promise<void> {
    const saved = this.#ports
      .beforeTurn()
      .catch((error) => this.#warn(`Unsaved files were not saved: ${messageOf(error)}`));
    const before = saved.then(() => this.#ports.files.snapshot());
    this.endTurn(before);
    this.#turn = { id, span: this.#open(id, before, saved) };
    return saved;
  }

  endTurn(after?: Promise<SnapshotId>): void {
    const turn = this.#turn;
    if (!turn) return;
    this.#turn = undefined;
    const ending = turn.span.end((writer) => writer !== "user" && writer.chat === this.#ports.id, after);
    this.#recorded = this.#recorded.then(async () => {
      const result = await ending;
      if ("changes" in result) this.#recorder.emit({ type: "changes", turn: turn.id, changes: result.changes });
      else this.#warn(`File changes cannot be reviewed or restored: ${result.changesError}`);
    });
  }

  beginHandoff(id: string): Span {
    return this.#open(
      id,
      this.#ready.then(() => this.#ports.files.snapshot()),
      this.#ready,
    );
  }

  /** What has changed since a snapshot of a run that was cut off. Nobody watched, so no author is known. */
  since(before: SnapshotId): Promise<Changes> {
    return this.#compare(Promise.resolve(before), undefined, Promise.resolve(this.#ports.touches.watch()), () => false);
  }

  #open(of: string, before: Promise<SnapshotId>, started: Promise<void>): Span {
    const watch = started.then(() => this.#ports.touches.watch());
    const taken = before.then(
      (snapshot) => this.#recorder.emit({ type: "snapshot", of, snapshot }),
      () => undefined,
    );
    this.#ready = this.#ready.then(() => taken);
    return { end: (ours, after) => this.#compare(before, after, watch, ours) };
  }

  async #compare(
    from: Promise<SnapshotId>,
    to: Promise<SnapshotId> | undefined,
    watching: Promise<Watch>,
    ours: (writer: Writer) => boolean,
  ): Promise<Changes> {
    const { files } = this.#ports;
    const watch = await watching;
    try {
      const before = await from;
      const after = await (to ?? files.snapshot());
      return { changes: { before, after, files: watch.attribute(await files.compare(before, after), ours) } };
    } catch (error) {
      watch.end();
      return { changesError: messageOf(error) };
    }
  }

  #warn(text: string): void {
    if (text !== this.#lastError) this.#recorder.emit({ type: "notice", level: "warning", text });
    this.#lastError = text;
  }
}
