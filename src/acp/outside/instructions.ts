import type { AgentCapabilities, ContentBlock, NewSessionRequest } from "@agentclientprotocol/sdk/unstable";
import type { AgentSetup } from "../workbench.ts";

/** A context that falls below this share of its last size has been compacted. */
const SHRUNK = 0.7;

/** Gets the role's policy to an agent whose profile does not: in its system prompt if it can, else with a prompt. */
export class Instructions {
  readonly #text: string;
  #inPrompt = false;
  #due = false;
  #contextUsed = 0;

  constructor({ agent, spec }: AgentSetup) {
    this.#text = agent.profile.wired?.includes("instructions") ? "" : spec.instructions;
  }

  /** Their part of a request that opens a session. */
  opening({ sessionCapabilities }: AgentCapabilities): Pick<NewSessionRequest, "systemPrompt"> {
    if (!this.#text) return {};
    this.#inPrompt = !sessionCapabilities?.systemPrompt;
    return this.#inPrompt ? {} : { systemPrompt: { mode: "append", content: [{ type: "text", text: this.#text }] } };
  }

  get areDue(): boolean {
    return this.#due;
  }

  /** The context does not hold them, or no longer does. */
  missing(): void {
    this.#due = this.#inPrompt;
  }

  observeSize(used: number): void {
    if (used < this.#contextUsed * SHRUNK) this.missing();
    this.#contextUsed = used;
  }

  /** What must go before the next prompt. */
  take(): ContentBlock[] {
    if (!this.#due) return [];
    this.#due = false;
    return [{ type: "text", text: `<instructions>\n${this.#text}\n</instructions>\n\n` }];
  }
}
