import type { SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { Rates, Spend } from "../fusion/usage.ts";
import { ratesOf } from "./catalog.ts";
import type { SessionContext } from "./context.ts";
import { UsageMeter } from "./usage.ts";

/** An option's value may be an alias such as "default"; this names the models that really ran. */
const modelsSchema = z.object({
  _meta: z.object({
    quota: z.object({
      model_usage: z.array(z.object({ model: z.string(), token_count: z.record(z.string(), z.unknown()).optional() })),
    }),
  }),
});

function mainModelOf(response: unknown): string | undefined {
  const used = modelsSchema.safeParse(response).data?._meta.quota.model_usage ?? [];
  const sizeOf = ({ token_count }: (typeof used)[number]): number =>
    Number(token_count?.totalTokens ?? token_count?.input_tokens ?? 0);
  return used.toSorted((a, b) => sizeOf(b) - sizeOf(a))[0]?.model;
}

/** Tells the core what one outside process spends, and on which model. */
export class Ledger {
  readonly #context: SessionContext;
  readonly #meter: UsageMeter;
  #chosen: string | undefined;
  #model: string | undefined;
  #rates: Rates | undefined;
  /** Looking up prices takes a moment, and what follows waits its turn. */
  #queue: Promise<void> = Promise.resolve();

  constructor(context: SessionContext) {
    this.#context = context;
    this.#meter = new UsageMeter(context.agent.profile.usage);
  }

  /** The value of the agent's model option. */
  useModel(chosen: string | undefined): void {
    if (chosen !== this.#chosen) this.#price(chosen);
    this.#chosen = chosen;
  }

  observe(update: SessionUpdate): void {
    const inTurn = this.#context.turn?.sent;
    if (update.sessionUpdate === "usage_update" && update.cost?.currency.toUpperCase() === "USD") {
      const spend = this.#meter.cost(update.cost.amount);
      // Before this process's first prompt, the total is that of a resumed session, which has been counted.
      if (this.#prompted) this.#record(spend);
    } else if (inTurn && update.sessionUpdate === "agent_message_chunk" && update._meta) {
      this.#queue = this.#queue.then(() => this.#record(this.#meter.request(update, this.#rates)));
    }
  }

  async endTurn(response: unknown, turn: { whole: boolean; usedTools: boolean }): Promise<void> {
    this.#hasEndedTurn = true;
    this.#price(mainModelOf(response));
    await this.#queue;
    this.#record(this.#meter.turn(response, turn, this.#rates));
  }

  #hasEndedTurn = false;

  get #prompted(): boolean {
    return this.#hasEndedTurn || this.#context.turn?.sent === true;
  }

  #price(model: string | undefined): void {
    if (!model || model === this.#model) return;
    this.#model = model;
    const { services, spec } = this.#context;
    this.#queue = this.#queue.then(async () => {
      const catalog = await services.catalog().catch(() => undefined);
      const rates = catalog && ratesOf(model, catalog, Object.keys(services.config().providers));
      this.#rates = rates;
      spec.client.update({ type: "model", model, ...(rates && { rates }) });
    });
  }

  #record(spend: Spend | undefined): void {
    if (spend) this.#context.spec.client.update({ type: "usage", spend });
  }
}
