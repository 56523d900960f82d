import { readFileSync } from "node:fs";
import { type OwnKeys, withoutKeys } from "../../system/process/environment.ts";
import type { Profile } from "./profile.ts";

export function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    // The agent cannot use a file that is missing or closed either.
    return "";
  }
}

/** What an agent inherits of `env`: all but the model keys that it cannot use. The user's `own` variables are added later. */
export function inheritedBy(
  { keys }: Pick<Profile, "keys">,
  env: NodeJS.ProcessEnv,
  own: Record<string, string>,
  providers: OwnKeys["providers"],
): NodeJS.ProcessEnv {
  if (!keys) return env;
  const whole = { ...env, ...own };
  const settings = [...(keys.settingsFiles?.(whole).map(textOf) ?? []), ...Object.values(own)];
  const named = new Set(settings.join("\n").match(/\w+/g));
  const isOn = (name: string): boolean => named.has(name) || !/^(0|false|)$/i.test(whole[name] ?? "");
  const patterns = [
    keys.names,
    ...Object.entries(keys.switched ?? {}).flatMap(([name, more]) => (isOn(name) ? more : [])),
  ];
  const usable = Object.entries(env).filter(([name]) => named.has(name) || patterns.some((each) => each.test(name)));
  return { ...withoutKeys(env, { providers, keys: {} }), ...Object.fromEntries(usable) };
}
