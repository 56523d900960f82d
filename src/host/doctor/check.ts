import { release } from "node:os";
import { BUILTIN } from "../../acp/resolve.ts";
import type { Examination } from "../../builtin/examination.ts";
import { ROLES, type Role } from "../../fusion/model/roles.ts";
import type { ChatSettings } from "../../fusion/model/settings.ts";
import { MODEL_KEYS } from "../../fusion/pair/defaults.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { unlessAborted } from "../../fusion/util/promises.ts";
import type { Host } from "../contract.ts";
import { checkAgents } from "./agents.ts";
import type { Finding } from "./finding.ts";
import { checkSandbox, checkShell } from "./machine.ts";
import { ANSWER_TOKENS, describeModel, describeSpending, describeTrial, type Seat } from "./models.ts";
import { redact, secretsOf } from "./redact.ts";

/** What the editor or the command line gives the set-up check. All text that comes back is safe to publish. */
export interface CheckOptions {
  /** Fusion's version, and what it runs in. */
  product: string;
  settings: ChatSettings;
  /** What reading the settings warned of. */
  warnings: string[];
  signal: AbortSignal;
  /** Hears of the findings as they come, in order. */
  show?(findings: Finding[]): void;
  /** Asked once, before any model is called. */
  maySpend(statement: string, roles: Role[]): Promise<boolean>;
  /** How to have the models called, should the answer be no. */
  howToSpend: string;
}

const TITLES = { "lead.model": "Lead", "sidekick.model": "Sidekick", "sidekick.strongerModel": "Stronger" };

function seatsOf(settings: ChatSettings, role: Role): Seat[] {
  return MODEL_KEYS[role]
    .filter((setting, place) => place === 0 || settings[setting] !== null)
    .map((setting) => ({ title: TITLES[setting], role, setting, model: settings[setting] }));
}

function examine(host: Host, { model, role }: Seat, signal: AbortSignal, answerTokens?: number): Promise<Examination> {
  return host.agents
    .examine({ model, role, answerTokens }, signal)
    .catch((error) => ({ problem: { step: answerTokens ? "call" : "model", message: messageOf(error) } }));
}

/** A part that breaks is one more finding, so that the others are still heard of. */
function guarded(subject: string, part: Promise<Finding | Finding[]>): Promise<Finding[]> {
  const broken = (error: unknown): Finding[] => [{ status: "fail", subject, text: messageOf(error) }];
  return part.then((found) => [found].flat(), broken);
}

/** Checks what a first prompt needs: the models, the shell, the sandbox and the agents. */
export async function checkSetUp(host: Host, options: CheckOptions): Promise<Finding[]> {
  const { settings, signal } = options;
  const { config, modelAccess, env = process.env } = host.options;
  const secrets = secretsOf(config(), await modelAccess?.(), env);
  const findings: Finding[] = [];
  const report = (...found: Finding[]): void => {
    signal.throwIfAborted();
    const safe = found.map(({ status, subject, text, fix }) => {
      return {
        status,
        subject: redact(subject, secrets),
        text: redact(text, secrets),
        fix: fix && redact(fix, secrets),
      };
    });
    findings.push(...safe);
    options.show?.(safe);
  };

  const system = `Node ${process.versions.node}, ${process.platform} ${release()} ${process.arch}`;
  report({ status: "ok", subject: "Fusion", text: `${options.product}, ${system}` });
  for (const text of options.warnings)
    report({ status: "fail", subject: "Settings", text, fix: "Correct or remove it." });

  const roles: Role[] = settings.enabled ? [...ROLES] : ["lead"];
  const builtin = roles.filter((role) => settings[`${role}.agent`].toLowerCase() === BUILTIN);
  const parts = [
    guarded("Shell", checkShell(host.options)),
    guarded("Sandbox", checkSandbox(host.options)),
    guarded("Agents", checkAgents(host, settings, roles)),
  ];
  const toCall = new Map<string, { seat: Seat; model: NonNullable<Examination["model"]> }>();
  try {
    // One at a time: a local server may have room for only one model.
    for (const seat of builtin.flatMap((role) => seatsOf(settings, role))) {
      const { model, ...found } = await examine(host, seat, signal);
      report(...describeModel(seat, { model, ...found }));
      if (model && !found.problem && !toCall.has(model.name)) toCall.set(model.name, { seat, model });
    }
    for (const part of parts) report(...((await unlessAborted(part, signal)) ?? []));
  } finally {
    // These two have files and processes of their own to clear away.
    await Promise.all(parts.slice(0, 2));
  }
  for (const role of roles.filter((role) => !builtin.includes(role))) {
    const text = "Its agent calls the model itself, at a cost that Fusion cannot tell beforehand.";
    report({ status: "skip", subject: `${TITLES[`${role}.model`]} tool call`, text });
  }

  const trials = [...toCall.values()];
  if (trials.length === 0) return findings;
  const statement = redact(describeSpending(trials.map(({ model }) => model)), secrets);
  if (await options.maySpend(statement, [...new Set(trials.map(({ seat }) => seat.role))])) {
    for (const { seat } of trials) report(describeTrial(seat, await examine(host, seat, signal, ANSWER_TOKENS)));
  } else {
    report({
      status: "skip",
      subject: "Tool calls",
      text: `No model was called, so no key was tried. ${options.howToSpend}`,
    });
  }
  return findings;
}
