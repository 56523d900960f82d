import type { CommandSpec } from "../model/command-list.ts";
import { checkSetting, type SettingKey } from "../model/settings.ts";
import { describeArgument } from "../text/help.ts";

const NUMBER = String.raw`\d+\.?\d*|\.\d+`;
const DURATION = new RegExp(
  `^(?:(${NUMBER}) ?h(?:ours?|rs?)? ?)?(?:(${NUMBER}) ?(?:m(?:in(?:ute)?s?)?|$) ?)?(?:(${NUMBER}) ?s(?:ec(?:ond)?s?)?)?$`,
);
const DOLLARS = new RegExp(String.raw`^\$? ?(${NUMBER}) ?(?:\$|usd|dollars?)?$`);
const LONGEST_VALUE = 40;

/** How a typed word becomes a setting's value. `NaN` and unknown words are left for the setting to refuse. */
const READERS: Partial<Record<SettingKey, (word: string) => unknown>> = {
  reminders: (word) => (word === "on" ? true : word === "off" ? false : word),
  budget: (word) => (word === "none" ? null : Number(DOLLARS.exec(word)?.[1])),
  "sidekick.maxTurns": (word) => (/^\d+(,\d{3})?$/.test(word) ? Number(word.replace(",", "")) : Number.NaN),
  "sidekick.timeoutMinutes": (word) => {
    const [, hours = 0, minutes = 0, seconds = 0] = DURATION.exec(word) ?? [];
    return Number((Number(hours) * 60 + Number(minutes) + Number(seconds) / 60).toPrecision(5));
  },
};

/** The value that `typed` gives the setting; `undefined` for its default. Throws, saying what the command takes. */
export function settingValue(spec: CommandSpec, key: SettingKey, typed: string): unknown {
  const word = typed.toLowerCase();
  if (word === "default") return undefined;
  const read = word.length <= LONGEST_VALUE ? READERS[key] : undefined;
  try {
    return checkSetting(key, read ? read(word) : typed);
  } catch (cause) {
    const shown = typed.slice(0, LONGEST_VALUE);
    throw new Error(`fusion.${key} cannot be "${shown}". /${spec.name} takes ${describeArgument(spec)}.`, { cause });
  }
}
