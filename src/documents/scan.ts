import { Parser } from "htmlparser2";
import { findFences } from "./fences.ts";
import type { Place } from "./problems.ts";
import { BINDING_NAME, isTagName, type TagName } from "./tags.ts";

export interface Attribute {
  name: string;
  value: string;
  quoted: boolean;
}

type Mark =
  | { type: "open"; name: TagName; attributes: Attribute[]; selfClosing: boolean }
  | { type: "close"; name: TagName }
  /** A tag whose `>` never comes. It takes the rest of the document. */
  | { type: "unfinished"; name: TagName }
  /** A closing tag, an empty tag, a tag with attributes or a capitalized one that begins its line, that is none of ours. */
  | { type: "foreign"; name: string }
  | { type: "reference" | "escaped"; name: string };

export type Token = Mark & { start: number; end: number; place: Place };

const OUR_TAG = "</?(?:Agent|Session|Prompt|Plan)";
/** Within a paragraph, and around no tag, so that a stray backtick hides none. */
const WRAPPED_CODE = String.raw`(?:(?!${OUR_TAG})[^\n]|\n(?![ \t]{0,80}(?:\n|[-*+#>|]|\d{1,9}[.)]|\x60{3}|~{3}))){1,1000}?`;

/** Every repeat is bounded, so a scan stays linear. */
const NOTABLE = new RegExp(
  [
    String.raw`\\\{(?<escaped>${BINDING_NAME})\}`,
    String.raw`\\[\\\x60<]`,
    String.raw`(?<!\x60)(?<ticks>\x60{1,8})(?!\x60)(?:[^\n]{1,1000}?|${WRAPPED_CODE})(?<!\x60)\k<ticks>(?!\x60)`,
    // One that the prompt around it does not close is only mentioned.
    String.raw`(?<comment><!--)(?!(?:(?!-->)[^<]){0,1000}</(?:Prompt|Plan)>(?!\s{0,80}-->))`,
    String.raw`\{(?<reference>${BINDING_NAME})\}`,
    String.raw`</(?<close>[A-Za-z.]{1,20})\s{0,80}>`,
    // After an identifier, as in Promise<Session>, it is a type argument.
    String.raw`(?:(?<!\w)|(?=<[A-Za-z.]{1,20}\s{1,80}\w{1,20}=))<(?<open>[A-Za-z.]{1,20})(?=[\s/>]|$)`,
  ].join("|"),
  "gu",
);
const LOOKS_LIKE_A_TAG = /^(\s*\/>|\s+\w+\s*=)/;

function readTag(source: string, start: number, name: TagName): Mark & { end: number } {
  const attributes: Attribute[] = [];
  let end: number | undefined;
  const parser: Parser = new Parser(
    {
      onattribute: (name, value, quote) => attributes.push({ name, value, quoted: Boolean(quote) }),
      onopentag() {
        end = start + parser.endIndex + 1;
        parser.pause();
      },
    },
    { xmlMode: true },
  );
  parser.write(source.slice(start));
  if (end === undefined) return { type: "unfinished", name, end: source.length };
  const selfClosing = source[end - 2] === "/";
  const last = attributes.at(-1);
  if (selfClosing && last && !last.quoted) last.value = last.value.replace(/\/$/, "");
  return { type: "open", name, attributes, selfClosing, end };
}

/** The tags and `{references}` that stand outside code and comments. `source` has LF line ends. */
export function* scan(source: string): Generator<Token> {
  const lines = source.split("\n");
  const lineStarts = [0];
  for (const line of lines) lineStarts.push((lineStarts.at(-1) ?? 0) + line.length + 1);
  const startOf = (line: number): number => lineStarts[line] ?? Infinity;
  const fences = findFences(lines).reverse();
  // The tag reader knows only ASCII spaces, and would take the attribute after any other for part of a name.
  const spaced = source.replace(/[^\S\n\t ](?=[A-Za-z]{1,20}[\s=/>])/g, " ");
  const lastCommentEnd = source.lastIndexOf("-->");
  const notable = new RegExp(NOTABLE);
  let line = 0;

  for (let match = notable.exec(source); match; match = notable.exec(source)) {
    const { index: start, groups: { escaped, comment, reference, close, open } = {} } = match;
    while (startOf(line + 1) <= start) line++;
    while ((fences.at(-1)?.lastLine ?? Infinity) < line) fences.pop();
    const fence = fences.at(-1);
    const end = notable.lastIndex;
    const at = { start, end, place: { line, column: start - startOf(line), length: end - start } };

    if (fence && fence.firstLine <= line) notable.lastIndex = startOf(fence.lastLine + 1);
    else if (comment && start < lastCommentEnd) notable.lastIndex = source.indexOf("-->", start) + 3;
    else if (escaped) yield { type: "escaped", name: escaped.normalize(), ...at };
    else if (reference) yield { type: "reference", name: reference.normalize(), ...at };
    else if (close)
      yield isTagName(close) ? { type: "close", name: close, ...at } : { type: "foreign", name: close, ...at };
    else if (open && isTagName(open)) {
      const tag = readTag(spaced, start, open);
      notable.lastIndex = tag.end;
      yield { ...at, ...tag };
    } else if (open) {
      const beginsLine = at.place.column < 80 && source.slice(startOf(line), start).trim() === "";
      const isBare = beginsLine && /^[A-Z]/.test(open) && source[end] === ">";
      if (isBare || LOOKS_LIKE_A_TAG.test(source.slice(end, end + 80))) yield { type: "foreign", name: open, ...at };
    }
  }
}
