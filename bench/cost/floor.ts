import type { Role } from "../../src/fusion/model/roles.ts";
import { type Action, decisionOf, thoughtBefore } from "./actions.ts";
import { type Bill, emptyBill, RATES, type RoleBill } from "./bill.ts";
import { tokensIn } from "./tokens.ts";
import { CONTEXT_WINDOW, isHandoff, reviewOf, type Workload } from "./workloads.ts";

/** A context that holds only the script's own text, in a cache that never expires and has no minimum size. */
class IdealContext {
  readonly bill: RoleBill = emptyBill();
  readonly #summaryTokens: number;
  #cached = 0;
  #fresh = 0;

  constructor(summary: string) {
    this.#summaryTokens = tokensIn(summary);
  }

  hear(text: string): void {
    this.#fresh += tokensIn(text);
  }

  say(text: string): void {
    const { bill } = this;
    if (this.#cached + this.#fresh > CONTEXT_WINDOW) {
      bill.items.compaction += (this.#cached * RATES.cacheRead + this.#summaryTokens * RATES.output) / 1e6;
      this.#cached = 0;
      this.#fresh += this.#summaryTokens;
    }
    const output = tokensIn(thoughtBefore(text) + text);
    bill.items["re-read context"] += (this.#cached * RATES.cacheRead) / 1e6;
    bill.items["new context"] += (this.#fresh * RATES.cacheWrite) / 1e6;
    bill.items.output += (output * RATES.output) / 1e6;
    bill.requests++;
    bill.cachedTokens += this.#cached;
    bill.repeatedTokens += this.#cached;
    this.#cached += this.#fresh;
    bill.promptTokens += this.#cached;
    this.#fresh = output;
  }

  act(action: Action): void {
    this.say(decisionOf(action));
    this.hear(action.output);
  }
}

/** The bill of a pair with no prompts and no tool lists, whose lead gets the added lines with each report. */
export function floorOf(workload: Workload): Bill {
  const { lead, sidekick }: Record<Role, IdealContext> = {
    lead: new IdealContext(workload.compaction),
    sidekick: new IdealContext(workload.compaction),
  };
  for (const turn of workload.turns) {
    lead.hear(turn.request);
    for (const step of turn.steps) {
      if (!isHandoff(step)) {
        lead.act(step);
        continue;
      }
      lead.say(step.brief);
      sidekick.hear(step.brief);
      for (const action of step.actions) sidekick.act(action);
      sidekick.say(step.summary.text);
      if (step.repair) {
        sidekick.hear(step.repair.failure.text);
        for (const action of step.repair.actions) sidekick.act(action);
        sidekick.say(`${step.repair.words} ${step.summary.text}`);
      }
      lead.hear([step.summary.text, ...reviewOf(step.actions).map(({ text }) => text)].join("\n"));
    }
    lead.say(turn.answer.text);
  }
  return { lead: lead.bill, sidekick: sidekick.bill };
}
