import { oneLine } from "../fusion/text/strings.ts";
import { TITLE_LENGTH } from "./summary.ts";

/** "Fork of X", then "Fork 2 of X" and so on, for the fork of a fork too. */
export function forkTitle(origin: string, taken: string[]): string {
  const subject = oneLine(origin.replace(/^(Fork (\d+ )?of )+/, ""), TITLE_LENGTH - "Fork 999 of ".length);
  for (let number = 1; ; number++) {
    const title = `Fork ${number > 1 ? `${number} ` : ""}of ${subject}`;
    if (!taken.includes(title)) return title;
  }
}
