import type { Role } from "../fusion/model/roles.ts";
import { chatSettingsOf } from "../fusion/model/settings.ts";
import { checkSetUp } from "../host/doctor/check.ts";
import { formatFinding, needsMending, summaryOf } from "../host/doctor/finding.ts";
import { redact } from "../host/doctor/redact.ts";
import { askOnTerminal } from "./ask.ts";
import { hasTerminal, print, printJson, warn } from "./output.ts";
import type { Call } from "./verb.ts";

async function confirm(roles: Role[], signal: AbortSignal): Promise<boolean> {
  const title = `Call the ${roles.join("'s and the ")}'s model?`;
  const choices = [
    { id: "yes", label: "Call" },
    { id: "no", label: "Skip", declines: true },
  ];
  const entry = { role: roles[0] ?? "lead", question: { kind: "consent", title, choices } } as const;
  return (await askOnTerminal(entry, async () => "", signal))?.choice === "yes";
}

export async function main({ flags, signal, version, hostFor }: Call): Promise<boolean> {
  const warnings: string[] = [];
  const host = await hostFor({ roots: [process.cwd()], asks: "nobody", warn: (text) => warnings.push(text) }).catch(
    (error: Error) => Promise.reject(Object.assign(error, { message: redact(error.message) })),
  );
  const asJson = flags.has("json");
  const findings = await checkSetUp(host, {
    product: `${version()} on the command line`,
    settings: chatSettingsOf(host.options.config()),
    warnings,
    signal,
    show: asJson ? undefined : (found) => print(found.map(formatFinding).join("\n")),
    async maySpend(statement, roles) {
      if (asJson) warn(statement);
      else print(`\n${statement}\n\n`);
      return flags.has("yes") || (hasTerminal() && confirm(roles, signal));
    },
    howToSpend: "Give --yes for that.",
  });
  if (asJson) printJson(findings);
  else print(`\n${summaryOf(findings)}`);
  return !findings.some(needsMending);
}
