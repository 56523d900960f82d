import type { Remedy } from "../model/agent-state.ts";

/** A failure that is already in the user's words. */
export class AgentFailure extends Error {
  readonly remedy: Remedy | undefined;

  constructor(message: string, remedy?: Remedy) {
    super(message);
    this.remedy = remedy;
  }
}

/** The prompt itself was refused, so sending it again, alone or with another, would fail again. */
export class PromptRefused extends AgentFailure {}

/** The agent can go on once the user has done something. `obtain` asks for it, and rejects if it is not given. */
export class NeedsUser extends AgentFailure {
  readonly need: "consent" | "sign-in";
  readonly obtain: (signal: AbortSignal) => Promise<void>;

  constructor(message: string, need: NeedsUser["need"], obtain: NeedsUser["obtain"]) {
    super(message);
    this.need = need;
    this.obtain = obtain;
  }
}

export function otherLifetime(agent: string): AgentFailure {
  const message = `This session cannot go on under "${agent}": sessions never pass between durable and invocation agents.`;
  return new AgentFailure(message, "choose-agent");
}
