/** The first `length` UTF-16 units at most, never ending in half a character. */
export function head(text: string, length: number): string {
  return text.slice(0, length).replace(/[\uD800-\uDBFF]$/, "");
}

export function tail(text: string, length: number): string {
  return text.slice(-length).replace(/^[\uDC00-\uDFFF]/, "");
}

export function oneLine(text: string, length: number): string {
  const line = head(text.trim(), length * 4).replace(/\s+/g, " ");
  return line.length > length ? `${head(line, length - 1)}…` : line;
}

export function quoted(text: string): string {
  return `“${oneLine(text, 50)}”`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A Markdown code block that nothing in `text` can close. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** The host's mark anywhere, and whatever resembles it at the start of a line. */
const MARK =
  /\[Fusion(?: \(quoted\))*(?=\])|\[(?<=^[\s\p{Cf}]{0,8}\[)[ \p{Cf}]?[Ff](?:usion|USION)(?: \(quoted\))*(?=[ \p{Cf}]?\])/gmu;

export function fromFusion(text: string): string {
  return `[Fusion] ${quoteMarks(text)}`;
}

/** For text that the host did not write: after this, nothing in it has the host's mark. */
export function quoteMarks(text: string): string {
  return text.replace(MARK, "$& (quoted)");
}

/** Undoes `quoteMarks`, in text that a model has copied. */
export function unquoteMarks(text: string): string {
  return text.replace(MARK, (mark) => mark.replace(" (quoted)", ""));
}

/** A regular expression's source that matches just this text. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Matches what any of the patterns does. Their own flags are dropped. */
export function anyPattern(patterns: RegExp[], flags?: string): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), flags);
}
