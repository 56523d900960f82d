import { type Examination, TRIAL_PROMPT_TOKENS } from "../../builtin/examination.ts";
import type { Role } from "../../fusion/model/roles.ts";
import { formatCost, formatDollars, formatRates, formatTokens, priceOf } from "../../fusion/model/usage.ts";
import type { Finding } from "./finding.ts";

/** Room for a model that thinks before it calls a tool. */
export const ANSWER_TOKENS = 1000;
const COMFORTABLE_WINDOW = 32_000;

/** A model that the settings give to the built-in agent. */
export interface Seat {
  title: string;
  role: Role;
  setting: string;
  model: string | null;
}

export type ExaminedModel = NonNullable<Examination["model"]>;

const KEY_SOURCES: Record<string, string> = {
  stored: "In the editor's secret storage.",
  "sign-in": "A subscription's sign-in.",
  none: "None is set.",
};
const WINDOW_SOURCES = {
  server: "as its server says",
  settings: "as fusion.providers states",
  catalog: "as its provider lists it",
  unloaded: "at most: its server tells only once it has loaded the model",
  assumed: "assumed: its server does not say",
};

function fixFor({ setting }: Seat, { model, problem }: Examination): string | undefined {
  const another = `name another model in fusion.${setting}.`;
  if (problem?.refusedKey) {
    if (model?.key === "none")
      return 'Name its variable as apiKeyEnv in fusion.providers, or run "Fusion: Set Up Provider".';
    return model?.key && model.key in KEY_SOURCES
      ? 'Run "Fusion: Set Up Provider".'
      : `Put a valid key in ${model?.key}.`;
  }
  switch (problem?.step) {
    case "model":
      if (problem.remedy === "choose-model") return `Correct fusion.${setting}.`;
      return problem.message.includes("Set Up Provider")
        ? undefined
        : 'Put the key in the environment, correct fusion.providers, or run "Fusion: Set Up Provider".';
    case "address":
      return "Start the server, or correct its baseUrl in fusion.providers, or your proxy settings.";
    case "call":
      return `Check the account and the provider's baseUrl, or ${another}`;
    case "tool":
      return `Switch tool calling on in its server, or ${another}`;
    default:
      // A window's refusal says how to raise it.
      return undefined;
  }
}

function failure(seat: Seat, found: Examination, part: string): Finding {
  return {
    status: "fail",
    subject: `${seat.title} ${part}`,
    text: found.problem?.message ?? "",
    fix: fixFor(seat, found),
  };
}

function windowFinding({ title }: Seat, { tokens, source, raise }: NonNullable<Examination["window"]>): Finding {
  const finding = {
    subject: `${title} window`,
    text: `${tokens.toLocaleString("en-US")} tokens, ${WINDOW_SOURCES[source]}.`,
  };
  if (source === "assumed") return { ...finding, status: "note", fix: "State its contextWindow in fusion.providers." };
  if (source === "unloaded") return { ...finding, status: "note" };
  if (tokens >= COMFORTABLE_WINDOW) return { ...finding, status: "ok" };
  const fix = source === "server" ? `${raise}.` : undefined;
  return { ...finding, status: "note", text: `${finding.text} It will be compacted often.`, fix };
}

/** What is known of a model without calling it. */
export function describeModel(seat: Seat, found: Examination): Finding[] {
  const { model, window, problem } = found;
  if (!model) return [failure(seat, found, "model")];
  const price = !model.rates ? "price unknown" : model.rates.output === 0 ? "free" : formatRates(model.rates);
  const text = `${model.name}${model.address && ` at ${model.address}`}; ${price}.`;
  return [
    { status: "ok", subject: `${seat.title} model`, text },
    { status: "ok", subject: `${seat.title} key`, text: KEY_SOURCES[model.key] ?? `From ${model.key}.` },
    window ? windowFinding(seat, window) : failure(seat, found, problem?.step === "address" ? "provider" : "window"),
  ];
}

export function describeTrial(seat: Seat, found: Examination): Finding {
  const { model, problem, spend } = found;
  if (problem)
    return failure(seat, found, problem.refusedKey ? "key" : problem.step === "window" ? "window" : "tool call");
  const spent = spend ? ` (${formatTokens(spend)}, ${formatCost(spend)})` : "";
  return { status: "ok", subject: `${seat.title} tool call`, text: `${model?.name} called the tool${spent}.` };
}

/** The most that one request to each of these models can cost. */
export function describeSpending(models: ExaminedModel[]): string {
  const most = { input: TRIAL_PROMPT_TOKENS, output: ANSWER_TOKENS, cacheRead: 0, cacheWrite: 0 };
  const prices = models.map(({ name, rates }) => {
    const price = rates && priceOf(most, rates);
    return `${name} (${price === undefined ? "price unknown" : price === 0 ? "free" : `at most ${formatDollars(price)}`})`;
  });
  const size = `${(most.input + most.output).toLocaleString("en-US")} tokens`;
  return `Checking the key and a tool call takes one request, of ${size} at most, to ${prices.join(" and one to ")}.`;
}
