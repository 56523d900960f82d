import type { Role } from "../model/roles.ts";
import type { PermissionRequest } from "../model/tool-call.ts";
import { onlyReads } from "../model/tool-call.ts";
import type { AgentUpdate } from "../ports/agent.ts";
import type { ChatScope } from "./chat-scope.ts";
import { permit } from "./permit.ts";
import { ToolLog } from "./tool-log.ts";

export interface TurnObserver {
  /** Called at most once, when the prompt is known to be in the agent's context. */
  accepted(): void;
  /** Called after the update has been recorded. */
  update(update: AgentUpdate): void;
}

/** One prompt of a role: it records what the agent says and does, and decides what the agent may do. */
export class RoleTurn {
  readonly signal: AbortSignal;
  readonly #role: Role;
  readonly #scope: ChatScope;
  readonly #observer: TurnObserver;
  readonly #tools: ToolLog;
  #accepted = false;
  #ended = false;

  constructor(role: Role, scope: ChatScope, signal: AbortSignal, observer: TurnObserver) {
    this.signal = signal;
    this.#role = role;
    this.#scope = scope;
    this.#observer = observer;
    this.#tools = new ToolLog(role, scope.ports, scope.recorder);
  }

  get accepted(): boolean {
    return this.#accepted;
  }

  /** The agent has shown that it has the prompt. */
  confirm(): void {
    if (this.#accepted) return;
    this.#accepted = true;
    this.#observer.accepted();
  }

  record(update: AgentUpdate): void {
    if (update.type === "tool") {
      this.confirm();
      this.#tools.update(update.call, this.signal.aborted);
    } else if (update.type === "text" || update.type === "thought" || update.type === "plan") {
      this.confirm();
      this.#scope.recorder.emit({ ...update, role: this.#role });
    } else {
      recordOfSession(this.#scope, this.#role, update);
      // In this order, a crash in between repeats a message and does not lose it.
      if (update.type === "checkpoint") this.confirm();
    }
    this.#observer.update(update);
  }

  /** `isReadonly` is read again after the wait for the user, since it may have changed by then. */
  async permit(request: PermissionRequest, withdrawn: AbortSignal, isReadonly: () => boolean): Promise<boolean> {
    this.confirm();
    const signal = AbortSignal.any([this.signal, withdrawn]);
    const forbidden = (): boolean => isReadonly() && !onlyReads(request);
    const allowed =
      !forbidden() &&
      (await this.#scope.budget.allows(this.#role, signal)) &&
      (await permit(this.#scope, { role: this.#role, tools: this.#tools }, request, signal)) &&
      !forbidden();
    if (signal.aborted || this.#ended) return false;
    if (allowed) this.#tools.allow(request);
    else this.#tools.deny(request);
    return allowed;
  }

  end(): void {
    this.#ended = true;
    this.#tools.close();
  }
}

/** Records the updates that hold between turns too, and drops the rest. */
export function recordOfSession({ recorder }: ChatScope, role: Role, update: AgentUpdate): void {
  switch (update.type) {
    case "text":
    case "thought":
    case "plan":
    case "tool":
    case "round":
      return;
    case "compacted":
      recorder.emit({ type: "notice", level: "info", role, text: `The ${role}'s context was compacted.` });
      // The cache is cold now, so going back to the cheaper model costs nothing extra.
      if (role === "sidekick" && recorder.state.escalated) recorder.emit({ type: "escalated", on: false });
      return;
    default:
      recorder.emit({ ...update, role });
  }
}
