import { isPlanning, proposedPlan } from "../model/plan-mode.ts";
import type { Role } from "../model/roles.ts";
import { checkCanBeReadonly, checkCanPlan } from "../role/access.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import type { RoleSession } from "../role/role-session.ts";
import type { Approval, Chat, Message, PlanControls } from "./chat.ts";

const GO_AHEAD = "Go ahead with the plan.";
const GO_AHEAD_EDITED = "Go ahead with the plan as I have edited it:";

/** Enters and leaves plan mode. What may be done in it is decided in `role/access.ts`. */
export class PlanMode implements PlanControls {
  readonly #scope: ChatScope;
  readonly #sessions: Record<Role, RoleSession>;
  readonly #chat: Chat;

  constructor(scope: ChatScope, sessions: Record<Role, RoleSession>, chat: Chat) {
    this.#scope = scope;
    this.#sessions = sessions;
    this.#chat = chat;
  }

  enter(request?: Message): void {
    const { state } = this.#scope.recorder;
    const wasPlanning = isPlanning(state);
    if (!wasPlanning) {
      this.#chat.followDefaults();
      checkCanPlan(this.#sessions.lead.traits);
      if (state.handoff) checkCanBeReadonly(this.#sessions.sidekick.traits);
      this.#set(true);
    }
    try {
      if (request) this.#chat.send(wasPlanning ? request : { ...request, delivery: "queue" });
    } catch (error) {
      if (!wasPlanning) this.#set(false);
      throw error;
    }
  }

  async leave(): Promise<void> {
    await this.#leaveOwnMode();
    if (isPlanning(this.#scope.recorder.state)) this.#set(false);
  }

  async goAhead({ text = "", attachments, edited }: Approval = {}): Promise<void> {
    const plan = this.#waitingPlan();
    if (edited?.trim() === "") throw new Error("The plan is empty. Write one, or undo your edits.");
    const opening = edited === undefined || edited.trim() === plan ? [GO_AHEAD] : [GO_AHEAD_EDITED, edited];
    const message = { text: [...opening, text].join("\n\n").trim(), attachments, toLead: true };
    await this.#leaveOwnMode();
    if (this.#scope.recorder.state.lead.running) throw new Error("The lead is already working.");
    // Send first: if that throws, plan mode stays on. A fork from this message also starts with the plan waiting.
    this.#chat.send(message);
    this.#set(false);
  }

  #waitingPlan(): string {
    const { state } = this.#scope.recorder;
    const plan = proposedPlan(state);
    if (plan) return plan;
    if (!isPlanning(state)) throw new Error("Plan mode is off, so no plan is waiting. /plan starts it.");
    throw new Error("The lead has not finished a plan yet. /plan off leaves plan mode without one.");
  }

  async #leaveOwnMode(): Promise<void> {
    const { lead } = this.#scope.recorder.state;
    if (!lead.planning) return;
    // If the agent entered its plan mode by itself, the saved choice is already `exit`, and picking it would do nothing.
    await this.#sessions.lead.configure();
    for (const { id, plan } of lead.options) if (plan) await this.#chat.pick("lead", id, plan.exit);
  }

  #set(on: boolean): void {
    this.#scope.recorder.emit({ type: "plan-mode", on });
  }
}
