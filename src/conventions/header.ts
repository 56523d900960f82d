import { parseDocument } from "yaml";

const LONGEST_HEADER = 20_000;
const QUOTED = /"[^"\\\n]*"|'[^'\n]*'/.source;
const SIMPLE_ENTRY = new RegExp(
  `^[\\w-]+:(?: *| +(?:${QUOTED}|[\\w*.][^#\\n]*)|(?:\\n *- (?:${QUOTED}|[\\w*.][^#:\\n]*))+)$`,
);

function unquoted(text: string): string {
  return text.trim().replace(/^"([^"]*)"$|^'([^']*)'$/, "$1$2");
}

/** The YAML at the top of a Markdown file. Keys match in any letter case. */
export class Header {
  readonly #fields: Map<string, unknown>;

  constructor(fields: [string, unknown][] = []) {
    this.#fields = new Map(fields.map(([key, value]) => [key.toLowerCase(), value]));
  }

  /** A string, or lists and objects of strings. */
  get(key: string): unknown {
    return this.#fields.get(key.toLowerCase());
  }

  /** Empty if it is absent. YAML reads a hint such as `[file]` as a list, so a list is written back. */
  text(key: string): string {
    const value = this.get(key);
    return Array.isArray(value) ? `[${value.join(", ")}]` : typeof value === "string" ? value.trim() : "";
  }

  flag(key: string): boolean | undefined {
    const value = this.text(key);
    return /^(true|yes|on)$/i.test(value) ? true : /^(false|no|off)$/i.test(value) ? false : undefined;
  }

  /** A YAML list, or one line with commas. A comma between braces belongs to a glob. */
  list(key: string): string[] {
    return [this.get(key)]
      .flat()
      .flatMap((item) => (typeof item === "string" ? item.replace(/\s#.*/g, "").trim() : []))
      .flatMap((item) => item.replace(/^\[([^\]]*)\]$/, "$1").split(/,(?![^{]*\})|\n/))
      .map(unquoted)
      .filter((item) => !["", "null", "~"].includes(item));
  }
}

function fieldsIn(yaml: string): [string, unknown][] | undefined {
  const document = parseDocument(yaml, { schema: "failsafe", uniqueKeys: false, prettyErrors: false });
  if (document.errors.length + document.warnings.length > 0) return undefined;
  try {
    const value: unknown = document.toJS() ?? {};
    return typeof value === "object" && !Array.isArray(value) ? Object.entries(value as object) : undefined;
  } catch {
    // `*.ts` is an alias that names nothing.
    return undefined;
  }
}

/** Products accept values that YAML does not, such as `globs: *.ts` and `description: Use when: asked`. */
function asWritten(entry: string): [string, unknown][] {
  const [, key, rest = ""] = /^([\w-]+)[ \t]*:(.*)$/s.exec(entry.replace(/\n[ \t]*#.*/g, "")) ?? [];
  const value = rest.trim();
  if (!key || /^(\[[^\]]*|"[^"]*|'[^']*)$/.test(value)) {
    throw new Error(`its header is not valid YAML at ${JSON.stringify(entry.trim().split("\n")[0]?.slice(0, 60))}`);
  }
  const lines = value.split("\n").map((line) => line.trim());
  const items = lines.filter((line) => line.startsWith("- ")).map((line) => unquoted(line.slice(2)));
  return [[key, value.startsWith("- ") ? items : unquoted(lines.join(" "))]];
}

/** Most headers hold only words and lists of them. Warming up the parser for those would delay a first message. */
function headerOf(yaml: string): Header {
  const [indent = ""] = /^ *(?=[^\s#])/m.exec(yaml) ?? [];
  const entries = `\n${yaml}`
    .replaceAll(`\n${indent}`, "\n")
    .trim()
    .split(/\n(?=[\w-]+[ \t]*:)/)
    .map((entry) => entry.trimEnd());
  if (entries.every((entry) => SIMPLE_ENTRY.test(entry))) return new Header(entries.flatMap(asWritten));
  return new Header(fieldsIn(yaml) ?? entries.flatMap((entry) => fieldsIn(entry) ?? asWritten(entry)));
}

/** Takes text with LF line ends. Throws, with the reason, if there is a header that makes no sense. */
export function splitHeader(text: string): { header: Header; body: string } {
  const start = /^\s*---[ \t]*\n/.exec(text)?.[0].length;
  if (start === undefined) return { header: new Header(), body: text.trim() };
  const rest = text.slice(start);
  const end = /^(---|\.\.\.)[ \t]*$/m.exec(rest);
  if (!end) throw new Error("its header has no closing ---");
  if (end.index > LONGEST_HEADER) throw new Error(`its header is longer than ${LONGEST_HEADER} characters`);
  const yaml = rest.slice(0, end.index);
  return { header: headerOf(yaml), body: rest.slice(end.index + end[0].length).trim() };
}
