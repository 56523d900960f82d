import { diffChars } from "diff";
import { keyOf } from "./command-menu.ts";

const MOST_OFFERED = 3;
/** Folders of a machine that the user may speak of while working on another. */
const SYSTEM_FOLDER = /^(bin|boot|dev|etc|home|lib|media|mnt|opt|proc|root|sbin|srv|sys|tmp|usr|var|Users|Volumes)$/;
/** How a sentence about a route or a folder goes on, and a command's arguments do not. */
const STATEMENT = new RegExp(
  String.raw`^(${[
    "(is|are|was|were|has|have|had|does|do|did|should|must|can|could|would)(n?['’]t|not)? won['’]t will still now also",
    "(return|fail|give|throw|show|respond|redirect|crash|hang|need|seem|look|keep|take|load|render|contain)(s|es|ed)",
    String.raw`gave threw broke breaks times endpoint route page folder directory [45]\d\ds`,
  ]
    .join(" ")
    .replaceAll(" ", "|")})\b`,
  "i",
);

/** Whether a message that starts with `/name` and goes on with `rest` speaks of a path, if no command has that name. */
export function speaksOfPath(name: string, rest: string, found: "disk" | "workspace" | undefined): boolean {
  return found === "disk" || SYSTEM_FOLDER.test(name) || (rest !== "" && (found !== undefined || STATEMENT.test(rest)));
}

/** The letters to add and remove. A slip of the finger takes one or two. */
function distance(typed: string, name: string): number | undefined {
  const changes = diffChars(typed, name, { maxEditLength: typed.length > 6 ? 4 : 2 });
  const edits = changes?.reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0);
  return edits ?? (typed.length > 2 && name.includes(typed) ? name.length : undefined);
}

export function nearestNames(typed: string, names: string[]): string[] {
  return names
    .flatMap((name) => {
      const edits = distance(keyOf(typed), keyOf(name));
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
