import assert from "node:assert/strict";
import { Touches } from "../../../src/fusion/changes/touches.ts";
import { ChangeTracker } from "../../../src/fusion/changes/tracker.ts";
import type { ChangeSet } from "../../../src/fusion/model/changes.ts";
import type { Role } from "../../../src/fusion/model/roles.ts";
import type { ChatPorts } from "../../../src/fusion/ports/chat-ports.ts";
import type { Files } from "../../../src/fusion/ports/files.ts";
import { Recorder } from "../../../src/fusion/role/recorder.ts";
import { ToolLog } from "../../../src/fusion/role/tool-log.ts";
import { memoryJournal } from "../../../src/store/memory-journal.ts";

/** The real tracker of one chat, told of each write by hand. Its clock and the files' times move in whole steps. */
export class Crew {
  readonly touches: Touches;
  readonly tracker: ChangeTracker;
  readonly recorder: Recorder;
  readonly #ports: ChatPorts;
  readonly #changedAt = new Map<string, number>();
  #now = 1001;

  constructor(files: Files) {
    const clock = { now: () => this.#now, after: () => () => {} };
    const changedAt = (path: string) => this.#changedAt.get(path) ?? 1;
    this.touches = new Touches(
      clock,
      { changedAt, eventAt: changedAt, createdAt: () => 0, noteRemovals() {} },
      () => undefined,
    );
    this.recorder = new Recorder(memoryJournal(), clock, []);
    const agents = { traits: () => ({ actsThroughFusion: true }) };
    this.#ports = { id: "chat", clock, files, agents, touches: this.touches, beforeTurn: async () => {} } as never;
    this.tracker = new ChangeTracker(this.#ports, this.recorder);
  }

  async beginTurn(): Promise<void> {
    this.recorder.emit({ type: "user", id: "turn", text: "", attachments: [], to: "lead" });
    await this.tracker.beginTurn("turn");
    await this.tracker.ready();
  }

  async endTurn(): Promise<ChangeSet> {
    this.tracker.endTurn();
    await this.tracker.recorded();
    return this.recorder.state.turns[0].changes;
  }

  async beginHandoff(): Promise<{ end(): Promise<ChangeSet> }> {
    this.#now += 1000;
    const span = this.tracker.beginHandoff("handoff");
    await this.tracker.ready();
    return {
      end: async () => {
        const result = await span.end();
        assert.ok("changes" in result, JSON.stringify(result));
        return result.changes;
      },
    };
  }

  /** The file changes, and nobody tells of it. */
  write(path: string): void {
    this.#changedAt.set(path, this.#now + 1000);
    this.#now += 2000;
  }

  save(path: string, announced = true): void {
    if (announced) this.touches.expect(path, "user");
    this.write(path);
    this.touches.record(path, "user");
  }

  /** Without `newText` the call shows no diff. */
  edit(role: Role, path: string, { oldText = null, newText = undefined, asks = true } = {}): void {
    const tools = new ToolLog(role, this.#ports, this.recorder);
    const diffs = newText === undefined ? [] : [{ path, oldText, newText }];
    const call = { id: `${this.#now}`, title: "Edit", kind: "edit" as const, locations: [{ path }], diffs };
    if (asks) tools.allow(call);
    this.write(path);
    tools.update({ ...call, status: "done" });
  }

  run(role: Role, command: string, paths: string[]): void {
    const tools = new ToolLog(role, this.#ports, this.recorder);
    const call = { id: `${this.#now++}`, title: command, kind: "execute" as const, locations: [], command };
    tools.update({ ...call, status: "running" });
    for (const path of paths) this.write(path);
    tools.update({ ...call, status: "done" });
    this.#now += 999;
  }
}
