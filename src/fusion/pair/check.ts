import { changedScripts } from "../changes/check-scripts.ts";
import { parserFor } from "../changes/evidence.ts";
import { changedInlineTests } from "../changes/inline-tests.ts";
import { type TestRun, testRunsIn } from "../changes/test-runs.ts";
import { saysBlocked } from "../model/blocked.ts";
import { isFinished, isMissingCommand, unfinishedCheck } from "../model/check.ts";
import type { CheckOutcome, Evidence } from "../model/events.ts";
import { withBlockedLine } from "../model/sandbox.ts";
import type { HandoffEntry } from "../model/state.ts";
import { writesFiles } from "../model/tool-call.ts";
import { type PromptPart, textPart } from "../ports/agent.ts";
import { accessOf } from "../role/access.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import { type Attempt, OwnCommands } from "../role/own-command.ts";
import type { RoleSession } from "../role/role-session.ts";
import { exitText } from "../text/check-lines.ts";
import { abridge, shorten } from "../text/shorten.ts";
import { fenced, fromFusion, oneLine, quoteMarks, tail } from "../text/strings.ts";
import { unlessAborted } from "../util/promises.ts";
import { escalateForCheck } from "./escalation.ts";

/** The first failure goes back to the sidekick, the second to a stronger sidekick, and the third to the lead. */
const MOST_FAILURES = 3;
/** A missing command goes back once, since the sidekick may have to install or write it. */
const MOST_MISSES = 2;
/** Test runners sum up at the end. */
const SUMMARY_LENGTH = 4000;
/** The lead pays more for a failure's output than the sidekick does. */
const REPORTED_LENGTH = 4000;
const NAMES_LENGTH = 300;

type CheckAttempt = Attempt & { command: string; hidesTests?: boolean };

/** A handoff's check. Each attempt is recorded among the sidekick's calls, and passes the same permissions. */
export class HandoffCheck {
  readonly #scope: ChatScope;
  readonly #session: RoleSession;
  readonly #entry: HandoffEntry;
  readonly #signal: AbortSignal;
  readonly #commands: OwnCommands;
  /** How the check went after the sidekick's latest turn. */
  #attempt: CheckAttempt | undefined;
  #lastFailure: string | undefined;
  #failures = 0;
  /** Those of the failures that were for a missing command. */
  #misses = 0;

  constructor(scope: ChatScope, session: RoleSession, entry: HandoffEntry, signal: AbortSignal) {
    this.#scope = scope;
    this.#session = session;
    this.#entry = entry;
    this.#signal = signal;
    this.#commands = new OwnCommands("sidekick", scope, session, signal);
  }

  /** What the sidekick is told of a check, so that it need not run the same itself. */
  static announcement(command: string | undefined, onlyIfChanged = false): PromptPart[] {
    if (command === undefined) return [];
    const when = onlyIfChanged ? "When you finish, if you have changed a file" : "When you finish";
    return textPart(fromFusion(`${when}, Fusion runs this check, and tells you if it fails:\n${fenced(command)}`));
  }

  /** An update sets a new goal, which gets its own attempts. */
  restart(): void {
    this.#failures = 0;
    this.#misses = 0;
  }

