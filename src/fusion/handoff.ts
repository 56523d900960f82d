import type { AgentUpdate, PromptPart, TurnOutcome } from "./agent.ts";
import type { Changes } from "./change-tracker.ts";
import { watchDeadline } from "./deadline.ts";
import type { HandoffStatus, Report, Sender } from "./events.ts";
import { gatherEvidence, undeliveredUpdates } from "./evidence.ts";
import { onlyAsTold } from "./report-text.ts";
import { newId } from "./runtime.ts";
import type { Seat } from "./seat.ts";
import type { Services } from "./services.ts";
import { type HandoffEntry, lastWords } from "./state.ts";
import { plural } from "./text.ts";

/** A diff up to this long goes into the report, since a lead that had to ask for it would pay a whole request more. */
const LONGEST_PATCH = 16_000;

export interface Dispatch {
  text: string;
  by: Sender;
  attachments?: PromptPart[];
}

interface Update {
  id: string;
  parts: PromptPart[];
  /** Set while the agent holds it. */
  steering?: Promise<void>;
}

type Ending = Pick<Report, "status" | "reason" | "remedy">;

/** One brief, the updates to it, and the report that ends it. It starts when it is made. */
export class Handoff {
  readonly entry: HandoffEntry;
  /** Never rejects. */
  readonly report: Promise<Report>;
  readonly #services: Services;
  readonly #seat: Seat;
  readonly #abort = new AbortController();
  readonly #maxTurns: number;
  #pending: Update[] = [];
  #rounds = 0;
  #ending: Ending | undefined;

  constructor(services: Services, seat: Seat, dispatch: Dispatch) {
    this.#services = services;
    this.#seat = seat;
    const settings = services.settings();
    const timeoutMs = settings["sidekick.timeoutMinutes"] * 60_000;
    this.#maxTurns = settings["sidekick.maxTurns"];
    const secondHand = !seat.traits.gated;
    services.recorder.emit({ type: "handoff-start", id: newId(), brief: dispatch.text, by: dispatch.by, timeoutMs });
    this.entry = services.recorder.state.handoff as HandoffEntry;
    this.report = this.#run(partsOf(dispatch.text, dispatch), secondHand);
  }

  /** False once its end is decided: a dispatch must then wait, and start the next handoff. */
  get takesUpdates(): boolean {
    return this.#ending === undefined;
  }

  update(dispatch: Dispatch): void {
    const { text, by } = dispatch;
    const update = { id: newId(), parts: partsOf(`Update from the ${by}: ${text}`, dispatch) };
    this.#services.recorder.emit({ type: "handoff-update", id: update.id, text, by });
    this.#pending.push(update);
    this.#steerPending();
  }

  cancel(status: HandoffStatus, reason?: string): void {
    if (this.#ending) return;
    this.#ending = { status, reason };
    this.#services.recorder.emit({ type: "stopping", role: "sidekick" });
    this.#abort.abort();
  }

  async #run(brief: PromptPart[], secondHand: boolean): Promise<Report> {
    const { ports, recorder, tracker } = this.#services;
    const span = tracker.beginHandoff(this.entry.id);
    const stopWatching = watchDeadline(ports.clock, recorder.feed, {
      ms: this.entry.timeoutMs,
      paused: () => this.entry.pausedSince !== undefined,
      reached: () =>
        this.cancel("deadline", `It reached its deadline of ${plural(this.entry.timeoutMs / 60_000, "minute")}.`),
    });
    const { message, ending } = await this.#converse(brief);
    stopWatching();
    const disk = await span.end(
      (writer) => writer !== "user" && writer.chat === ports.id && writer.role === "sidekick",
    );
    const evidence = gatherEvidence(this.entry, disk, secondHand);
    return {
      ...ending,
      message,
      undelivered: undeliveredUpdates(this.entry),
      evidence: recorder.sidekickIsSecret ? onlyAsTold(evidence) : evidence,
      patch: await this.#patch(disk),
    };
  }

  /** Prompts the sidekick until it has finished with no update left over. */
  async #converse(brief: PromptPart[]): Promise<{ message: string; ending: Ending }> {
    const messages: string[] = [];
    let parts = brief;
    let carried: Update[] = [];
    for (;;) {
      const from = this.entry.entries.length;
      const outcome = await this.#seat.prompt(parts, this.#abort.signal, {
        accepted: () => {
          for (const update of carried) this.#delivered(update);
        },
        update: (update) => this.#observe(update),
      });
      await Promise.all(this.#pending.map(({ steering }) => steering));
      messages.push(lastWords(this.entry.entries.slice(from)));
      if (outcome.type !== "done" || this.#pending.length === 0) this.#ending ??= endingOf(outcome);
      if (this.#ending) return { message: messages.filter(Boolean).join("\n\n"), ending: this.#ending };
      carried = this.#pending.splice(0);
      parts = carried.flatMap((update) => update.parts);
    }
  }

  #observe(update: AgentUpdate): void {
    if (update.type === "round" && ++this.#rounds >= this.#maxTurns) {
      this.cancel("turn-limit", `It reached its limit of ${plural(this.#maxTurns, "turn")}.`);
    }
    // An update that came while the agent was starting can be steered now.
    if (update.type === "tool") this.#steerPending();
  }

  #steerPending(): void {
    for (const update of this.#pending) {
      update.steering ??= this.#seat.steer(update.parts).delivered.then((delivered) => {
        update.steering = undefined;
        if (delivered) this.#delivered(update);
      });
    }
  }

  #delivered(update: Update): void {
    this.#pending = this.#pending.filter((other) => other !== update);
    this.#services.recorder.emit({ type: "update-delivered", id: update.id });
  }

  async #patch(disk: Changes): Promise<string | undefined> {
    if (!("changes" in disk) || disk.changes.files.length === 0) return undefined;
    const { before, after, files } = disk.changes;
    const paths = files.map(({ path }) => path);
    return this.#services.ports.files.patch(before, after, paths, LONGEST_PATCH).catch(() => undefined);
  }
}

function partsOf(text: string, { attachments = [] }: Dispatch): PromptPart[] {
  return [{ type: "text", text }, ...attachments];
}

function endingOf(outcome: TurnOutcome): Ending {
  if (outcome.type === "failed") return { status: "failed", reason: outcome.message, remedy: outcome.remedy };
  return outcome.type === "done"
    ? { status: "completed" }
    : { status: "failed", reason: "The sidekick's agent cancelled the work." };
}
