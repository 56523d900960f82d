import { type AgentOption, findModel } from "../model/agent-state.ts";
import { ROLES, type Role } from "../model/roles.ts";
import { type ChatSettings, checkSetting, SETTING_KEYS, type SettingKey } from "../model/settings.ts";
import type { Agents, AgentTraits } from "../ports/agent.ts";
import { checkCanBeReadonly, checkCanPlan } from "../role/access.ts";
import { agentSettingsOf } from "../role/agent-spec.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import type { RoleSession } from "../role/role-session.ts";
import { messageOf } from "../util/errors.ts";
import { SerialQueue } from "../util/promises.ts";
import { defaultsToSave, followed, MODEL_KEYS, roleOfModel } from "./defaults.ts";
import type { Mail } from "./mail.ts";

const MODELS_NAMED = 20;

/** A chat's own copy of the settings, and what changing them takes. */
export class Preferences {
  readonly #scope: ChatScope;
  readonly #sessions: Record<Role, RoleSession>;
  readonly #mail: Mail;
  #defaults: ChatSettings;
  readonly #changes = new SerialQueue();

  constructor(scope: ChatScope, sessions: Record<Role, RoleSession>, mail: Mail, overrides: Partial<ChatSettings>) {
    this.#scope = scope;
    this.#sessions = sessions;
    this.#mail = mail;
    this.#defaults = scope.ports.defaults();
    if (!scope.recorder.state.settings) this.#record({ ...this.#defaults, ...overrides });
  }

  followDefaults(): void {
    const { ports, recorder, settings } = this.#scope;
    if (recorder.state.turns.length > 0) return;
    const defaults = ports.defaults();
    const next = followed(settings(), this.#defaults, defaults);
    this.#defaults = defaults;
    const hasChanged = SETTING_KEYS.some((key) => next[key] !== settings()[key]);
    if (hasChanged || this.#isEphemeral(next) !== recorder.state.ephemeral) this.#adopt(next);
  }

  /** Throws if every handoff would be refused, so that the lead does not quietly do the work at its own price. */
  checkPair(): void {
    const settings = this.#scope.settings();
    try {
      if (settings.enabled) this.#checkSidekick(settings);
    } catch (error) {
      throw new Error(`The sidekick cannot work. ${messageOf(error)}`, { cause: error });
    }
  }

  /** Changes apply one after another, so that none is checked against settings that are about to change. */
  change(key: SettingKey, value: unknown, onlyThisChat: boolean): Promise<void> {
    return this.#changes.run(() => this.#change(key, value, onlyThisChat));
  }

  /** Starts the role's agent to learn its models. An invocation agent is not started, so it lists none until it runs. */
  async modelsOf(role: Role): Promise<AgentOption | undefined> {
    await this.#sessions[role].start();
    return this.#scope.recorder.state[role].options.find(({ category }) => category === "model");
  }

  async #change(key: SettingKey, value: unknown, onlyThisChat: boolean): Promise<void> {
    const { recorder, settings } = this.#scope;
    const changes: Partial<ChatSettings> = { [key]: checkSetting(key, value) };
    const role = ROLES.find((each) => key.startsWith(`${each}.`));
    if (role && key === `${role}.agent` && changes[key] !== settings()[key]) {
      for (const model of MODEL_KEYS[role]) changes[model] = null;
    }
    const model = roleOfModel(key) && changes[key];
    if (role && typeof model === "string") await this.#checkModel(role, model);
    const next = { ...settings(), ...changes };
    if (role && key === `${role}.agent`) this.#checkAgent(role, next);
    if (key === "sidekick.agent" || key === "sidekick.tools") this.#checkSidekick(next);
    const endsEscalation = key === "sidekick.model" || key === "sidekick.thinking";
    if (role && key !== `${role}.agent`) {
      const session = this.#sessions[role];
      await session.configure(endsEscalation ? agentSettingsOf(this.#scope, role, next, false) : session.wanted(next));
    }
    this.#adopt(next);
    if (endsEscalation && recorder.state.handoffs.length > 0)
      recorder.emit({ type: "escalated", on: false, byUser: true });
    if (key === "budget" && recorder.state.budgetRaisedTo !== undefined) {
      recorder.emit({ type: "budget-raised", limit: null });
    }
    if (!onlyThisChat) await this.#saveDefault(key);
  }

  async #saveDefault(key: SettingKey): Promise<void> {
    const { ports, recorder, settings } = this.#scope;
    try {
      const defaults = ports.defaults();
      const changes = defaultsToSave(key, settings(), defaults);
      if (key === "sidekick.agent" || key === "sidekick.tools")
        this.#checkSidekick({ ...defaults, [key]: settings()[key] });
      for (const change of changes) await ports.saveDefault(...change);
    } catch (error) {
      const text = `This chat uses the new value, but it was not saved as the default: ${messageOf(error)}`;
      recorder.emit({ type: "notice", level: "warning", text });
    }
  }

  async #checkModel(role: Role, model: string): Promise<void> {
    const { ports, recorder, settings } = this.#scope;
    const agent = settings()[`${role}.agent`];
    const { label, listsOwnModels } = ports.agents.traits(agent);
    if (!listsOwnModels) return ports.checkModel(agent, model);
    // An agent that cannot start yet, for want of a sign-in say, can still be given a model.
    const offered = await this.modelsOf(role).catch(() => undefined);
    if (!offered) {
      const text = `${label} has not listed its models, so "${model}" is checked only when it works.`;
      return recorder.emit({ type: "notice", level: "info", text });
    }
    if (findModel(offered, model) !== undefined) return;
    const names = offered.choices.map(({ value }) => value);
    const more = names.length > MODELS_NAMED ? ` and ${names.length - MODELS_NAMED} more` : "";
    throw new Error(`${label} has no model "${model}". It offers ${names.slice(0, MODELS_NAMED).join(", ")}${more}.`);
  }

  #checkAgent(role: Role, next: ChatSettings): void {
    const { ports, recorder, settings } = this.#scope;
    const { label, lifetime } = ports.agents.traits(next[`${role}.agent`]);
    if (next[`${role}.agent`] === settings()[`${role}.agent`]) return;
    if (role === "lead" && ports.worktree) checkCanLeadWorktree(ports.agents, next["lead.agent"]);
    if (role === "lead" && recorder.state.planMode) checkCanPlan(ports.agents.traits(next["lead.agent"]));
    if (this.#sessions[role].busy) throw new Error(`The ${role} is working. Stop it before you change its agent.`);
    if (role === "lead" && recorder.state.turns.length > 0 && this.#isEphemeral(next) !== recorder.state.ephemeral) {
      const kept = recorder.state.ephemeral ? "lives in memory only" : "is stored";
      throw new Error(
        `This chat ${kept}, so ${label}, whose lifetime is ${lifetime}, cannot lead it. Start a new chat.`,
      );
    }
  }

  #checkSidekick(next: ChatSettings): void {
    const traits = this.#scope.ports.agents.traits(next["sidekick.agent"]);
    if (next["sidekick.tools"] === "readonly") checkCanBeReadonly(traits);
  }

