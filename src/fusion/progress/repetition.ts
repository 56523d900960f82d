import type { Step } from "./steps.ts";

/** How far back a step counts as a repeat, which also bounds the cycles that are found. */
const REMEMBERED = 24;
/** This many steps in a row that bring nothing new are a loop. */
const IDLE_STEPS = 4;
/** A step that waits, or looks right after a wait, counts this much of one. So polling is spared, but not for ever. */
const WAITING_WEIGHT = 1 / 32;
const LOOKS_AFTER_WAIT = 3;
/** A call that fails again in other words counts this much of a step, since no list knows all noise. */
const REWORDED_WEIGHT = 1 / 4;
/** A second look at something is ordinary work. */
const FEWEST_REPEATS = 3;
/** The same call denied this often is a loop, whatever is done in between. */
const SAME_DENIALS = 5;

/** Finds loops in one role's calls: the same call with the same result, short cycles of such, and denials. */
export class Repetition {
  /** The steps that brought something new since the last loop. */
  news = 0;
  #recent: Step[] = [];
  #idle = 0;
  #denials = new Map<string, number>();

  /** Says what the loop is, if this step completes one. It then takes as many steps again to complete the next. */
  add(step: Step): string | undefined {
    const same = this.#recent.filter(({ key }) => key === step.key).length;
    const failedAlike = this.#failedAlike(step);
    this.#recent = [...this.#recent.slice(1 - REMEMBERED), step];
    const polls = !step.denied && this.#recent.slice(-1 - LOOKS_AFTER_WAIT).some(({ waits }) => waits);
    const repeats = 1 + (polls ? same : Math.max(same, failedAlike));
    if (repeats === 1 && !step.denied) {
      this.news++;
      this.#idle = 0;
      return undefined;
    }
    this.#idle += polls ? WAITING_WEIGHT : same > 0 || step.denied ? 1 : REWORDED_WEIGHT;
    const denials = step.denied && repeats > 1 ? (this.#denials.get(step.key) ?? 1) + 1 : 1;
    if (step.denied) this.#denials.set(step.key, denials);
    const loops = this.#idle >= IDLE_STEPS && (step.denied || repeats >= FEWEST_REPEATS);
    if (!loops && denials < SAME_DENIALS) return undefined;
    this.restart();
    return this.#describe(step);
  }

  /** Counts from nothing, but still knows the earlier steps. */
  restart(): void {
    this.news = 0;
    this.#idle = 0;
    this.#denials.clear();
  }

  /** How often this call has failed before. Never, if it now counts fewer failures than it ever did. */
  #failedAlike({ failure }: Step): number {
    if (!failure) return 0;
    const counts = this.#recent.flatMap((step) => (step.failure?.key === failure.key ? [step.failure.count] : []));
    return failure.count < Math.min(...counts) ? 0 : counts.length;
  }

  #describe({ label, denied }: Step): string {
    if (denied) return `Calls were denied again and again, last “${label}”.`;
    const labels = new Set(this.#recent.slice(-IDLE_STEPS).map((each) => `“${each.label}”`));
    return `${[...labels].join(", ")} gave the same result again and again.`;
  }
}
