import type { SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import type { Catalog } from "../../builtin/protocol.ts";
import { splitModelName } from "../../fusion/model/model-name.ts";
import { noSpend, priceOf, type Rates, type Spend, tokenCount } from "../../fusion/model/usage.ts";
import { SerialQueue } from "../../fusion/util/promises.ts";
import type { AgentSetup } from "../workbench.ts";
import { mainModelOf, TokenMeter, type TurnShape } from "./usage.ts";

/** Tells the core what one outside process spends, and on which model. */
export class Ledger {
  /** The agent's running total. */
  costSoFar = 0;
  readonly #setup: AgentSetup;
  readonly #meter: TokenMeter;
  #prompted = false;
  #reportsCost = false;
  /** Cost that is held back because it may include that of earlier processes. */
  #doubtful: number | undefined;
  #chosen: string | undefined;
  #model: string | undefined;
  #rates: Rates | undefined;
  /** Looking up prices takes a moment, and what follows waits its turn. */
  readonly #queue = new SerialQueue();

  constructor(setup: AgentSetup) {
    this.#setup = setup;
    this.#meter = new TokenMeter(setup.agent.profile.usage);
  }

  /** The session goes on from this total, which has been counted, unless the agent starts its count again. */
  resumeFrom(cost: number): void {
    this.costSoFar ||= cost;
    if (this.#setup.agent.profile.usage.resumesCostAnywhere) this.#doubtful = 0;
  }

  useModel(chosen: string | undefined): void {
    if (chosen !== this.#chosen) this.#lookUp(chosen);
    this.#chosen = chosen;
  }

  beginTurn(): void {
    this.#prompted = true;
  }

  observe(update: SessionUpdate): void {
    if (update.sessionUpdate === "usage_update" && update.cost?.currency.toUpperCase() === "USD") {
      this.#readCost(update.cost.amount);
    } else if (this.#prompted && update.sessionUpdate === "agent_message_chunk") {
      const spend = this.#meter.request(update);
      if (spend) void this.#queue.run(() => this.#record(this.#priced(spend)));
    }
  }

  /** `response` is absent if the turn failed. */
  async endTurn(response: unknown, shape: TurnShape): Promise<void> {
    this.#lookUp(mainModelOf(response));
    await this.#queue.drained;
    const spend = this.#meter.turn(response, shape);
    if (spend) this.#record(this.#priced(spend));
  }

  /** Agents report zero for a model whose prices they do not know. */
  #readCost(total: number): void {
    if (total <= 0) return;
    const cost = total >= this.costSoFar ? total - this.costSoFar : total;
    this.costSoFar = total;
    if (!this.#prompted) return;
    this.#reportsCost = true;
    if (this.#doubtful !== undefined) this.#doubtful += cost;
    else if (cost > 0) this.#record({ ...noSpend(), cost, basis: "reported" });
  }

  #priced(spend: Spend): Spend {
    const doubtful = this.#doubtful;
    if (this.#reportsCost) this.#doubtful = undefined;
    const canEstimate = this.#rates && tokenCount(spend) > 0 && (!this.#reportsCost || doubtful !== undefined);
    if (this.#rates && canEstimate) return { ...spend, cost: priceOf(spend, this.#rates), basis: "estimated" };
    // A cost that was reported has been recorded as it came, apart from its tokens.
    return this.#reportsCost ? { ...spend, cost: doubtful ?? 0, basis: "reported" } : spend;
  }

  #lookUp(named: string | undefined): void {
    // Qwen puts its route around the name, and Claude the size of the context.
    const model = named?.replace(/^.*\||\(.*\)$|\[.*\]$/g, "");
    if (!model || model === this.#model) return;
    this.#model = model;
    const { workbench, spec } = this.#setup;
    void this.#queue.run(async () => {
      const catalog = await workbench.catalog().catch(() => undefined);
      const rates = catalog && ratesOf(model, catalog, Object.keys(workbench.config().providers));
      this.#rates = rates;
      spec.client.update({ type: "model", model, ...(rates && { rates }) });
    });
  }

  #record(spend: Spend): void {
    this.#setup.spec.client.update({ type: "usage", spend });
  }
}

/** Resellers list the same models at prices of their own. */
const MAKERS = ["anthropic", "openai", "google"];

/** For a model as an outside agent names it: by its provider if that is given, else by the user's own, else by its maker. */
function ratesOf(name: string, { providers }: Catalog, usersProviders: string[]): Rates | undefined {
  const rateIn = (provider: string, id: string): Rates | undefined =>
    providers.find((candidate) => candidate.id === provider)?.models.find((candidate) => candidate.id === id)?.rates;
  const { provider = "", id } = splitModelName(name);
  const found = [provider, ...usersProviders, ...MAKERS].map(
    (candidate) => rateIn(candidate, id) ?? rateIn(candidate, name),
  );
  return found.find(Boolean);
}
