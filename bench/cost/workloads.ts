import { type Action, ActionSource, CALLS_PER_MESSAGE, decisionOf, type Need, searchFor } from "./actions.ts";
import { type Repair, spoil } from "./flaws.ts";
import { type Quantiles, Random } from "./random.ts";
import { prose } from "./repository.ts";
import { tokensIn } from "./tokens.ts";

export interface Handoff {
  brief: string;
  actions: Action[];
  /** The closing message, which relies on the last finding and on an earlier one. */
  summary: Closing;
  /** Present if the first attempt is wrong, though its summary says that it is done. */
  repair?: Repair;
}

export interface Closing {
  text: string;
  needs: Need[];
}

export interface Turn {
  /** How long the user takes to write this message. */
  pauseSeconds: number;
  request: string;
  steps: (Action | Handoff)[];
  answer: Closing;
}

export interface Workload {
  name: WorkloadName;
  /** The share of first attempts that are wrong. */
  failureRate: number;
  turns: Turn[];
  /** What the model writes when an agent asks it to summarise the conversation. */
  compaction: string;
  /** The repository once the work is done. */
  files: ReadonlyMap<string, string>;
}

export const WORKLOADS = ["question", "bug fix", "feature", "long job", "long chat"] as const;
export type WorkloadName = (typeof WORKLOADS)[number];

export const CONTEXT_WINDOW = 200_000;
/** Shorter jobs are cheaper done directly, and the lead's prompt says so. */
const HANDOFF_CALLS = { low: 8, high: 80 };
const PAUSE_SECONDS: Quantiles = [
  [0, 10],
  [0.5, 60],
  [0.9, 360],
  [1, 1200],
];

export const isHandoff = (step: Action | Handoff): step is Handoff => "brief" in step;

/** The added lines, which the lead must see before it goes on. */
export function reviewOf(actions: Action[]): Need[] {
  return actions.flatMap(({ tool, added = [] }) =>
    added.map((line): Need => {
      const path = "path" in tool ? tool.path : "";
      const diffs = ["git diff", `git diff ${path}`].map((command) => ({ name: "run", command }) as const);
      return { text: line.trim(), recover: [...diffs, searchFor(line, path, 3)] };
    }),
  );
}

/** Steps of this size spread draws evenly between 0 and 1, so that a few handoffs already come near the failure rate. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

class Author {
  readonly random: Random;
  readonly source: ActionSource;
  readonly #seed: string;
  readonly #failureRate: number;
  #handoffs = 0;

  constructor(seed: string, failureRate: number) {
    this.random = new Random(seed);
    this.source = new ActionSource(this.random);
    this.#seed = seed;
    this.#failureRate = failureRate;
  }

  words(low: number, high: number): string {
    return prose(this.random, this.random.between(low, high));
  }

  direct(calls: number, edits = false): Action[] {
    return this.source.task("lead", calls, { edits });
  }

  handoff(calls = this.random.between(HANDOFF_CALLS.low, HANDOFF_CALLS.high), slowSeconds?: number): Handoff {
    const actions = this.source.task("sidekick", calls, { edits: true, slowSeconds });
    // Failures have draws of their own, so the rest of the work is the same at every rate.
    const number = ++this.#handoffs;
    const isWrong = (new Random(`${this.#seed} failures`).fraction() + number * GOLDEN_RATIO) % 1 < this.#failureRate;
    const repair = isWrong
      ? spoil(actions, number, this.source.files, new Random(`${this.#seed} repair ${number}`))
      : undefined;
    return { brief: this.words(150, 500), actions, summary: this.#closing(actions), repair };
  }

  turn(steps: Turn["steps"], pauseSeconds = 0): Turn {
    const own = steps.slice(steps.findLastIndex(isHandoff) + 1) as Action[];
    return { pauseSeconds, request: this.words(20, 150), steps, answer: this.#closing(own) };
  }

  #closing(actions: Action[]): Closing {
    const findings = actions.flatMap((action) => action.finding ?? []);
    return {
      text: this.words(100, 400),
      needs: findings.length > 0 ? [this.random.pick(findings), ...findings.slice(-1)] : [],
    };
  }
}

/** With a review after each handoff and the answer, the lead makes eleven calls. */
function feature(author: Author, slowSeconds?: number): Turn[] {
  const handoff = (): Handoff => author.handoff(undefined, slowSeconds);
  return [
    author.turn([...author.direct(2), handoff(), ...author.direct(1), handoff(), ...author.direct(1), handoff()]),
  ];
}

/** Goes on until the work that is handed off would fill a context window by itself. */
function longChat(author: Author): Turn[] {
  const turns: Turn[] = [];
  for (let handedOff = 0; handedOff < CONTEXT_WINDOW * 0.9; ) {
    const calls = author.random.from(CALLS_PER_MESSAGE) - 1;
    const handoff = calls < HANDOFF_CALLS.low ? undefined : author.handoff(calls);
    turns.push(author.turn(handoff ? [handoff] : author.direct(calls, true), author.random.from(PAUSE_SECONDS)));
    for (const action of handoff?.actions ?? []) handedOff += tokensIn(decisionOf(action) + action.output);
  }
  return turns;
}

const TURNS: Record<WorkloadName, (author: Author) => Turn[]> = {
  question: (author) => [author.turn(author.direct(3))],
  "bug fix": (author) => [
    author.turn([...author.direct(2), author.handoff(author.random.between(HANDOFF_CALLS.low, 24))]),
  ],
  feature: (author) => feature(author),
  "long job": (author) => feature(author, 600),
  "long chat": longChat,
};

export function drawWorkload(name: WorkloadName, seed: number, failureRate = 0): Workload {
  const author = new Author(`${name} ${seed}`, failureRate);
  return {
    name,
    failureRate,
    turns: TURNS[name](author),
    compaction: author.words(1500, 1500),
    files: author.source.files,
  };
}
