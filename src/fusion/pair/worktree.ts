import { isRunning } from "../model/job.ts";
import { ROLES, type Role } from "../model/roles.ts";
import { withBlockedLine } from "../model/sandbox.ts";
import { type Applied, SET_UP, type SetUp, type WorktreeState } from "../model/worktree.ts";
import type { WorktreePort } from "../ports/worktree.ts";
import { accessOf } from "../role/access.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import { OwnCommands } from "../role/own-command.ts";
import type { RoleSession } from "../role/role-session.ts";
import { exitText } from "../text/check-lines.ts";
import { fenced, oneLine, tail } from "../text/strings.ts";
import { messageOf } from "../util/errors.ts";
import { SerialQueue, unlessAborted } from "../util/promises.ts";
import type { Mail } from "./mail.ts";
import { tellOfRevert } from "./reverts.ts";

const OUTPUT_LENGTH = 2000;

/** The chat's side of its worktree: it runs the set-up, and keeps the transcript and the lead up to date. */
export class ChatWorktree {
  readonly #port: WorktreePort;
  readonly #scope: ChatScope;
  readonly #sessions: Record<Role, RoleSession>;
  readonly #mail: Mail;
  readonly #looks = new SerialQueue();
  readonly #setUps = new SerialQueue();
  /** One that has not begun yet serves all who ask meanwhile. */
  #nextLook: Promise<void> | undefined;
  /** Whose set-up command is running. */
  #runs: Role | undefined;

  constructor(port: WorktreePort, scope: ChatScope, sessions: Record<Role, RoleSession>, mail: Mail) {
    this.#port = port;
    this.#scope = scope;
    this.#sessions = sessions;
    this.#mail = mail;
  }

  /** Records what has changed of it. */
  note(change: Partial<WorktreeState> = {}): void {
    const { recorder } = this.#scope;
    const known = recorder.state.worktree;
    const worktree = { unapplied: false, ...known, path: this.#port.path, ...change };
    if (JSON.stringify(worktree) !== JSON.stringify(known)) recorder.emit({ type: "worktree", worktree });
  }

  /** Looks whether there is work to apply. Never rejects: in doubt, there is. */
  refresh(): Promise<void> {
    this.#nextLook ??= this.#looks.run(async () => {
      this.#nextLook = undefined;
      await this.#scope.tracker.recorded();
      const unapplied = await this.#port.hasUnapplied().catch(() => true);
      this.note({ unapplied, removed: this.#port.problem() ? true : undefined });
    });
    return this.#nextLook;
  }

  /** Resolves when every look asked for so far is recorded. */
  async refreshed(): Promise<void> {
    await this.#looks.drained;
  }

  applied(applied: Applied): void {
    this.#scope.recorder.emit({ type: "applied", ...applied });
  }

  /** The lead hears it with its next prompt. */
  tellLead(text: string): void {
    this.#mail.note(text);
  }

  /** Both roles hear it. No handoff may be running. */
  tellOfRevert(text: string): void {
    tellOfRevert({ recorder: this.#scope.recorder, lead: this.#sessions.lead, updateHandoff: () => false }, text);
  }

  /** The roles of a fork remember the paths of the worktree that it came from. */
  moveIn(): void {
    this.note();
    void this.refresh();
    if (this.#scope.recorder.state.turns.length === 0) return;
    for (const role of ROLES) this.#scope.recorder.emit({ type: "reset", role, recap: true });
    this.tellLead(`This chat was forked, and now works in ${this.#port.path}. Leave its earlier worktree alone.`);
  }

  /** Ends the processes that work in it. */
  async vacate(): Promise<void> {
    const { jobs, recorder } = this.#scope;
    await Promise.all(recorder.state.jobs.filter(isRunning).map(({ id }) => jobs.stop(id)));
    await Promise.all(ROLES.map((role) => this.#sessions[role].vacate()));
  }

  /** Runs the set-up before the first prompt that may change files. Resolves to what that role must know of it. */
  async setUp(role: Role, signal: AbortSignal): Promise<string> {
    const { recorder, tracker } = this.#scope;
    const running = this.#setUps.run(async () => {
      if (recorder.state.worktree?.isSetUp || accessOf(this.#scope, role) !== "full" || signal.aborted) return "";
      let news = "";
      try {
        await this.#port.setUp(async (setUp) => {
          await tracker.ready();
          news = await this.#run(setUp, role, signal);
        }, tracker.ranCommandAt);
      } catch (error) {
        news = this.#warn(`The worktree was not set up. ${messageOf(error)}`);
      }
      if (!signal.aborted) this.note({ isSetUp: true });
      return news;
    });
    // A stop must not wait for another role's set-up, but does wait for its own command to end.
    return (await unlessAborted(running, signal)) ?? (this.#runs === role ? running : "");
  }

  async #run({ commands, env }: SetUp, role: Role, signal: AbortSignal): Promise<string> {
    for (const command of commands) {
      const own = new OwnCommands(role, this.#scope, this.#sessions[role], signal);
      this.#runs = role;
      const attempt = await own.run({ command, env, embeddedIn: SET_UP });
      this.#runs = undefined;
      if (signal.aborted) return "";
      const name = `${SET_UP}, ${oneLine(command, 200)},`;
      if (attempt.type === "not-run") return this.#warn(`${name} did not run. ${attempt.why}`);
      if (attempt.type === "passed") continue;
      const output = tail(withBlockedLine(attempt.output, attempt.blocked).trim(), OUTPUT_LENGTH);
      return `${this.#warn(`${name} failed (${exitText(attempt.exitCode)}).`)}\n${fenced(output)}`;
    }
    return `${SET_UP} has run: ${oneLine(commands.join("; "), 400)}`;
  }

  #warn(text: string): string {
    this.#scope.recorder.emit({ type: "notice", level: "warning", text });
    return text;
  }
}
