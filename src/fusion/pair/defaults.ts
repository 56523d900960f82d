import { ROLES, type Role } from "../model/roles.ts";
import { type ChatSettings, SETTING_KEYS, type SettingKey } from "../model/settings.ts";

// A model's name means nothing to another agent, so between a chat and the defaults the two only travel together.

export const MODEL_KEYS = {
  lead: ["lead.model"],
  sidekick: ["sidekick.model", "sidekick.strongerModel"],
} as const satisfies Record<Role, SettingKey[]>;

export type SettingChange = [key: SettingKey, value: unknown];

/** The role whose model this setting names, if it names one. */
export function roleOfModel(key: SettingKey): Role | undefined {
  return ROLES.find((role) => MODEL_KEYS[role].some((modelKey) => modelKey === key));
}

/** A new chat's settings, once the defaults have gone from `before` to `after`. */
export function followed(chat: ChatSettings, before: ChatSettings, after: ChatSettings): ChatSettings {
  const follows = (key: SettingKey): boolean => {
    const role = roleOfModel(key);
    if (!role) return after[key] !== before[key];
    const agent = `${role}.agent` as const;
    return chat[agent] === after[agent] ? after[key] !== before[key] : follows(agent);
  };
  return { ...chat, ...Object.fromEntries(SETTING_KEYS.filter(follows).map((key) => [key, after[key]])) };
}

/**
 * What to save, in order, now that `key` has changed in the chat. No step leaves an agent with another one's model.
 * Throws if the value would not suit new chats.
 */
export function defaultsToSave(key: SettingKey, chat: ChatSettings, defaults: ChatSettings): SettingChange[] {
  const change: SettingChange = [key, chat[key]];
  const role = roleOfModel(key) ?? ROLES.find((each) => key === `${each}.agent`);
  if (!role) return [change];
  const agent = `${role}.agent` as const;
  if (chat[agent] === defaults[agent]) return [change];
  if (key !== agent) throw new Error(`New chats have another ${role}, ${defaults[agent]}.`);
  const models = MODEL_KEYS[role];
  return [
    ...models.map((model): SettingChange => [model, null]),
    change,
    ...models.filter((model) => chat[model] !== null).map((model): SettingChange => [model, chat[model]]),
  ];
}
