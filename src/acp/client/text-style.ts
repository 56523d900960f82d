import { diffArrays } from "diff";

const MARK = "\uFEFF";

export function withoutMark(text: string): string {
  return text.replace(/^\uFEFF+/, "");
}

function keepLineEndings(before: string, after: string): string {
  const oldLines = before.split(/(?<=\n)/);
  const crlf = oldLines.filter((line) => line.endsWith("\r\n")).length;
  const lf = oldLines.filter((line) => line.endsWith("\n")).length - crlf;
  if (crlf === 0) return after;
  const inUsualStyle = (text: string): string => text.replace(/\r?\n/g, crlf >= lf ? "\r\n" : "\n");
  if (lf === 0) return inUsualStyle(after);

  // Where the file mixes the two, each unchanged line keeps its own.
  const changes = diffArrays(oldLines.map(inUsualStyle), inUsualStyle(after).split(/(?<=\n)/), { timeout: 500 });
  let line = 0;
  const pieces = changes?.flatMap(({ added, removed, value }) => {
    if (added) return value;
    line += value.length;
    return removed ? [] : oldLines.slice(line - value.length, line);
  });
  return pieces?.join("") ?? inUsualStyle(after);
}

/** `after`, with the byte order mark and the line endings of the text that it replaces. */
export function keepStyle(before: string | undefined, after: string): string {
  if (before === undefined) return after;
  return (before.startsWith(MARK) ? MARK : "") + keepLineEndings(withoutMark(before), withoutMark(after));
}