  /** Call when the sidekick has ended its turn. Resolves to what goes back to it, which is nothing unless it must go on. */
  async run(message: string, onlyIfChanged: boolean): Promise<PromptPart[]> {
    const command = this.#entry.check;
    if (command === undefined) return [];
    const attempt = (await this.#excuse(message, onlyIfChanged)) ?? (await this.#runCommand(command));
    this.#attempt = { ...attempt, command };
    if (attempt.type !== "failed" || this.#signal.aborted) return [];
    this.#lastFailure = abridge(withBlockedLine(attempt.output, attempt.blocked), REPORTED_LENGTH).trim();
    if (isMissingCommand(attempt)) this.#misses++;
    if (++this.#failures >= MOST_FAILURES || this.#misses >= MOST_MISSES) return [];
    await unlessAborted(escalateForCheck(this.#scope, this.#session, this.#failures - this.#misses), this.#signal);
    const news = `The check failed (${exitText(attempt.exitCode)}). ${this.#scope.ports.prompts["check-failed"]}`;
    const printed = fenced(`$ ${quoteMarks(command)}\n${shorten(attempt.output).trim()}`);
    const sandbox = attempt.blocked ? [fromFusion(`Sandbox: ${attempt.blocked.explanation}`)] : [];
    return textPart([fromFusion(news), printed, ...sandbox].join("\n"));
  }

  /** `completed`: the sidekick did nothing after the last call of `run`. */
  async outcome(completed: boolean, evidence: Evidence): Promise<CheckOutcome | undefined> {
    const attempt = completed ? this.#attempt : undefined;
    if (attempt?.type !== "passed") {
      const why = attempt?.type === "not-run" ? attempt.why : "The handoff ended first.";
      const outcome = unfinishedCheck(this.#entry, why);
      const printed = this.#attempt?.type === "not-run" && this.#attempt.output;
      if (outcome?.cutOff && printed) outcome.cutOff.output = abridge(printed, REPORTED_LENGTH).trim();
      if (outcome?.result !== "failed") return outcome;
      const notes = attempt?.type === "not-run" ? [...outcome.notes, why] : outcome.notes;
      return { ...outcome, notes, output: this.#lastFailure ?? outcome.output };
    }
    const { command, exitCode, hidesTests } = attempt;
    const attempts = this.#entry.entries.filter(
      (each) => each.type === "tool" && each.call.check && isFinished(each.call),
    );
    const notes = [
      ...(hidesTests ? ["Its exit code is not its tests' own, and their result is unknown."] : []),
      ...(await this.#doubts(command, evidence)),
    ];
    return { command, result: "passed", attempts: attempts.length, exitCode, notes };
  }

  async #excuse(message: string, onlyIfChanged: boolean): Promise<Attempt | undefined> {
    if (accessOf(this.#scope, "sidekick") !== "full") return { type: "not-run", why: "The handoff was read-only." };
    if (saysBlocked(message)) return { type: "not-run", why: "The sidekick said that it is blocked." };
    return onlyIfChanged && (await this.#changedNothing()) ? { type: "not-run", why: "No file changed." } : undefined;
  }

  /** False when in doubt, and once the check has run, so that its result is never left behind the work. */
  async #changedNothing(): Promise<boolean> {
    const calls = this.#entry.entries.flatMap((each) => (each.type === "tool" ? [each.call] : []));
    if (calls.some((call) => call.check || (call.status === "done" && writesFiles(call)))) return false;
    const comparing = this.#scope.tracker.soFar(this.#entry.id).catch(() => undefined);
    return (await unlessAborted(comparing, this.#signal))?.files.length === 0;
  }

  async #runCommand(command: string): Promise<Attempt & { hidesTests: boolean }> {
    let hidden: TestRun["result"][] = [];
    const hidesFailure = async (output: string): Promise<boolean> => {
      hidden = await this.#hiddenResults(command, output);
      return hidden.includes("failed") || hidden.includes("suspect");
    };
    const attempt = await this.#commands.run({ command, check: true, hidesFailure });
    return { ...attempt, hidesTests: hidden.includes("unknown") };
  }

  /** What the output says of the test runs whose exit code is lost, as in `npm test | tail`. */
  async #hiddenResults(command: string, output: string): Promise<TestRun["result"][]> {
    const parse = await parserFor(this.#entry);
    const ran = { command, outcome: "passed", exitCode: 0, output: tail(output, SUMMARY_LENGTH) } as const;
    return parse ? testRunsIn(ran, parse).flatMap(({ byExitCode, result }) => (byExitCode ? [] : [result])) : [];
  }

  /** A pass proves less when the handoff has changed what the check tests with. */
  async #doubts(command: string, { changes, otherWrites = [], testFiles }: Evidence): Promise<string[]> {
    const parse = await parserFor(this.#entry);
    if (!changes || !parse) return ["Whether its tests or its script were changed is unknown."];
    const changed = [...changes.files.map(({ path }) => path), ...otherWrites];
    const read = (path: string) =>
      this.#scope.ports.files.texts(changes.before, changes.after, path).catch(() => undefined);
    const scripts = await changedScripts(command, changed, read, parse);
    const inline = await changedInlineTests(
      changed.filter((path) => !testFiles.includes(path)),
      read,
    );
    const tests = [...testFiles, ...(inline ?? [])].filter((path) => !scripts.includes(path));
    const note = (what: string, paths: string[]): string[] =>
      paths.length > 0 ? [`This handoff changed ${what}: ${oneLine(paths.join(", "), NAMES_LENGTH)}.`] : [];
    const unread = inline ? [] : ["Too many source files changed to tell whether tests within them did."];
    return [...note("the check's own script", scripts), ...note("tests", tests), ...unread];
  }
}
