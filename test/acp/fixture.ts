import { AcpProvider, type ProviderOptions } from "../../src/acp/provider.ts";
import type { TurnOutcome } from "../../src/fusion/model/agent-state.ts";
import type { Answer, Question } from "../../src/fusion/model/questions.ts";
import { readConfig } from "../../src/fusion/model/settings.ts";
import type { PermissionRequest } from "../../src/fusion/model/tool-call.ts";
import { addSpend, noSpend, type Totals } from "../../src/fusion/model/usage.ts";
import type { AgentSession, AgentUpdate, LeadTools, SessionSpec } from "../../src/fusion/ports/agent.ts";
import { type Script, type ScriptedAgent, scriptedAgent } from "../support/agent/index.ts";
import { cleanEnv, projectRoot } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";

export const TOOLS: LeadTools = {
  descriptions: { sidekick: "Delegate.", read_sidekick: "Read.", stop_sidekick: "Stop." },
  sidekick: async ({ message }) => ({ text: `Did: ${message}` }),
  read: async () => ({ text: "Nothing." }),
  stop: async () => ({ text: "Stopped." }),
};

export interface Setup extends Partial<Omit<ProviderOptions, "config">> {
  /** A known name gives the scripted agent that profile. */
  name?: string;
  /** Laid over the scripted agent's entry in `fusion.agents`. */
  entry?: object;
  config?: Record<string, unknown>;
  spec?: Partial<SessionSpec>;
}

const made: Fixture[] = [];

export async function closeFixtures(): Promise<void> {
  await Promise.all(made.splice(0).map(({ provider }) => provider.close()));
}

/** The provider with one scripted agent, and a client that records all and allows all. */
export class Fixture {
  readonly agent: ScriptedAgent;
  readonly provider: AcpProvider;
  readonly root: string;
  readonly globalDir = tempDir();
  readonly config: Record<string, unknown> & { agents: Record<string, object> };
  readonly log: string[] = [];
  readonly updates: AgentUpdate[] = [];
  readonly permits: PermissionRequest[] = [];
  readonly questions: Question[] = [];
  readonly #spec: Partial<SessionSpec> & { agent: string };
  session: AgentSession;
  permit: (request: PermissionRequest, signal: AbortSignal) => boolean | Promise<boolean> = () => true;
  answer: (question: Question) => Answer | undefined = ({ choices }) => ({ choice: choices[0].id });

  constructor(script: Script = {}, { name = "custom", entry, config, spec, ...options }: Setup = {}) {
    const record = (line: string) => void this.log.push(line);
    this.agent = scriptedAgent(script);
    this.root = options.roots?.[0] ?? tempDir();
    this.config = { ...config, agents: { [name]: { ...this.agent.config, ...entry } } };
    this.provider = new AcpProvider({
      home: projectRoot,
      roots: [this.root],
      globalDir: this.globalDir,
      env: cleanEnv(),
      config: () => readConfig((key) => this.config[key], record),
      log: { info: record, trace: record },
      ...options,
    });
    this.#spec = { agent: name, ...spec };
    this.session = this.open();
    made.push(this);
  }

  open(spec: Partial<SessionSpec> = {}): AgentSession {
    this.session = this.provider.open({
      role: "lead",
      instructions: "",
      model: null,
      thinking: "medium",
      readonly: false,
      options: {},
      contextDir: tempDir(),
      client: {
        update: (update) => void this.updates.push(update),
        permit: async (request, signal) => this.permits.push(request) > 0 && this.permit(request, signal),
        ask: async (question) => (this.questions.push(question) > 0 ? this.answer(question) : undefined),
        mayCallModel: async () => true,
        recap: () => "RECAP",
      },
      ...this.#spec,
      ...spec,
    });
    return this.session;
  }

  prompt(text = "Go.", signal = new AbortController().signal): Promise<TurnOutcome> {
    return this.session.prompt([{ type: "text", text }], signal);
  }

  /** Prompts, and returns the message of the failure that must follow. */
  async failure(): Promise<string> {
    const outcome = await this.prompt();
    if (outcome.type !== "failed") throw new Error(`The turn was ${outcome.type}, and should have failed.`);
    return outcome.message;
  }

  of<Type extends AgentUpdate["type"]>(type: Type): (AgentUpdate & { type: Type })[] {
    return this.updates.filter((update): update is AgentUpdate & { type: Type } => update.type === type);
  }

  get text(): string {
    return this.of("text")
      .map(({ text }) => text)
      .join("");
  }

  /** The last version of each call. */
  get calls() {
    return [...new Map(this.of("tool").map(({ call }) => [call.id, call])).values()];
  }

  get checkpoint() {
    return this.of("checkpoint").at(-1)?.checkpoint;
  }

  get spend(): Totals {
    return this.of("usage")
      .map(({ spend }) => spend)
      .reduce(addSpend, noSpend());
  }

  /** What the client answered to the agent's requests of this method: a result, or an error's message. */
  answers(method: string) {
    const all = this.agent.recorded("answer").filter((answer) => answer.method === method);
    return all.map(({ result, error }) => error?.message ?? result);
  }
}
