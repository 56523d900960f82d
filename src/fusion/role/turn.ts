import type { Role } from "../model/roles.ts";
import type { PermissionRequest } from "../model/tool-call.ts";
import type { AgentUpdate, Decision, Turn } from "../ports/agent.ts";
import { STOPPED } from "../ports/agent.ts";
import { accessOf, refusalOf } from "./access.ts";
import type { ChatScope } from "./chat-scope.ts";
import { ALLOWED, consultPolicy, denied, mayLeavePlan } from "./permit.ts";
import { ToolLog } from "./tool-log.ts";

export interface TurnObserver {
  /** The prompt has gone to the agent, which can be steered from now on. */
  sent?(): void;
  /** Called at most once, when the prompt is known to be in the agent's context. */
  accepted?(): void;
  /** Called after the update has been recorded. */
  update?(update: AgentUpdate): void;
}

/** One prompt of a role: it records what the agent says and does, and decides what the agent may do. */
export class RoleTurn implements Turn {
  readonly signal: AbortSignal;
  readonly #role: Role;
  readonly #scope: ChatScope;
  readonly #observer: TurnObserver;
  readonly #tools: ToolLog;
  readonly #over = new AbortController();
  #accepted = false;

  constructor(role: Role, scope: ChatScope, cancel: AbortSignal, observer: TurnObserver) {
    this.signal = AbortSignal.any([cancel, this.#over.signal]);
    this.#role = role;
    this.#scope = scope;
    this.#observer = observer;
    this.#tools = new ToolLog(role, scope.ports, scope.recorder);
  }

  get accepted(): boolean {
    return this.#accepted;
  }

  accept(): void {
    if (this.#accepted) return;
    this.#accepted = true;
    this.#observer.accepted?.();
  }

  record(update: AgentUpdate): void {
    if (update.type === "tool") {
      this.accept();
      this.#tools.update(update.call, this.signal.aborted);
    } else if (update.type === "text" || update.type === "thought" || update.type === "plan") {
      this.accept();
      this.#scope.recorder.emit({ ...update, role: this.#role });
    } else {
      recordOfSession(this.#scope, this.#role, update);
      // In this order, a crash in between repeats a message and does not lose it.
      if (update.type === "checkpoint" && !update.checkpoint.spoiled) this.accept();
    }
    this.#observer.update?.(update);
  }

  async permit(request: PermissionRequest, withdrawn: AbortSignal): Promise<Decision> {
    const decision = await this.#decide(request, withdrawn, false);
    // ACP's refusal has no room for words.
    if (!decision.allowed && decision.words) this.#scope.tell(this.#role, decision.words);
    return decision;
  }

  permitAction(request: PermissionRequest, withdrawn: AbortSignal): Promise<Decision> {
    return this.#decide(request, withdrawn, this.#tools.covers(request));
  }

  /** Every action of an agent that Fusion has a say in passes here. */
  async #decide(request: PermissionRequest, withdrawn: AbortSignal, covered: boolean): Promise<Decision> {
    if (this.signal.aborted) return denied(STOPPED);
    this.accept();
    const signal = AbortSignal.any([this.signal, withdrawn]);
    const access = accessOf(this.#scope, this.#role);
    const consulted = (await this.#ruledOut(request)) ?? (covered ? ALLOWED : await this.#consult(request, signal));
    // The role's access may have changed while the user was asked.
    const hasChanged = accessOf(this.#scope, this.#role) !== access;
    const decision = (hasChanged && (await this.#ruledOut(request))) || consulted;
    if (signal.aborted) return denied(STOPPED);
    if (!decision.allowed) this.#tools.deny(request);
    else if (!covered) this.#tools.allow(request);
    return decision;
  }

  end(): void {
    this.#over.abort();
    this.#scope.recorder.endSpeech(this.#role);
    this.#tools.close();
  }

  async #ruledOut(request: PermissionRequest): Promise<Decision | undefined> {
    const reason = await refusalOf(this.#scope, this.#role, request);
    return reason ? denied(reason) : undefined;
  }

  async #consult(request: PermissionRequest, signal: AbortSignal): Promise<Decision> {
    const [scope, role] = [this.#scope, this.#role];
    if (request.modeSwitch && accessOf(scope, role) === "plan") return mayLeavePlan(scope, role, request, signal);
    if (!(await scope.budget.allows(role, signal))) return denied(STOPPED);
    return consultPolicy(scope, { role, tools: this.#tools }, request, signal);
  }
}

/** Records the updates that hold between turns too, and drops the rest. */
export function recordOfSession({ ports, recorder, settings }: ChatScope, role: Role, update: AgentUpdate): void {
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
    case "options": {
      recorder.emit({ ...update, role });
      // A lead's own plan mode would end with its process. Fusion's lasts until the user ends it.
      const hasEntered = role === "lead" && update.planning && !recorder.state.planMode;
      if (hasEntered && ports.agents.traits(settings()["lead.agent"]).asksBeforeChanges)
        recorder.emit({ type: "plan-mode", on: true });
      return;
    }
    default:
      recorder.emit({ ...update, role });
  }
}
