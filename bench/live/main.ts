import { parseArgs } from "node:util";
import { z } from "zod";
import { loadConfig } from "../../src/cli/config-file.ts";
import { configFileOf } from "../../src/cli/places.ts";
import type { Config } from "../../src/fusion/model/settings.ts";
import { addSpend, formatCost, formatDollars, noSpend } from "../../src/fusion/model/usage.ts";
import { messageOf } from "../../src/fusion/util/errors.ts";
import { formatMs, printTable, type Row } from "../support/table.ts";
import { type Attempt, attempt } from "./attempt.ts";
import { TASKS } from "./tasks.ts";

const PLAIN: Partial<Config> = { enabled: true, check: null, strategy: "lead" };
const CHECKED: Partial<Config> = { ...PLAIN, check: "npm test" };
const ARMS = {
  solo: { label: "Solo", settings: { ...PLAIN, enabled: false } },
  paired: { label: "Paired", settings: PLAIN },
  check: { label: "Paired, with fusion.check", settings: CHECKED },
  "sidekick-first": { label: "Sidekick first", settings: { ...CHECKED, strategy: "sidekick-first" } },
  "solo-low": { label: "Solo, low thinking", settings: { ...PLAIN, enabled: false, "lead.thinking": "low" } },
} satisfies Record<string, { label: string; settings: Partial<Config> }>;
const ARM_NAMES = Object.keys(ARMS) as (keyof typeof ARMS)[];
const NAMES = TASKS.map(({ name }) => name);
const USAGE = `Usage: npm run bench -- --live [--cap DOLLARS] [--config FILE] [--task ${NAMES.join("|")}]... [--arm ${ARM_NAMES.join("|")}]...`;

type Result = Attempt & { task: string; arm: string };

const optionsSchema = z.object({
  cap: z.coerce.number().positive().default(5),
  config: z.string().optional(),
  task: z.array(z.enum(NAMES)).default(NAMES),
  arm: z
    .array(z.enum(ARM_NAMES))
    .default(ARM_NAMES)
    .transform((names) => [...new Set(names)].map((name) => ARMS[name])),
});

function readOptions(): z.output<typeof optionsSchema> {
  const text = { type: "string" } as const;
  try {
    return optionsSchema.parse(
      parseArgs({
        options: { cap: text, config: text, task: { ...text, multiple: true }, arm: { ...text, multiple: true } },
      }).values,
    );
  } catch (error) {
    console.error(`${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}\n${USAGE}`);
    return process.exit(2);
  }
}

function rowOf(task: string, arm: string, results: Result[]): Row {
  const sum = (measure: (result: Result) => number): number =>
    results.reduce((total, result) => total + measure(result), 0);
  return [
    task,
    arm,
    `${sum(({ solved }) => Number(solved))} of ${results.length}`,
    formatCost(results.map(({ spend }) => spend).reduce(addSpend, noSpend())),
    formatMs(sum(({ ms }) => ms)),
    sum(({ handoffs }) => handoffs),
  ];
}

/** Fills `results`, and throws once it must not go on. */
async function runAll(
  { cap, config: path, task: names, arm: arms }: z.output<typeof optionsSchema>,
  results: Result[],
): Promise<void> {
  const config = loadConfig(configFileOf({ config: path }), console.error);
  console.error(`This calls your own provider, and stops once it has spent ${formatDollars(cap)}.`);
  let left = cap;
  for (const task of TASKS.filter(({ name }) => names.includes(name))) {
    for (const { label: arm, settings } of arms) {
      if (left <= 0) throw new Error(`The cap of ${formatDollars(cap)} is spent, so the rest was not run.`);
      const result = await attempt(task, { ...config, ...settings }, left);
      const { spend, failure, solved } = result;
      results.push({ ...result, task: task.name, arm });
      console.error(`${task.name}, ${arm}: ${solved ? "solved" : "not solved"}. ${failure ?? ""}`);
      if (spend.cost === null || spend.costPartial) throw new Error("The cost is unknown, so the cap cannot be kept.");
      left -= spend.cost;
    }
  }
}

const options = readOptions();
const results: Result[] = [];
await runAll(options, results).catch((error) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});

// Totals compare like with like, so they leave out a task that not every arm ran.
const compared = results.slice(0, results.length - (results.length % options.arm.length));
const totals = options.arm.map(({ label: arm }) =>
  rowOf(
    "Total",
    arm,
    compared.filter((result) => result.arm === arm),
  ),
);
printTable(
  "Live tasks",
  ["Task", "Arm", "Solved", "Cost", "Time", "Handoffs"],
  [...results.map((result) => rowOf(result.task, result.arm, [result])), ...(compared.length > 0 ? totals : [])],
);
