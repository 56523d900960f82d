import type { Config } from "../../fusion/model/settings.ts";
import { parseScript } from "../../fusion/shell/parse.ts";
import { commandShell } from "../../system/process/shell.ts";
import { type Denial, denialOf, wordsOfRule } from "./deny.ts";
import { type Part, partsOf } from "./parts.ts";
import type { Bounds } from "./reach.ts";

/** Quoted text that bash, PowerShell and cmd all take for one word in which nothing runs. */
const INERT_STRING = /"[^"$`%\u2018-\u201f\r\n]*(?<!\\)"|'[^'"&|<>%\u2018-\u201f\r\n]*'/g;

export function deniedBy(command: string, { deny }: Config["commands"]): Denial | undefined {
  const denial = denialOf(command, deny, parseScript);
  if (denial || commandShell().language === "bash") return denial;
  // PowerShell ignores case and has its own ways to wrap a command, so a rule's words count wherever they stand.
  const words = new Set(plainWords(command));
  const rule = deny.find((each) => plainWords(each).every((word) => words.has(word)));
  return rule === undefined ? undefined : { rule, certain: false };
}

function plainWords(text: string): string[] {
  return (
    text
      .toLowerCase()
      .replaceAll("`", "")
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

/** The parts of a command that no `allow` rule of the settings covers. */
export async function partsLeftBy(
  command: string,
  { allow }: Config["commands"],
  dirs: string[],
  bounds: Bounds,
): Promise<{ parts: Part[]; someAllowed: boolean }> {
  if (commandShell().language === "powershell")
    return { parts: [{ doubt: "Fusion cannot tell what a PowerShell command does." }], someAllowed: false };
  if (process.platform === "win32" && !meansTheSameOnWindows(command))
    return { parts: [{ doubt: "PowerShell could read this command in another way than bash." }], someAllowed: false };
  const rules = allow.map((rule) => wordsOfRule(rule, parseScript)).filter((rule) => rule.length > 0);
  const all = await partsOf(command, dirs, parseScript, bounds);
  const parts = all.filter(({ words }) => !rules.some((rule) => rule.every((word, at) => word === words?.[at])));
  return { parts, someAllowed: parts.length < all.length };
}

/** An outside agent may give the command to PowerShell, in which `env:KEY` is a path and `a,b` is two. */
export function meansTheSameOnWindows(command: string): boolean {
  return (
    /^[\w \t\n./:=+*?|&;<>-]*$/.test(command.replace(INERT_STRING, "")) &&
    !/\b(env|variable|hk\w+|cert):/i.test(command)
  );
}
