import { type Action, ActionSource, type Need } from "./actions.ts";
import type { Random } from "./random.ts";
import { flawMark, flawReport, prose } from "./repository.ts";

/** What it takes to mend a first attempt that is wrong. */
export interface Repair {
  /** What the failing tests print, which nothing else can tell. */
  failure: Need;
  /** For a lead that must send the work back itself. */
  brief: string;
  actions: Action[];
  /** Goes before the first report, which is given again. */
  words: string;
}

/** Our own choice: finding a fault takes this many looks. */
const LOOKS = { low: 2, high: 12 };

/** Makes the last edit among `actions` a wrong one. The repair leaves the files as the right one would have. */
export function spoil(
  actions: Action[],
  number: number,
  files: ActionSource["files"],
  random: Random,
): Repair | undefined {
  const edit = actions.findLast(({ tool }) => tool.name === "edit");
  if (edit?.tool.name !== "edit") return undefined;
  const { path, newText, oldText } = edit.tool;
  const mark = flawMark(number);
  const lastAdded = newText.length - oldText.length - 1;
  edit.tool = { ...edit.tool, newText: newText.slice(0, lastAdded) + mark + newText.slice(lastAdded) };
  const looks = new ActionSource(random, files).task("sidekick", random.between(LOOKS.low, LOOKS.high), {
    edits: false,
  });
  const mend: Action = {
    needs: edit.needs,
    text: prose(random, 100),
    tool: { name: "edit", path, oldText: `${mark}\n${oldText}`, newText: `\n${oldText}` },
    output: "ok",
  };
  return {
    failure: { text: flawReport(number), recover: [] },
    brief: `${flawReport(number)}. ${prose(random, 60)}`,
    actions: [...looks, mend],
    words: prose(random, 40),
  };
}
