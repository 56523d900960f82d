import { namesSecret } from "./triviality.ts";

/** A name and its value as it is written: in quotes, or else bare, with any comment after it. */
export type Assignment = [name: string, quoted: string | undefined, bare: string];

/** `NAME=value` or `name: value`, as dotenv, shells, JSON, YAML, TOML and INI write it. Comments count too. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*(?:=|:(?!\/\/))(?![ \t]*[{[]\s*["{[\n])[ \t]*(?:("(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`)|((?:(?!,\s?"[\w.-]+":)[^\n])*))/gs;

/** Up to the value, past YAML's tag or anchor. */
const NAME = String.raw`(?<![\w.-])(?<name>[\w.-]+)["']?[ \t]*[=:][ \t]*(?:[!&][!\w-]+(?![!\w-])[ \t]*){0,2}`;
const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"|'[^'\n]*'`;
const BLOCK_MARK = String.raw`[|>][-+\d]{0,2}(?:[ \t]+#.{0,200}|[ \t]*)$`;
/** The start of a line that has a name of its own. */
const SETTING = String.raw`["']?[\w.-]+["']?(?::(?:[\s"{[]|$)| +=)|(?:export )?[A-Z][A-Z\d_]*=`;
const SETTING_LINE = new RegExp(`^(?:${SETTING})`);
const LIST_ITEM = new RegExp(String.raw`(${QUOTED})|#.*|([^\s,"'][^\n,]*)`, "g");
const LINE_ITEM = new RegExp(String.raw`^[ \t]*(?:- +)?(?:(${QUOTED})|(\S.*))`, "gm");

/** Each `body` matches whatever follows its opening, ended or not, so no text is scanned twice. */
const LONG_FORMS = (
  [
    // A heredoc.
    [String.raw`<<[-~]?["']?(?<end>\w+)["']?[ \t]*\n(?<body>[^]*?)(?:^[ \t]*\k<end>[ \t]*$|(?![^]))`, linesOf],
    [String.raw`(?<end>"""|''')(?<body>[^]*?)(?:\k<end>|(?![^]))`, linesOf],
    // YAML's block of text. It stops at one within it, which is then read under its own name.
    [String.raw`${BLOCK_MARK}\n+(?=(?<indent> +))(?<body>(?:\k<indent>(?!.*: ${BLOCK_MARK}).*\n*)*)`, linesOf],
    // A list in brackets.
    [
      String.raw`(?:\n\s*(?=\[\s*"))?\[(?<body>(?:${QUOTED}|#.*|[^"'[\]{}])*)`,
      (name, body) => itemsOf(name, body, LIST_ITEM),
    ],
    // A list with dashes, or a value on the next line.
    [
      String.raw`(?:\\|#.{0,200})?(?<body>(?:\n(?:[ \t]*(?:#.*)?$|(?:[ \t]*- +|[ \t]+(?!- )|(?="))(?![\s[{]|${SETTING}).+))+)`,
      (name, body) => itemsOf(name, body, LINE_ITEM),
    ],
  ] satisfies [string, typeof linesOf][]
).map(([form, read]) => ({ pattern: new RegExp(NAME + form, "gm"), read }));

export function assignmentsIn(text: string): Assignment[] {
  return [...text.matchAll(ASSIGNMENT)].map(([, name = "", quoted, bare = ""]) => [name, quoted, bare]);
}

/** One for each line or item of the values that do not simply follow their name. */
export function longAssignmentsIn(text: string): Assignment[] {
  return LONG_FORMS.flatMap(({ pattern, read }) =>
    [...text.matchAll(pattern)].flatMap(({ groups: { name = "", body = "" } = {} }) => read(name, body)),
  );
}

function itemsOf(name: string, body: string, item: RegExp): Assignment[] {
  return [...body.matchAll(item)].map(([, quoted, bare = ""]) => [name, quoted, bare]);
}

/** Such a text may be a script, or a whole file whose settings are read under their own names. */
function linesOf(name: string, body: string): Assignment[] {
  const lines = body
    .trim()
    .split(/\n/)
    .map((line) => line.trim());
  const isValue = (line: string): boolean =>
    namesSecret(name) ? lines.length === 1 || !SETTING_LINE.test(line) : !/\s/.test(line) && !SETTING_LINE.test(line);
  return lines.filter(isValue).map((line) => [name, `'${line}'`, ""]);
}
