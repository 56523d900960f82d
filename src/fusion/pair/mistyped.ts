import { diffChars } from "diff";
import { keyOf } from "./command-menu.ts";

const MOST_OFFERED = 3;
/** The letters to add and remove after one slip of the finger. */
const SLIP = 2;

function editsBetween(typed: string, name: string, most: number): number | undefined {
  const changes = diffChars(keyOf(typed), keyOf(name), { maxEditLength: most });
  return changes?.reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0);
}

export function isSlipOf(typed: string, name: string): boolean {
  return editsBetween(typed, name, SLIP) !== undefined;
}

/** A long word may have two slips, and a part of a name counts as further off. */
function distance(typed: string, name: string): number | undefined {
  const isPart = typed.length > 2 && keyOf(name).includes(keyOf(typed));
  return editsBetween(typed, name, typed.length > 6 ? 2 * SLIP : SLIP) ?? (isPart ? name.length : undefined);
}

export function nearestNames(typed: string, names: string[]): string[] {
  return names
    .flatMap((name) => {
      const edits = distance(typed, name);
      return edits === undefined ? [] : [{ name, edits }];
    })
    .sort((a, b) => a.edits - b.edits)
    .filter(({ edits }, _index, [best]) => edits === best?.edits)
    .slice(0, MOST_OFFERED)
    .map(({ name }) => name);
}

export function noSuchCommand(typed: string, nearest: string[]): string {
  const offer = nearest.length > 0 ? ` Did you mean ${nearest.map((name) => `/${name}`).join(" or ")}?` : "";
  return `There is no command /${typed}.${offer} /help lists the commands. To send this as a message, put the first word in quotes.`;
}
