import { setTimeout as sleep } from "node:timers/promises";

type Truthy<Value> = Exclude<Value, false | 0 | "" | null | undefined>;

/** Polls until `probe` gives a truthy value, and returns it. A probe that throws counts as "not yet". */
export async function waitFor<Value>(
  probe: () => Value | Promise<Value>,
  what: string = probe.toString(),
  timeoutMs = 30_000,
): Promise<Truthy<Value>> {
  const deadline = performance.now() + timeoutMs;
  let cause: unknown;
  for (let pause = 2; performance.now() < deadline; pause = Math.min(pause * 2, 50)) {
    try {
      const value = await probe();
      if (value) return value as Truthy<Value>;
    } catch (error) {
      cause = error;
    }
    await sleep(pause);
  }
  throw new Error(`Timed out after ${timeoutMs} ms waiting for ${what}`, { cause });
}
