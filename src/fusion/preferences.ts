import { type Agents, ROLES, type Role } from "./agent.ts";
import { cannotEnforceReadonly, messageOf } from "./errors.ts";
import type { Mail } from "./mail.ts";
import type { Seat } from "./seat.ts";
import type { Services } from "./services.ts";
import { type ChatSettings, checkSetting, SETTING_KEYS, type SettingKey } from "./settings.ts";

/** A chat's own copy of the settings, and what changing them takes. */
export class Preferences {
  readonly #services: Services;
  readonly #seats: Record<Role, Seat>;
  readonly #mail: Mail;
  #defaults: ChatSettings;
  #changing: Promise<unknown> = Promise.resolve();

  constructor(services: Services, seats: Record<Role, Seat>, mail: Mail, overrides: Partial<ChatSettings>) {
    this.#services = services;
    this.#seats = seats;
    this.#mail = mail;
    this.#defaults = services.ports.defaults();
    if (!services.recorder.state.settings) this.#record({ ...this.#defaults, ...overrides });
  }

  followDefaults(): void {
    const { ports, recorder, settings } = this.#services;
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
    const settings = this.#services.settings();
    try {
      if (settings.enabled) this.#checkSidekick(settings);
    } catch (error) {
      throw new Error(`The sidekick cannot work. ${messageOf(error)}`, { cause: error });
    }
  }

  /** Changes apply one after another, so that none is checked against settings that are about to change. */
  change(key: SettingKey, value: unknown, onlyThisChat: boolean): Promise<void> {
    const change = this.#changing.then(() => this.#change(key, value, onlyThisChat));
    this.#changing = change.catch(() => undefined);
    return change;
  }

  async #change(key: SettingKey, value: unknown, onlyThisChat: boolean): Promise<void> {
    const { ports, settings } = this.#services;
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
    if (role && key !== `${role}.agent`) await this.#seats[role].configure(this.#seats[role].wanted(next));
    this.#adopt(next);
    if (onlyThisChat) return;
    try {
      for (const [changed, saved] of Object.entries(changes)) await ports.saveDefault(changed as SettingKey, saved);
    } catch (error) {
      const text = `This chat uses the new value, but it was not saved as the default: ${messageOf(error)}`;
      this.#services.recorder.emit({ type: "notice", level: "warning", text });
    }
  }

  #checkAgent(role: Role, next: ChatSettings): void {
    const { ports, recorder, settings } = this.#services;
    const { label, lifetime } = ports.agents.traits(next[`${role}.agent`]);
    if (next[`${role}.agent`] === settings()[`${role}.agent`]) return;
    if (this.#seats[role].busy) throw new Error(`The ${role} is working. Stop it before you change its agent.`);
    if (role === "lead" && recorder.state.turns.length > 0 && this.#isEphemeral(next) !== recorder.state.ephemeral) {
      const kept = recorder.state.ephemeral ? "lives in memory only" : "is stored";
      throw new Error(
        `This chat ${kept}, so ${label}, whose lifetime is ${lifetime}, cannot lead it. Start a new chat.`,
      );
    }
  }

  #checkSidekick(next: ChatSettings): void {
    const { label, enforcesReadonly } = this.#services.ports.agents.traits(next["sidekick.agent"]);
    if (next["sidekick.tools"] === "readonly" && !enforcesReadonly) throw new Error(cannotEnforceReadonly(label));
  }

  #adopt(next: ChatSettings): void {
    const { recorder, settings } = this.#services;
    const { state } = recorder;
    const [last, wasEphemeral] = [settings(), state.ephemeral];
    this.#record(next);
    for (const role of ROLES) {
      if (next[`${role}.agent`] === last[`${role}.agent`] && state.ephemeral === wasEphemeral) continue;
      this.#seats[role].vacate().catch(() => undefined);
      recorder.emit({ type: "reset", role, recap: true });
    }
    if (state.paired && next.enabled !== last.enabled) {
      this.#mail.note(next.enabled ? "The sidekick is on again." : "The user switched the sidekick off. Work alone.");
    }
  }

  #record(settings: ChatSettings): void {
    const { recorder } = this.#services;
    const ephemeral = recorder.state.turns.length > 0 ? recorder.state.ephemeral : this.#isEphemeral(settings);
    recorder.emit({ type: "settings", settings, ephemeral });
  }

  #isEphemeral(settings: ChatSettings): boolean {
    return isInvocation(this.#services.ports.agents, settings["lead.agent"]);
  }
}

/** An unknown agent is not: its error comes when it is prompted. */
export function isInvocation(agents: Agents, agent: string): boolean {
  try {
    return agents.traits(agent).lifetime === "invocation";
  } catch {
    return false;
  }
}
