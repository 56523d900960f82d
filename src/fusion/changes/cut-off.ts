import type { ChatEvent, EventOf } from "../model/events.ts";
import type { Role } from "../model/roles.ts";
import { isOpenCall, onlyReads, pathsOf, writesFiles } from "../model/tool-call.ts";
import type { FileTimes } from "../ports/file-times.ts";
import { CommandTimes, DISK_TICK_MS } from "./command-times.ts";
import type { Trail } from "./touches.ts";

interface RecordedCall {
  event: EventOf<"tool">;
  from: number;
  to: number;
}

/** What a journal tells of work that a kill cut off, in place of the watch that died with it. */
export class CutOffWork {
  readonly since: number;
  readonly commands: CommandTimes;
  readonly #chat: string;
  readonly #times: FileTimes;
  readonly #edits = new Map<string, RecordedCall[]>();
  /** No agent can have written later than this. */
  readonly #until: number;
  /** An agent may have done things that the journal does not tell of. */
  readonly #mayHaveGoneOn: boolean;

  /** `events` run from the start of the work to the kill. By `quietSince`, all its processes had ended. */
  constructor(
    chat: string,
    events: readonly ChatEvent[],
    times: FileTimes,
    waitsForFusion: (role: Role) => boolean,
    quietSince?: number,
  ) {
    this.#chat = chat;
    this.#times = times;
    this.since = events[0]?.at ?? 0;
    this.commands = new CommandTimes(waitsForFusion);
    const calls = new Map<string, RecordedCall>();
    for (const [index, event] of events.entries()) {
      if (event.type !== "tool") {
        this.commands.take(event);
        continue;
      }
      // The versions of a call are merged under the time of the first, so it ended by the time of the next event.
      const to = isOpenCall(event.call) ? Infinity : (events[index + 1]?.at ?? Infinity);
      const key = `${event.role} ${event.call.id}`;
      if (!calls.has(key)) this.commands.take({ ...event, call: { ...event.call, status: "pending" } });
      if (to !== Infinity) this.commands.take({ ...event, at: to });
      calls.set(key, { event, from: calls.get(key)?.from ?? event.at, to });
    }
    for (const call of calls.values()) this.#addEdit(call);

    const lastSign = events.at(-1)?.at ?? 0;
    this.commands.cutOff(quietSince ?? lastSign);
    this.#mayHaveGoneOn =
      [...calls.values()].some(({ event, to }) => to === Infinity && !onlyReads(event.call)) ||
      !waitsForFusion("lead") ||
      (!waitsForFusion("sidekick") && events.some(({ type }) => type === "handoff-start"));
    this.#until = this.#mayHaveGoneOn ? (quietSince ?? Infinity) : lastSign;
  }

  /** The calls that edited this file, the one that was under way included if the file changed after its start. */
  editsOf(path: string): EventOf<"tool">[] {
    return this.#editsOf(path).map(({ event }) => event);
  }

  trailOf(path: string): Trail {
    const changedAt = this.#times.eventAt(path, this.since);
    const edits = this.#editsOf(path);
    const writes = edits.map(({ event, from }) => ({
      writer: { chat: this.#chat, role: event.role },
      at: from,
      expected: false,
    }));
    const isLastEdit = Math.floor(changedAt) <= (edits.at(-1)?.to ?? -1);
    return { writes, strays: isLastEdit ? [] : [changedAt] };
  }

  /** True if the file changed only after the work had ended, and nothing of the work can lie beneath that. */
  cameLater(path: string, isNew: boolean): boolean {
    if (this.#edits.has(path) || Math.floor(this.#times.eventAt(path, this.since)) <= this.#until) return false;
    const ranCommands = this.commands.between(this.since, this.#until, ["lead", "sidekick"]) !== undefined;
    return !(ranCommands || this.#mayHaveGoneOn) || (isNew && this.#times.createdAt(path) > this.#until);
  }

  #addEdit(recorded: RecordedCall): void {
    const { call } = recorded.event;
    if (!writesFiles(call) || (call.status !== "done" && !isOpenCall(call))) return;
    for (const path of pathsOf(call)) this.#edits.set(path, [...(this.#edits.get(path) ?? []), recorded]);
  }

  #editsOf(path: string): RecordedCall[] {
    const changedAt = this.#times.eventAt(path, this.since);
    const edits = this.#edits.get(path) ?? [];
    return edits.filter(({ event, from }) => !isOpenCall(event.call) || changedAt + DISK_TICK_MS >= from);
  }
}
