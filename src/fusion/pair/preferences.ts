import { ROLES, type Role } from "../model/roles.ts";
import { type ChatSettings, checkSetting, SETTING_KEYS, type SettingKey } from "../model/settings.ts";
import type { Agents, AgentTraits } from "../ports/agent.ts";
import { checkCanBeReadonly } from "../role/access.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import type { RoleSession } from "../role/role-session.ts";
import { messageOf } from "../util/errors.ts";
import { SerialQueue } from "../util/promises.ts";
import type { Mail } from "./mail.ts";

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
    const changed = SETTING_KEYS.filter(
      (key) => defaults[key] !== this.#defaults[key] && defaults[key] !== settings()[key],
    );
    this.#defaults = defaults;
    const next = { ...settings(), ...Object.fromEntries(changed.map((key) => [key, defaults[key]])) };
    if (changed.length > 0 || this.#isEphemeral(next) !== recorder.state.ephemeral) this.#adopt(next);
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

  async #change(key: SettingKey, value: unknown, onlyThisChat: boolean): Promise<void> {
    const { ports, settings } = this.#scope;
    const changes: Partial<ChatSettings> = { [key]: checkSetting(key, value) };
    for (const role of ROLES) {
      if (key !== `${role}.agent` || changes[key] === settings()[key]) continue;
      // A model's name means nothing to another agent.
      changes[`${role}.model`] = null;
      if (role === "sidekick") changes["sidekick.strongerModel"] = null;
    }
    const next = { ...settings(), ...changes };
    const role = ROLES.find((each) => key.startsWith(`${each}.`));
    const model = /model$/i.test(key) ? next[key] : null;
    if (role && typeof model === "string") await ports.checkModel(next[`${role}.agent`], model);
    if (role && key === `${role}.agent`) this.#checkAgent(role, next);
    if (key === "sidekick.agent" || key === "sidekick.tools") this.#checkSidekick(next);
    if (role && key !== `${role}.agent`) await this.#sessions[role].configure(this.#sessions[role].wanted(next));
    this.#adopt(next);
    if (onlyThisChat) return;
    try {
      for (const [changed, saved] of Object.entries(changes)) await ports.saveDefault(changed as SettingKey, saved);
    } catch (error) {
      const text = `This chat uses the new value, but it was not saved as the default: ${messageOf(error)}`;
      this.#scope.recorder.emit({ type: "notice", level: "warning", text });
    }
  }

  #checkAgent(role: Role, next: ChatSettings): void {
    const { ports, recorder, settings } = this.#scope;
    const { label, lifetime } = ports.agents.traits(next[`${role}.agent`]);
    if (next[`${role}.agent`] === settings()[`${role}.agent`]) return;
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
    return traitsIfKnown(this.#scope.ports.agents, settings["lead.agent"])?.lifetime === "invocation";
  }
}

/** An unknown agent's error comes when it is prompted. */
export function traitsIfKnown(agents: Agents, agent: string): AgentTraits | undefined {
  try {
    return agents.traits(agent);
  } catch {
    return undefined;
  }
}
