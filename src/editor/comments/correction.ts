import { extname } from "node:path";
import type { Secrets } from "../../fusion/ports/secrets.ts";
import { fenced, head, plural, quoteMarks } from "../../fusion/text/strings.ts";
import { type Comment, finderIn, type Whereabouts } from "./comment.ts";

const MOST_QUOTED_LINES = 40;
const LONGEST_QUOTED_LINE = 400;

/** A file that has comments, as it is now. `text` is missing if it is no longer there, or cannot be read. */
export interface CommentedFile {
  name: string;
  text?: string;
  comments: Comment[];
}

/** The lines that a comment is on, masked and cut short. Nothing of a secret file is quoted. */
export function quoteOf(text: string, path: string, secrets: Secrets): string {
  if (secrets.holds(path)) return "";
  const lines = secrets
    .mask(text)
    .split(/\r?\n/)
    .map((line) => (line.length > LONGEST_QUOTED_LINE ? `${head(line, LONGEST_QUOTED_LINE)}…` : line));
  const rest = lines.length - MOST_QUOTED_LINES;
  return (rest > 1 ? [...lines.slice(0, MOST_QUOTED_LINES), `… ${plural(rest, "more line")}`] : lines).join("\n");
}

/** The one message that carries all of a chat's comments. Its line numbers are those of the files as they are now. */
export function correctionOf(files: CommentedFile[], secrets: Secrets): string {
  const parts = files
    .toSorted((a, b) => a.name.localeCompare(b.name))
    .flatMap(({ name, text, comments }) => {
      const find = text === undefined ? undefined : finderIn(text);
      return comments
        .map((comment) => ({ comment, now: find?.(comment) }))
        .sort((a, b) => (a.now ?? a.comment).first - (b.now ?? b.comment).first)
        .map(({ comment, now }) => {
          const quote = comment.quote.trim() && fenced(comment.quote, /^\.(\w+)$/.exec(extname(name))?.[1]);
          const source = quoteMarks([headingOf(name, comment, now), quote].filter(Boolean).join("\n"));
          return `${source}\n${comment.text}`;
        });
    });
  const opening = `Address ${parts.length === 1 ? "this review comment" : `these ${parts.length} review comments`} on the changes.`;
  return secrets.mask([opening, ...parts].join("\n\n"));
}

function headingOf(name: string, comment: Comment, now: Whereabouts | undefined): string {
  const { first, last } = now ?? comment;
  const place = `\`${name}:${first + 1}${last > first ? `-${last + 1}` : ""}\``;
  if (!now) return `${place}, in a file that is no longer at this path:`;
  if (now.state === "gone") return `${place}, where these lines were removed:`;
  return now.state === "changed" ? `${place}, where these lines used to be:` : place;
}
