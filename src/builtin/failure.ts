import type { Remedy } from "../fusion/model/agent-state.ts";

/** A failure whose message is written for the user, and that the user can do something about. */
export class RemediableError extends Error {
  readonly remedy: Remedy;
  /** What was sent is the cause, so it would fail again. */
  refusesContent = false;

  constructor(message: string, remedy: Remedy) {
    super(message);
    this.remedy = remedy;
  }
}
