import { AcpProvider, type ProviderOptions } from "../../src/acp/provider.ts";
import { Conventions } from "../../src/conventions/conventions.ts";
import { Touches } from "../../src/fusion/changes/touches.ts";
import type { TurnOutcome } from "../../src/fusion/model/agent-state.ts";
import type { Answer, Question } from "../../src/fusion/model/questions.ts";
import { chatSettingsOf, readConfig } from "../../src/fusion/model/settings.ts";
import type { PermissionRequest } from "../../src/fusion/model/tool-call.ts";
import { addSpend, noSpend, type Totals } from "../../src/fusion/model/usage.ts";
import type { AgentSettings, AgentSpec, AgentUpdate, LeadTools } from "../../src/fusion/ports/agent.ts";
import { Jobs } from "../../src/fusion/role/jobs.ts";
import { Recorder } from "../../src/fusion/role/recorder.ts";
import { RoleSession } from "../../src/fusion/role/role-session.ts";
import { systemClock } from "../../src/host/clock.ts";
import { memoryJournal } from "../../src/store/memory-journal.ts";
import { within } from "../../src/system/files/paths.ts";
import { type Script, type ScriptedAgent, scriptedAgent } from "../support/agent/index.ts";
import { cleanEnv, projectRoot } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";

export const TOOLS: LeadTools = {
  descriptions: { sidekick: "Delegate.", read_sidekick: "Read.", stop_sidekick: "Stop." },
  sidekick: async ({ message }) => ({ text: `Did: ${message}` }),
  read: async () => ({ text: "Nothing." }),
  stop: async () => ({ text: "Stopped." }),
};

type Spec = Partial<AgentSpec & AgentSettings> & { readonly?: boolean };

export interface Setup extends Partial<Omit<ProviderOptions, "config">> {
  /** A known name gives the scripted agent that profile. */
  name?: string;
  /** Laid over the scripted agent's entry in `fusion.agents`. */
  entry?: object;
  config?: Record<string, unknown>;
  spec?: Spec;
}

const made: Fixture[] = [];

export async function closeFixtures(): Promise<void> {
  await Promise.all(made.splice(0).map((fixture) => fixture.close()));
}

/** One role's real session on the provider, with a scripted agent, and a user who is asked everything and allows it. */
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
  readonly #spec: Spec;
  readonly #stop = new AbortController();
  #recorder: Recorder;
  session: RoleSession;
  permit: (request: PermissionRequest, signal: AbortSignal) => boolean | Promise<boolean> = () => true;
  answer: (question: Question) => Answer | undefined = ({ choices }) => ({ choice: choices[0].id });

  constructor(script: Script = {}, { name = "custom", entry, config, spec, ...options }: Setup = {}) {
    const record = (line: string) => void this.log.push(line);
    this.agent = scriptedAgent(script);
    this.root = options.roots?.[0] ?? tempDir();
    this.config = { ...config, agents: { [name]: { ...this.agent.config, ...entry } } };
    const given: ProviderOptions = {
      home: projectRoot,
      roots: [this.root],
      globalDir: this.globalDir,
      env: cleanEnv(),
      config: () => readConfig((key) => this.config[key], record),
      log: { info: record, trace: record },
      ...options,
    };
    const conventions = new Conventions({ ...given, stateDir: this.globalDir });
    this.provider = new AcpProvider({ conventions, ...given });
    this.#spec = { agent: name, ...spec };
    this.session = this.open();
    made.push(this);
  }

  open(changes: Spec = {}): RoleSession {
    const {
      role = "lead",
      agent,
      model = null,
      options = {},
      readonly,
      resume,
      ...spec
    } = { ...this.#spec, ...changes };
    const recorder = new Recorder({ ...memoryJournal(), contextDir: () => this.globalDir }, systemClock, []);
    const settings = chatSettingsOf({
      [`${role}.agent`]: agent,
      [`${role}.model`]: model,
      "sidekick.tools": readonly ? "readonly" : "coding",
    });
    recorder.emit({
      type: "settings",
      settings,
      ephemeral: role === "lead" && this.provider.traits(agent).lifetime === "invocation",
    });
    for (const [id, value] of Object.entries(options)) recorder.emit({ type: "option-picked", role, id, value });
    this.#recorder = recorder;
    if (resume) {
      this.#hear("Earlier.");
      recorder.emit({ type: "checkpoint", role, checkpoint: resume.checkpoint });
      if (resume.fork) recorder.emit({ type: "forked", from: "origin" });
    }
    const open = ({ client, ...given }) => {
      const update = (update) => this.updates.push(update) && client.update(update);
      return this.provider.open({ ...given, ...spec, client: { ...client, update } });
    };
    const ask = async (_role, question, signal) => {
      if (question.kind !== "permission") return this.questions.push(question) && this.answer(question);
      return (await this.permit(this.permits.at(-1), signal)) ? { choice: "allow" } : undefined;
    };
    this.session = new RoleSession(role, {
      recorder,
      settings: () => recorder.state.settings,
      inquiries: { ask },
      stir() {},
      budget: { allows: async () => true },
      jobs: new Jobs(recorder, systemClock, { beginCommand: () => () => {} }),
      tracker: { ready: async () => {} },
      ports: {
        agents: { traits: (name) => this.provider.traits(name), open },
        permissions: {
          judge: async (request) => this.permits.push(request) && { type: "ask", reason: "Always." },
          onlyReads: async () => false,
        },
        files: { name: (path) => path, contains: (path) => within(this.root, path) !== undefined },
        journal: { contextDir: () => tempDir() },
        touches: new Touches(
          systemClock,
          {
            changedAt: () => 0,
            createdAt: () => 0,
            eventAt: () => 0,
            noteRemovals() {},
          },
          () => undefined,
        ),
        clock: systemClock,
        prompts: { lead: "", sidekick: "", "plan-mode": "Plan." },
      },
    });
    return this.session;
  }

  /** Changes the chat's settings, as the user would. */
  async change(changes: object): Promise<void> {
    const { settings, ephemeral } = this.#recorder.state;
    await this.session.configure(this.session.wanted({ ...settings, ...changes }));
    this.#recorder.emit({ type: "settings", settings: { ...settings, ...changes }, ephemeral });
  }

  prompt(text: string | object[] = "Go.", signal = this.#stop.signal, sent = () => {}): Promise<TurnOutcome> {
    const parts = typeof text === "string" ? [{ type: "text", text }] : text;
    return this.session.prompt(parts, signal, { sent, accepted: () => this.#hear(text) });
  }

  #hear(text) {
    const id = crypto.randomUUID();
    this.#recorder.emit({ type: "user", id, text, attachments: [], to: "lead" });
    this.#recorder.emit({ type: "heard", id });
  }

  /** The prompts that the agent got, with each recap cut to one word. */
  get prompts(): string[] {
    return this.agent
      .prompts()
      .map((prompt) => prompt.replace(/^\[Fusion\] Your earlier.*End of the transcript\./s, "RECAP"));
  }

  /** Whether a prompt has been taken to be in the agent's context. */
  get accepted(): boolean {
    return this.#recorder.state.turns.length > 0;
  }

  close(): Promise<void> {
    this.#stop.abort();
    return this.provider.close();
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
    const calls = this.#recorder.state.entries.flatMap((entry) => (entry.type === "tool" ? entry.call : []));
    return calls.map((call) => ({ ...call, output: call.output?.preview }));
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
