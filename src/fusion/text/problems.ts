import type { Problems } from "../model/problems.ts";
import { plural } from "./strings.ts";

const MOST_NAMES = 5;

function namesOf(paths: string[]): string {
  const more = paths.length > MOST_NAMES ? ` and ${paths.length - MOST_NAMES} more` : "";
  return paths.slice(0, MOST_NAMES).join(", ") + more;
}

/** Silence is never told as a pass: only a file that a server has answered for is said to have no new error. */
export function problemLines({ errors, more, checked, unanswered }: Problems): string[] {
  return [
    ...errors.map(
      ({ path, line, message, mayBeOld }) =>
        `${mayBeOld ? "Error, perhaps older," : "New error"} at ${path}:${line}: ${message}`,
    ),
    ...(more > 0 ? [`(and ${plural(more, "other error")})`] : []),
    ...(errors.length === 0 && checked.length > 0 ? [`The editor finds no new error in ${namesOf(checked)}.`] : []),
    ...(unanswered.length > 0 ? [`The editor did not check ${namesOf(unanswered)} in time.`] : []),
  ];
}
