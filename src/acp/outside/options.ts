import type { SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import { type AgentCommand, type AgentOption, findChoice, findModel } from "../../fusion/model/agent-state.ts";
import type { AgentSettings } from "../../fusion/ports/agent.ts";
import { AgentFailure } from "../../fusion/ports/agent-failure.ts";
import type { Connection } from "../connection/connection.ts";
import { causeOf, needsSignIn } from "../connection/failure.ts";
import type { AgentSetup } from "../workbench.ts";

const described = { name: z.string(), description: z.string().nullish() };
const choiceSchema = z.object({ value: z.string(), ...described });
const configSchema = z.object({
  id: z.string(),
  name: z.string(),
  category: z.string().nullish(),
  currentValue: z.union([z.string(), z.boolean()]),
  options: z.array(z.union([z.object({ options: z.array(choiceSchema) }), choiceSchema])).optional(),
});
const advertisedSchema = z.object({
  configOptions: z.array(configSchema.nullable().catch(null)).nullish().catch(null),
  modes: z
    .object({ currentModeId: z.string(), availableModes: z.array(z.object({ id: z.string(), ...described })) })
    .nullish()
    .catch(null),
  models: z
    .object({ currentModelId: z.string(), availableModels: z.array(z.object({ modelId: z.string(), ...described })) })
    .nullish()
    .catch(null),
});

const CATEGORIES: Record<string, AgentOption["category"]> = { mode: "mode", model: "model", thought_level: "thinking" };
const SWITCH = [
  { value: "true", name: "On" },
  { value: "false", name: "Off" },
];

/** `via` says which of ACP's three generations of settings it belongs to. */
type Option = AgentOption & { via: "select" | "boolean" | "mode" | "model" };

const UNLISTED_MODEL: Option = { id: "model", name: "Model", category: "model", value: "", choices: [], via: "select" };

function choiceOf({ value, name, description }: z.infer<typeof choiceSchema>): AgentOption["choices"][number] {
  return { value, name, ...(description && { description }) };
}

function optionOf({ id, name, category, currentValue, options = [] }: z.infer<typeof configSchema>): Option {
  const isSwitch = typeof currentValue === "boolean";
  return {
    id,
    name,
    category: CATEGORIES[category ?? id] ?? "other",
    value: String(currentValue),
    choices: isSwitch ? SWITCH : options.flatMap((item) => ("options" in item ? item.options : item)).map(choiceOf),
    via: isSwitch ? "boolean" : "select",
  };
}

/** The modes, models, options and commands of one live session. */
export class Options {
  readonly #setup: AgentSetup;
  readonly #connection: () => Connection;
  #options: Option[] = [];
  #commands: AgentCommand[] = [];
  #initial = new Map<string, string>();
  #told = "";
  #sessionId = "";

  constructor(setup: AgentSetup, connection: () => Connection) {
    this.#setup = setup;
    this.#connection = connection;
  }

  get model(): string | undefined {
    return this.#of("model")?.value;
  }

  hasCommand(name: string): boolean {
    return this.#commands.some((command) => command.name === name);
  }

  /** The name of the agent's own command that shortens its context. */
  get compactCommand(): string | undefined {
    return this.#setup.agent.profile.compact?.command ?? ["compact", "compress"].find((name) => this.hasCommand(name));
  }

  /** Takes in any response or update that carries options. */
  learn(message: unknown): void {
    const { configOptions, modes, models } = advertisedSchema.parse(message ?? {});
    if (configOptions) {
      const older = this.#options.filter(({ via }) => via === "mode" || via === "model");
      this.#options = [...configOptions.flatMap((option) => (option ? optionOf(option) : [])), ...older];
    }
    if (modes && !this.#of("mode")) {
      const choices = modes.availableModes.map(({ id, ...rest }) => choiceOf({ value: id, ...rest }));
      this.#options.push({
        id: "mode",
        name: "Mode",
        category: "mode",
        via: "mode",
        value: modes.currentModeId,
        choices,
      });
    }
    if (models && !this.#of("model")) {
      const choices = models.availableModels.map(({ modelId, ...rest }) => choiceOf({ value: modelId, ...rest }));
      const value = models.currentModelId;
      this.#options.push({ id: "model", name: "Model", category: "model", via: "model", value, choices });
    }
    this.#changed();
  }

  observe(update: SessionUpdate): void {
    const mode = this.#of("mode");
    if (update.sessionUpdate === "config_option_update") return this.learn(update);
    if (update.sessionUpdate === "available_commands_update") {
      this.#commands = update.availableCommands.map(({ name, description, input }) => ({
        name,
        description,
        ...(input && { hint: input.hint }),
      }));
    } else if (update.sessionUpdate === "current_mode_update" && mode) {
      mode.value = update.currentModeId;
    } else return;
    this.#changed();
  }

  /** Sets up a session that has just opened. Only a refused model is worth failing for. */
  async start(sessionId: string, { model, thinking, options }: AgentSettings): Promise<void> {
    this.#sessionId = sessionId;
    const warn = (error: unknown): void => {
      if (!this.#connection().alive) throw error;
      this.#setup.spec.client.update({ type: "notice", level: "warning", text: causeOf(error) });
    };
    this.#initial = new Map(this.#options.map(({ id, value }) => [id, value]));
    const mode = this.#of("mode");
    const asking = this.#setup.agent.profile.modes?.asking;
    if (asking && mode && options[mode.id] === undefined) await this.#set(mode, asking);
    if (model) await this.#setModel(model).catch((error) => (this.#of("model") ? Promise.reject(error) : warn(error)));
    const level = this.#thinkingLevel(thinking);
    if (level) await this.#set(...level).catch(warn);
    for (const [id, value] of Object.entries(options)) await this.#pick(id, value).catch(warn);
    await this.keepAsking();
    this.#tell();
  }

  /** If the agent refuses one value, those before it are taken back. */
  async change({ model, thinking, options = {} }: Partial<AgentSettings>): Promise<void> {
    const before = this.#options.map((option) => ({ ...option }));
    try {
      const wanted = model === null ? this.#initial.get(this.#of("model")?.id ?? "") : model;
      if (wanted) await this.#setModel(wanted);
      const level = thinking && this.#thinkingLevel(thinking);
      if (level) await this.#set(...level);
      else if (thinking && this.#of("thinking")) throw this.#refused(this.#of("thinking"), thinking);
      for (const [id, value] of Object.entries(options)) await this.#pick(id, value);
    } catch (error) {
      for (const { id, value } of before) await this.#pick(id, value).catch(() => {});
      throw error;
    }
  }

  /** A known agent may have moved to a mode in which it would not ask. */
  async keepAsking(): Promise<void> {
    const mode = this.#of("mode");
    const asking = this.#setup.agent.profile.modes?.asking;
    if (asking && mode && !this.#offers(mode, mode.value)) await this.#set(mode, asking);
  }

  #of(category: AgentOption["category"]): Option | undefined {
    return this.#options.find((option) => option.category === category);
  }

  #offers(option: Option, value: string): boolean {
    const { modes, hiddenOptions } = this.#setup.agent.profile;
    if (hiddenOptions?.includes(option.id)) return false;
    return !modes || option !== this.#of("mode") || Object.values(modes).includes(value);
  }

  #thinkingLevel(thinking: string): [Option, string] | undefined {
    const option = this.#of("thinking");
    const value = option && findChoice(option, thinking, ...(thinking === "off" ? ["none"] : []));
    return option && value !== undefined ? [option, value] : undefined;
  }

  async #setModel(model: string): Promise<void> {
    const option = this.#of("model") ?? (this.#setup.agent.profile.takesUnlistedModel && { ...UNLISTED_MODEL });
    if (!option)
      throw new AgentFailure(`${this.#setup.agent.label} offers no choice of model, so "${model}" is not used.`);
    // Some agents take models that they do not list.
    await this.#set(option, findModel(option, model) ?? model);
  }

  async #pick(id: string, value: string): Promise<void> {
    const option = this.#options.find((candidate) => candidate.id === id);
    if (!option) throw new AgentFailure(`${this.#setup.agent.label} has no option "${id}".`);
    if (!this.#offers(option, value)) throw this.#refused(option, value);
    await this.#set(option, value);
  }

  async #set(option: Option, value: string): Promise<void> {
    if (option.value === value) return;
    const sessionId = this.#sessionId;
    const { promptly } = this.#connection();
    const config = { sessionId, configId: option.id };
    const requests = {
      mode: () => promptly("session/set_mode", { sessionId, modeId: value }),
      model: () => promptly("session/set_model", { sessionId, modelId: value }),
      select: () => promptly("session/set_config_option", { ...config, value }),
      boolean: () => promptly("session/set_config_option", { ...config, type: "boolean", value: value === "true" }),
    };
    const response = await requests[option.via]().catch((error: unknown) => {
      throw error instanceof AgentFailure || needsSignIn(error) ? error : this.#refused(option, value, causeOf(error));
    });
    option.value = value;
    this.learn(response);
  }

  #refused(option: Option | undefined, value: string, cause?: string): AgentFailure {
    const offered =
      option?.choices.map((choice) => choice.value).filter((choice) => this.#offers(option, choice)) ?? [];
    const what = `${this.#setup.agent.label} cannot use "${value}" as its ${option?.name.toLowerCase()}`;
    const instead = offered.length > 0 ? ` It offers ${offered.slice(0, 20).join(", ")}.` : "";
    return new AgentFailure(`${what}${cause ? ` (${cause})` : ""}.${instead}`, "choose-agent");
  }

  /** What passes while a session is being set up is not worth showing. */
  #changed(): void {
    if (this.#told) this.#tell();
  }

  #plans(id: string, value: string): boolean {
    const { modes, planModes, readOnlyModes } = this.#setup.agent.profile;
    const chosen = value !== this.#initial.get(id) && value !== modes?.asking;
    return planModes.includes(value.toLowerCase()) || (chosen && readOnlyModes.includes(value.toLowerCase()));
  }

  #planOf({ id, choices }: AgentOption): AgentOption["plan"] {
    const values = choices.map(({ value }) => value);
    const planning = values.filter((value) => this.#plans(id, value));
    const others = values.filter((value) => !planning.includes(value));
    const exit = others.find((value) => value === this.#initial.get(id)) ?? others[0];
    if (planning.length === 0 || exit === undefined) return undefined;
    // An agent that Fusion cannot keep from writing has only its own mode to plan in.
    return { exit, replaced: this.#setup.agent.profile.asksBeforeChanges ? planning : [] };
  }

  #tell(): void {
    const { spec } = this.#setup;
    const options = this.#options.flatMap((option): AgentOption[] => {
      const { via: _, ...shown } = option;
      const choices = option.choices.filter(({ value }) => this.#offers(option, value));
      const plan = this.#planOf({ ...shown, choices });
      return choices.length > 0 ? [{ ...shown, choices, ...(plan && { plan }) }] : [];
    });
    const planning = options.some(({ id, value }) => this.#plans(id, value));
    const lacks = this.compactCommand ? {} : ({ cannotCompact: true } as const);
    const update = { type: "options", options, commands: this.#commands, planning, ...lacks } as const;
    const told = JSON.stringify(update);
    if (told === this.#told) return;
    this.#told = told;
    spec.client.update(update);
  }
}
