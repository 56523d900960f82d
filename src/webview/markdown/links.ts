import type { FileLocation } from "../../fusion/model/tool-call.ts";

const LINE_SUFFIX = /(?::(\d{1,9})(?:[:-]\d+)*|#L(\d{1,9})[\w-]*|#[\w-]*)$/;
const PATH_IN_CODE = /^(?:[A-Za-z]:)?[\p{L}\p{N}_@./\\-]*[\p{L}\p{N}_]\.[A-Za-z]\w{0,7}$/u;
const COMMON_FILE = /\.(?:[cm]?[jt]sx?|json|md|py|rs|go|java|rb|php|cs|cpp|css|html|ya?ml|toml|sh|sql|txt)$/;

export function isWebAddress(href: string): boolean {
  return /^https?:\/\//i.test(href);
}

function splitLine(text: string): FileLocation {
  const match = LINE_SUFFIX.exec(text);
  const line = match?.[1] ?? match?.[2];
  return { path: text.slice(0, match?.index), ...(line && { line: Number(line) }) };
}

/** The file that a link points to, or none for any scheme but `file:`. The host checks that it is in the workspace. */
export function fileOfLink(href: string): FileLocation | undefined {
  const location = splitLine(href.replace(/^file:\/\/(?:\/(?=[a-z]:))?/i, ""));
  if (!location.path || /^(?:[a-z][a-z\d+.-]+:|[/\\]{2})/i.test(location.path)) return undefined;
  try {
    return { ...location, path: decodeURIComponent(location.path) };
  } catch {
    return location;
  }
}

/** The file in a code span such as `src/a.ts:12`, or none for a span such as `user.name`. */
export function fileOfCode(code: string): FileLocation | undefined {
  if (code.length > 300) return undefined;
  const location = splitLine(code);
  const { path } = location;
  return PATH_IN_CODE.test(path) && (/[/\\]/.test(path) || COMMON_FILE.test(path)) ? location : undefined;
}
