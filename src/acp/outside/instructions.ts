import type { AgentCapabilities, ContentBlock, NewSessionRequest } from "@agentclientprotocol/sdk/unstable";
import type { AgentSetup } from "../workbench.ts";

/** A context that falls below this share of its last size has been compacted. */
const SHRUNK = 0.7;

/** Gets an agent the role's policy, and the rules and skills that it lacks: in its system prompt if it can, else with a prompt. */
export class Instructions {
  readonly #setup: AgentSetup;
  #text = "";
  #inPrompt = false;
  #due = false;
  #contextUsed = 0;

  constructor(setup: AgentSetup) {
    this.#setup = setup;
  }

  /** Await it before a session is opened. */
  async gather(): Promise<void> {
    const { agent, spec, workbench, warn } = this.#setup;
    const policy = agent.profile.wired?.includes("instructions") ? "" : spec.instructions;
    const rules = await workbench.conventions?.rules.besides(agent.profile.rules, warn);
    const skills = workbench.conventions?.skills.listing(warn, spec.tools !== undefined, agent.profile.ownFolders);
    const users = [skills, rules].map((text) => text && (workbench.secrets?.mask(text) ?? text));
    this.#text = [policy, ...users].filter(Boolean).join("\n\n");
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
