import { changedFiles, gatherEvidence, parserFor, undeliveredUpdates } from "../changes/evidence.ts";
import type { Changes } from "../changes/tracker.ts";
import type { TurnOutcome } from "../model/agent-state.ts";
import type { HandoffStatus, Report, Sender } from "../model/events.ts";
import { type HandoffEntry, lastWords } from "../model/state.ts";
import type { AgentUpdate, PromptPart } from "../ports/agent.ts";
import { accessOf } from "../role/access.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import { Interjections } from "../role/interjections.ts";
import type { RoleSession } from "../role/role-session.ts";
import { onlyAsTold } from "../text/report.ts";
import { plural } from "../text/strings.ts";
import { newId } from "../util/ids.ts";
import { HandoffCheck } from "./check.ts";
import { watchDeadline } from "./deadline.ts";
import { namedSkills } from "./named-skills.ts";
import { sidekicksNews } from "./reverts.ts";

/** A diff up to this long goes into the report, since a lead that had to ask for it would pay a whole request more. */
const LONGEST_PATCH = 16_000;

export interface Dispatch {
  text: string;
  by: Sender;
  attachments?: PromptPart[];
  /** Follows the attachments, and is of no use to the lead. */
  background?: PromptPart[];
  check?: string;
  readonly?: boolean;
  /** A request that went to the sidekick first. Its report wakes the lead only if there is something for it to do. */
  first?: boolean;
  /** The user's message that this is, which goes back to the user if the sidekick refuses it. */
  messageId?: string;
}

type Ending = Pick<Report, "status" | "reason" | "remedy">;

/** One brief, the updates to it, and the report that ends it. It starts when it is made. */
export class Handoff {
  readonly entry: HandoffEntry;
  /** Never rejects. */
  readonly report: Promise<Report>;
  /** Its brief was the user's message, and has gone back to the user. */
  wasGivenBack = false;
  /** It is a request that went to the sidekick first, and the lead has had no say in it. */
  first: boolean;
  /** What the user attached to it and to its updates. */
  readonly attachments: PromptPart[];
  readonly #messageId: string | undefined;
  readonly #scope: ChatScope;
  readonly #session: RoleSession;
  readonly #abort = new AbortController();
  readonly #maxTurns: number;
  readonly #updates: Interjections;
  readonly #check: HandoffCheck;
  #rounds = 0;
  #ending: Ending | undefined;

  constructor(scope: ChatScope, session: RoleSession, dispatch: Dispatch) {
    this.#scope = scope;
    this.#session = session;
    this.#messageId = dispatch.messageId;
    this.first = dispatch.first ?? false;
    this.attachments = [...(dispatch.attachments ?? [])];
    this.#updates = new Interjections(session, { delivered: (id) => this.#delivered(id) });
    const settings = scope.settings();
    const timeoutMs = settings["sidekick.timeoutMinutes"] * 60_000;
    this.#maxTurns = settings["sidekick.maxTurns"];
    const secondHand = !session.traits.actsThroughFusion;
    const { text: brief, by, readonly } = dispatch;
    const onlyReads = readonly || accessOf(scope, "sidekick") !== "full";
    const check = dispatch.check ?? (onlyReads ? null : scope.ports.live().check);
    const terms = { timeoutMs, ...(check && { check }), ...(readonly && { readonly }) };
    const news = sidekicksNews(scope.recorder);
    const skills = namedSkills(scope, brief, by);
    scope.recorder.emit({ type: "handoff-start", id: newId(), brief, by, ...terms });
    this.entry = scope.recorder.state.handoff as HandoffEntry;
    this.#check = new HandoffCheck(scope, session, this.entry, this.#abort.signal);
    const announcement = onlyReads ? [] : HandoffCheck.announcement(this.entry.check, this.first);
    this.report = this.#run([...partsOf(brief, dispatch), ...skills, ...news, ...announcement], secondHand);
  }

  /** False once its end is decided: a dispatch must then wait, and start the next handoff. */
  get takesUpdates(): boolean {
    return this.#ending === undefined;
  }

