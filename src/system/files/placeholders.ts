import { linesOf } from "./text-file.ts";

const LONGEST_PLACEHOLDER = 200;
const MANY_LINES = 10;

/** A comment in the usual languages, or a remark in brackets or after dots on a line of its own. */
const REMARK =
  /(?:^\s*(?:#+|;+|%+|--|[*'] |REM |"""|[([<](?=[\w.…].*[)\]>]\s*$)|(?=\.\.\. |… ))|(?<![:/])\/\/+|\/\*+|<!--| # )(.*)/;
const REMARK_END = /\*\/.*|-->.*|"""/;
const DOTS = /^(\.\.\.|…)|(\.\.\.|…)$/g;

const OLD_TEXT = /^(keep )?(all )?(the )?(rest|remainder|remaining|existing|other|previous|original|same|\d+ more) /i;
const STAYS = /\b(unchanged|unmodified|omitted( for brevity)?|(remains?|stays?) the same|as before|as above)$/i;
const NAMES_OLD_CODE =
  /^(keep )?(the )?((rest|remainder) of (the |your )?(\w+ )?(code|file|functions|methods|class|implementation)|existing code|(existing|remaining|other) \w+(?= (goes |go )?here))( goes| go)?( here)?$/i;

const CODE = "(code|file|class(es)?|module|functions?|methods?|implementations?|lines|tests|imports|contents?)";
const OLD_CODE = `((all )?(the )?((rest|remainder) of (the )?|(remaining|existing|other|previous|original|\\d+) )+(\\w+ )?${CODE}|(the )?rest|everything (else|below|above))( below| above)?`;
const SAME =
  "((is|are|stays?|remains?|kept|left) )*(the same|identical|untouched|intact|as[ -]is|as (it|they) (is|was|are|were))";
/** With no "is" or "are" before it: "other lines are truncated" tells what the code does. */
const LEFT_OUT = "(truncated|elided|snip(ped)?|abridged|skipped|hidden|left out|not (shown|included|repeated))( here)?";
const TELLS_OF_OLD_CODE = new RegExp(
  `^(${OLD_CODE}:? (${SAME}|${LEFT_OUT})|(.* )?${LEFT_OUT} for brevity|no (other |further )?changes (below|above|after this)( this)?( line| point)?)$`,
  "i",
);
/** These stand in only after dots or in brackets. */
const TRAILS_OFF = new RegExp(
  `^((${CODE} )?${LEFT_OUT}|(and )?(\\d+ |many )?more( (\\w+ )?${CODE})?( here)?|and so (on|forth)|etc|continued)$`,
  "i",
);

/** The remark in this line, if it says that text has been left out, and does not merely use such words. */
function placeholderIn(line: string): string | undefined {
  const found = line.length <= LONGEST_PLACEHOLDER && REMARK.exec(line);
  if (!found) return undefined;
  const whole = (found[1] ?? "").replace(REMARK_END, "").trim();
  const remark = whole.replace(/^[\s([<]+|[\s)\]>]+$/g, "");
  const dots = remark.match(DOTS)?.length ?? 0;
  const words = remark.replace(DOTS, "").replace(/^[\s([]+|[\s)\].]+$/g, "");
  const onlyDots = dots > 0 && words === "";
  const isAboutOldText = OLD_TEXT.test(words);
  const saysItStays = STAYS.test(words) && (isAboutOldText || dots > 0 || words.split(" ").length <= 4);
  const standsIn = onlyDots || dots === 2 || (dots > 0 && isAboutOldText) || saysItStays || NAMES_OLD_CODE.test(words);
  const trailsOff = (dots > 0 || remark !== whole) && TRAILS_OFF.test(words);
  return standsIn || trailsOff || TELLS_OF_OLD_CODE.test(words) ? remark : undefined;
}

/** Throws if the new text has lost lines, and gained a comment such as `// ... rest unchanged ...` in their place. */
export function checkIsWhole(before: string, after: string): void {
  const written = linesOf(after);
  const suspects = written.filter(placeholderIn);
  if (suspects.length === 0) return;
  const old = linesOf(before);
  const kept = new Set(written.map((line) => line.trim()));
  const lost = old.filter((line) => !kept.has(line.trim())).length;
  if (written.length >= old.length && lost < Math.max(MANY_LINES, old.length / 2)) return;
  const known = new Set(old.map(placeholderIn));
  const placeholder = suspects.find((line) => !known.has(placeholderIn(line)));
  if (!placeholder) return;
  throw new Error(
    `"${placeholder.trim()}" would be written as it is, and the text that it stands for would be lost. Give all of the text, or edit only what changes.`,
  );
}
