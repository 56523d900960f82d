import { lastOutcome } from "../../src/fusion/model/last-outcome.ts";
import type { Config } from "../../src/fusion/model/settings.ts";
import { addSpend, hasUnpricedSpend, type Totals } from "../../src/fusion/model/usage.ts";
import { converse, TestHost } from "../../test/support/host.ts";
import { isSolved, setUp, type Task } from "./tasks.ts";

export interface Attempt {
  solved: boolean;
  spend: Totals;
  ms: number;
  handoffs: number;
  /** Why the lead did not finish. */
  failure?: string;
}

const TEST_COMMAND = /^(npm test|node --test)( 2>&1)?$/;
const RULES = "The only command that you may run is `npm test`.";
const TIME_LIMIT_MS = 20 * 60_000;

/** Runs one task with the user's own agents and keys, until it ends, `budget` is spent, or spend cannot be priced. */
export async function attempt(task: Task, config: Config, budget: number): Promise<Attempt> {
  const root = setUp(task);
  const settings = { ...config, budget, permissions: "edits", mcpServers: {} };
  const { host } = new TestHost(settings, { roots: [root], env: process.env });
  const chat = host.newChat();
  const { state } = chat.feed;
  const spent = (): Totals => addSpend(state.lead.spend, state.sidekick.spend);
  chat.feed.subscribe((event) => {
    if (event.type === "usage" && hasUnpricedSpend(spent())) void chat.stop();
    if (event.type !== "question") return;
    const allowed = event.question.kind === "permission" && TEST_COMMAND.test(event.question.command ?? "");
    queueMicrotask(() => chat.answer(event.id, allowed ? { choice: "allow" } : undefined));
  });

  const timer = setTimeout(() => void chat.stop(), TIME_LIMIT_MS);
  const startedAt = performance.now();
  try {
    await converse(chat, `${task.request}\n\n${RULES}`);
    const ms = performance.now() - startedAt;
    const outcome = lastOutcome(state);
    const failure = outcome?.type === "done" ? undefined : outcome?.type === "failed" ? outcome.message : "Stopped.";
    return { solved: await isSolved(task, root), spend: spent(), ms, handoffs: state.handoffs.length, failure };
  } finally {
    clearTimeout(timer);
    await host.close();
  }
}
