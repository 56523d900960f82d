import type { Role } from "../model/roles.ts";
import { type Blocked, wishFor, withBlockedLine } from "../model/sandbox.ts";
import { isOpenCall, type ToolCall } from "../model/tool-call.ts";
import type { CommandResult } from "../ports/agent.ts";
import { messageOf } from "../util/errors.ts";
import { newId } from "../util/ids.ts";
import type { ChatScope } from "./chat-scope.ts";
import type { RoleSession } from "./role-session.ts";
import { RoleTurn } from "./turn.ts";

export type Attempt =
  | ({ type: "passed" | "failed" } & CommandResult)
  /** It has `output` if it was stopped while it ran. */
  | { type: "not-run"; why: string; output?: string };

export type Wanted = Pick<ToolCall, "check" | "embeddedIn"> & {
  command: string;
  env?: Record<string, string>;
  /** True if the output tells of a failure that the exit code hides. */
  hidesFailure?(output: string): Promise<boolean>;
};

const STOPPED = { type: "not-run", why: "It was stopped." } as const;

/** Commands that Fusion, and no model, wants run. Each is recorded among a role's calls, and passes the same permissions. */
export class OwnCommands {
  readonly #role: Role;
  readonly #scope: ChatScope;
  readonly #session: RoleSession;
  readonly #signal: AbortSignal;
  /** What the sandbox stopped and the user then allowed. */
  #granted: Blocked | undefined;
  #askedForAccess = false;

  constructor(role: Role, scope: ChatScope, session: RoleSession, signal: AbortSignal) {
    this.#role = role;
    this.#scope = scope;
    this.#session = session;
    this.#signal = signal;
  }

  /** No model can ask for the access that the command needs, so Fusion asks the user, once. */
  async run(wanted: Wanted): Promise<Attempt> {
    const attempt = await this.#runOnce(wanted, this.#granted);
    if (attempt.type !== "failed" || !attempt.blocked?.needs.length || this.#askedForAccess) return attempt;
    this.#askedForAccess = true;
    const again = await this.#runOnce(wanted, attempt.blocked);
    if (again.type === "not-run") return attempt;
    this.#granted = attempt.blocked;
    return again;
  }

  async #runOnce({ hidesFailure, env, ...wanted }: Wanted, past: Blocked | undefined): Promise<Attempt> {
    if (this.#signal.aborted) return STOPPED;
    const turn = new RoleTurn(this.#role, this.#scope, this.#signal, {});
    const call = { ...wanted, id: newId(), title: wanted.command, kind: "execute" as const, locations: [] };
    const record = (fields: Pick<ToolCall, "status" | "output" | "exitCode" | "notRun">): void =>
      turn.record({ type: "tool", call: { ...call, ...fields } });
    try {
      const wish = wishFor(past?.needs, past?.explanation);
      record({ status: "pending" });
      const result = await this.#session.runCommand({ ...call, wish, env }, turn, (output) =>
        record({ status: "running", output }),
      );
      const { exitCode, blocked } = result;
      const output = withBlockedLine(result.output, blocked);
      if (this.#signal.aborted) {
        record({ status: "cancelled", output });
        return { ...STOPPED, output };
      }
      const failed = exitCode !== 0 || (await hidesFailure?.(output));
      record({ status: failed ? "failed" : "done", output, exitCode });
      return { ...result, type: failed ? "failed" : "passed" };
    } catch (error) {
      const shown = this.#scope.recorder.state[this.#role].calls.get(call.id)?.call;
      if (shown && isOpenCall(shown) && !shown.output) record({ status: "cancelled", notRun: true });
      return { type: "not-run", why: messageOf(error) };
    } finally {
      turn.end();
    }
  }
}
