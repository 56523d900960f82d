import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/** By nearest rank, so the result is always one of the samples. `share` runs from 0 to 100. */
export function percentile(samples: readonly number[], share: number): number {
  const value = samples.toSorted((a, b) => a - b)[Math.max(0, Math.ceil((share / 100) * samples.length) - 1)];
  if (value === undefined) throw new Error("There are no samples.");
  return value;
}

export function median(samples: readonly number[]): number {
  return percentile(samples, 50);
}

/** The milliseconds that `work` takes. */
export async function time(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Takes `count` samples, one after another. */
export async function sample(count: number, measure: (index: number) => number | Promise<number>): Promise<number[]> {
  const samples: number[] = [];
  for (let index = 0; index < count; index++) samples.push(await measure(index));
  return samples;
}

/**
 * Takes `rounds` samples of each subject, in turns, so that a busy spell of the machine falls on all alike.
 * Returns each subject's samples.
 */
export async function inTurns<Sample, const Subjects extends readonly (() => Promise<Sample>)[]>(
  rounds: number,
  subjects: Subjects & readonly (() => Promise<Sample>)[],
): Promise<{ [Index in keyof Subjects]: Sample[] }> {
  const samples = subjects.map((): Sample[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, take] of subjects.entries()) samples[index]?.push(await take());
  }
  return samples as { [Index in keyof Subjects]: Sample[] };
}

function cpuTimes(): { idle: number; all: number } {
  const times = cpus().map((cpu) => cpu.times);
  return {
    idle: times.reduce((sum, { idle }) => sum + idle, 0),
    all: times.flatMap(Object.values).reduce((sum, part) => sum + part, 0),
  };
}

/** Waits until the machine is nearly idle. On a busy one it gives up, and resolves to false. */
export async function idleCpu(timeoutMs = 5000): Promise<boolean> {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; ) {
    const before = cpuTimes();
    await sleep(100);
    const after = cpuTimes();
    if (after.idle - before.idle >= 0.85 * (after.all - before.all)) return true;
  }
  return false;
}