  #adopt(next: ChatSettings): void {
    const { recorder, settings } = this.#scope;
    const { state } = recorder;
    const [last, wasEphemeral] = [settings(), state.ephemeral];
    this.#record(next);
    for (const role of ROLES) {
      if (next[`${role}.agent`] === last[`${role}.agent`] && state.ephemeral === wasEphemeral) continue;
      this.#sessions[role].vacate().catch(() => undefined);
      recorder.emit({ type: "reset", role, recap: true });
    }
    if (state.paired && next.enabled !== last.enabled) {
      this.#mail.note(next.enabled ? "The sidekick is on again." : "The user switched the sidekick off. Work alone.");
    }
  }

  #record(settings: ChatSettings): void {
    const { recorder } = this.#scope;
    const ephemeral = recorder.state.turns.length > 0 ? recorder.state.ephemeral : this.#isEphemeral(settings);
    recorder.emit({ type: "settings", settings, ephemeral });
  }

  #isEphemeral(settings: ChatSettings): boolean {
    const { agents, worktree } = this.#scope.ports;
    return !worktree && traitsIfKnown(agents, settings["lead.agent"])?.lifetime === "invocation";
  }
}

/** Its chat would be gone with the process, and with it the way to the work. */
export function checkCanLeadWorktree(agents: Agents, agent: string): void {
  const traits = traitsIfKnown(agents, agent);
  if (traits?.lifetime === "invocation")
    throw new Error(
      `${traits.label} is an invocation agent, whose chats are not stored, so it cannot lead one in a worktree.`,
    );
}

/** An unknown agent's error comes when it is prompted. */
export function traitsIfKnown(agents: Agents, agent: string): AgentTraits | undefined {
  try {
    return agents.traits(agent);
  } catch {
    return undefined;
  }
}