  /** Throws, changing nothing, if the update asks for other access than the handoff has. */
  update(dispatch: Dispatch): void {
    const { text, by, readonly = false } = dispatch;
    if (readonly && !this.entry.readonly) {
      throw new Error(
        `Handoff ${this.entry.number} is running, and an update cannot make it read-only. Wait for it, or stop it.`,
      );
    }
    if (dispatch.readonly === false && this.entry.readonly) {
      throw new Error(`Handoff ${this.entry.number} is running, and is read-only to its end. Wait for it, or stop it.`);
    }
    const id = newId();
    const check = dispatch.check === this.entry.check ? undefined : dispatch.check;
    const skills = namedSkills(this.#scope, text, by);
    this.#scope.recorder.emit({ type: "handoff-update", id, text, by, ...(check && { check }) });
    this.first &&= by === "user";
    this.attachments.push(...(dispatch.attachments ?? []));
    this.#check.restart();
    this.#updates.add(id, [
      ...partsOf(`Update from the ${by}: ${text}`, dispatch),
      ...skills,
      ...HandoffCheck.announcement(check),
    ]);
  }

  cancel(status: HandoffStatus, reason?: string): void {
    if (this.#ending) return;
    this.#ending = { status, reason };
    this.#scope.recorder.emit({ type: "stopping", role: "sidekick" });
    this.#abort.abort();
  }

  async #run(brief: PromptPart[], secondHand: boolean): Promise<Report> {
    const { ports, recorder, tracker } = this.#scope;
    const span = tracker.beginHandoff(this.entry.id);
    const errors = ports.watchErrors?.();
    const stopWatching = watchDeadline(ports.clock, recorder.feed, {
      ms: this.entry.timeoutMs,
      paused: () => this.entry.pausedSince !== undefined,
      suspended: (ms) => recorder.emit({ type: "suspended", ms }),
      reached: () =>
        this.cancel("deadline", `It reached its deadline of ${plural(this.entry.timeoutMs / 60_000, "minute")}.`),
    });
    const { message, ending } = await this.#converse(brief);
    stopWatching();
    const disk = await span.end();
    const evidence = gatherEvidence(this.#scope, this.entry, { disk, secondHand, parse: await parserFor(this.entry) });
    // Whoever has stopped the work should not wait for language servers.
    const problems = errors && (await errors.end(ending.status === "stopped" ? [] : changedFiles(ports.files, disk)));
    if (problems) evidence.problems = problems;
    const check = await this.#check.outcome(ending.status === "completed", evidence);
    return {
      ...ending,
      ...(check && { check }),
      message,
      undelivered: undeliveredUpdates(this.entry),
      evidence: recorder.sidekickIsSecret ? onlyAsTold(evidence) : evidence,
      patch: await this.#patch(disk),
    };
  }

  /** Prompts the sidekick until it has finished with no update left over, and its check sends nothing back. */
  async #converse(brief: PromptPart[]): Promise<{ message: string; ending: Ending }> {
    const messages: string[] = [];
    let parts = brief;
    let carried: string[] = [];
    for (;;) {
      const from = this.entry.entries.length;
      const outcome = await this.#session.prompt(parts, this.#abort.signal, {
        sent: () => this.#updates.offer(),
        accepted: () => {
          for (const id of carried) this.#delivered(id);
        },
        update: (update) => this.#observe(update),
      });
      await this.#updates.settled();
      if (parts === brief) this.#returnRefused(outcome);
      const message = lastWords(this.entry.entries.slice(from));
      if (message !== messages.at(-1)) messages.push(message);
      const isDone = outcome.type === "done" && !this.#ending && this.#updates.ids.length === 0;
      const failure = isDone && this.entry.check ? await this.#check.run(message, this.first) : [];
      // An update that came during the check makes its result an old one, so the work and the check go on.
      const rest = this.#updates.takeRest();
      parts = [...failure, ...rest.flatMap((update) => update.parts)];
      if (outcome.type !== "done" || parts.length === 0) this.#ending ??= endingOf(outcome);
      if (this.#ending) return { message: messages.filter(Boolean).join("\n\n"), ending: this.#ending };
      carried = rest.map(({ id }) => id);
    }
  }

  #returnRefused(outcome: TurnOutcome): void {
    if (outcome.type !== "failed" || !outcome.refused || !this.#messageId || this.#ending) return;
    this.#scope.recorder.emit({ type: "withdrawn", id: this.#messageId, refused: true });
    this.#ending = endingOf({ ...outcome, message: `${outcome.message} The message was not sent.` });
    this.wasGivenBack = true;
  }

  #observe(update: AgentUpdate): void {
    if (update.type === "round" && ++this.#rounds >= this.#maxTurns) {
      this.cancel("turn-limit", `It reached its limit of ${plural(this.#maxTurns, "turn")}.`);
    }
    // An agent that refused an update may take it now that it is at work.
    if (update.type === "tool") this.#updates.offer();
  }

  #delivered(id: string): void {
    this.#scope.recorder.emit({ type: "update-delivered", id });
  }

  async #patch(disk: Changes): Promise<string | undefined> {
    if (!("changes" in disk) || disk.changes.files.length === 0) return undefined;
    const { before, after, files } = disk.changes;
    const paths = files.map(({ path }) => path);
    return this.#scope.ports.files.patch(before, after, paths, LONGEST_PATCH).catch(() => undefined);
  }
}

function partsOf(text: string, { attachments = [], background = [] }: Dispatch): PromptPart[] {
  return [{ type: "text", text }, ...attachments, ...background];
}

function endingOf(outcome: TurnOutcome): Ending {
  if (outcome.type === "failed") return { status: "failed", reason: outcome.message, remedy: outcome.remedy };
  return outcome.type === "done"
    ? { status: "completed" }
    : { status: "failed", reason: "The sidekick's agent cancelled the work." };
}
