import type { ChatEvent, EventOf } from "../model/events.ts";
import type { Role } from "../model/roles.ts";
import { isOpenCall } from "../model/tool-call.ts";
import { oneLine } from "../text/strings.ts";

const NAME_LENGTH = 120;

/** How a changed file names the command that changed it. */
export function commandName(command: string): string {
  return oneLine(command, NAME_LENGTH);
}
/** File times come from a clock that moves in steps, so they can lie this far before the write. */
export const DISK_TICK_MS = 10;
/** The step of a disk whose times are whole seconds. */
const COARSE_TICK_MS = 2000;
/** An agent that does not wait for Fusion may have started a command this long before word of it arrives. */
const HEARSAY_MS = 200;

export interface CommandTime {
  role: Role;
  name: string;
  /** It is an invocation sidekick's, so its name may be stored only once the lead has been told it. */
  secret: boolean;
  /** Infinite while it waits for permission. */
  from: number;
  to: number;
}

interface OpenCommand {
  time: CommandTime;
  command: string;
  pending: boolean;
  questionId?: string;
}

/** When a chat's commands ran. Set against files' change times, this names a command at no cost to it. */
export class CommandTimes {
  #times: CommandTime[] = [];
  readonly #open = new Map<string, OpenCommand>();
  readonly #waitsForFusion: (role: Role) => boolean;

  constructor(waitsForFusion: (role: Role) => boolean) {
    this.#waitsForFusion = waitsForFusion;
  }

  /** Follows a chat's events. True if a command has just started or ended. */
  take(event: ChatEvent): boolean {
    if (event.type === "tool") return event.call.kind === "execute" && this.#takeCall(event);
    if (event.type === "question") this.#hold(event);
    if (event.type !== "answer" || !event.answer) return false;
    const allowed = [...this.#open.values()].find(({ questionId }) => questionId === event.id);
    if (allowed) allowed.time.from = event.at;
    return allowed !== undefined;
  }

  /** Adds a command that still runs. Whoever adds it sets `to` when it ends. */
  add(role: Role, command: string, from: number, secret: boolean): CommandTime {
    const time = { role, name: commandName(command), secret, from, to: Infinity };
    this.#times.push(time);
    return time;
  }

  /** Ends the commands that are still open, since nothing is known of them past `at`. */
  cutOff(at: number): void {
    for (const time of this.#times) time.to = Math.min(time.to, at);
    this.#open.clear();
  }

  forgetBefore(at: number): void {
    this.#times = this.#times.filter(({ to }) => to >= at);
  }

  /** The command that ran when a file got this change time. Of several, the one that started last. */
  at(changedAt: number, roles: readonly Role[]): CommandTime | undefined {
    const tick = changedAt % 1000 === 0 ? COARSE_TICK_MS : DISK_TICK_MS;
    const during = this.between(Math.floor(changedAt), changedAt, roles);
    return during ?? this.between(Math.floor(changedAt), changedAt + tick, roles);
  }

  /** The last command that ran at any time between the two. */
  between(start: number, end: number, roles: readonly Role[]): CommandTime | undefined {
    return this.#times.findLast(({ role, from, to }) => from <= end && to >= start && roles.includes(role));
  }

  #hold({ id, role, question }: EventOf<"question">): void {
    const asking = [...this.#open.values()].findLast(
      (open) => open.time.role === role && open.command === question.command && open.questionId === undefined,
    );
    if (!asking) return;
    asking.questionId = id;
    asking.time.from = Infinity;
  }

  #takeCall({ role, call, at, secret }: EventOf<"tool">): boolean {
    const key = `${role} ${call.id}`;
    const known = this.#open.get(key);
    const command = call.command ?? call.title;
    const pending = call.status === "pending";
    if (known?.command === command && known.pending === pending && isOpenCall(call)) return false;
    const earliest = at - (this.#waitsForFusion(role) ? 0 : HEARSAY_MS);
    const time = known?.time ?? this.add(role, command, earliest, secret === true);
    time.name = commandName(command);
    if (known?.pending && call.status === "running") time.from = Math.max(time.from, earliest);
    if (call.status === "denied") time.from = Infinity;
    if (isOpenCall(call)) {
      this.#open.set(key, { ...known, time, command, pending });
    } else {
      this.#open.delete(key);
      time.to = at;
    }
    return true;
  }
}
