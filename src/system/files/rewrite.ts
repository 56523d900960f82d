import { restoreLegacyLines } from "./legacy-text.ts";
import { legible, linesOf, type TextFile, withLineEndingsOf, withoutByteOrderMark } from "./text-file.ts";

const DOTS = /\.\.\.|…/;
const COMMENT = /^\s*(\{?\/[/*]|#|<!--|--|;|\*|%|'|[([](\.\.\.|…)?\s|(\.\.\.|…)\s)/;
const STANDS_FOR_MORE =
  /\b(rest|remain(s|ing|der)|unchanged|existing|same|omitted|previous|other|as before|as above|unmodified|truncated)\b/i;
const SAYS_SO_PLAINLY =
  /\b(rest|remainder) of (the )?(\w+ )?(code|file|functions|class|implementation)\b|\b(existing|remaining|other) (code|functions|methods) (here|unchanged|stays?|remains?)\b/i;

function isPlaceholder(line: string): boolean {
  if (line.length > 200 || !COMMENT.test(line)) return false;
  return (
    (DOTS.test(line) && STANDS_FOR_MORE.test(line)) ||
    SAYS_SO_PLAINLY.test(line) ||
    /^\s*(\/\/|#|\/\*)\s*(\.\.\.|…)\s*(\*\/)?\s*$/.test(line)
  );
}

/** Throws if the new text is shorter, and has gained a comment such as `// ... rest unchanged ...` in place of code. */
export function checkIsWhole(before: string, after: string): void {
  const [old, written] = [linesOf(before), linesOf(after)];
  if (written.length >= old.length) return;
  const placeholder = written.find((line) => isPlaceholder(line) && !before.includes(line.trim()));
  if (!placeholder) return;
  throw new Error(
    `"${placeholder.trim()}" would be written as it is, and the text that it stands for would be lost. Give all of the text, or edit only what changes.`,
  );
}

/** The file with `content` in it, in its own encoding and with its own byte order mark and line endings. */
export function rewritten(before: TextFile | undefined, content: string): TextFile {
  if (!before) return { text: content, encoding: "utf8", bom: false };
  const text = withLineEndingsOf(legible(before), withoutByteOrderMark(content));
  const restored = before.encoding === "legacy" ? restoreLegacyLines(before, text) : text;
  if (restored !== undefined) return { ...before, text: restored };
  throw new Error("This file is not UTF-8 text, so only its lines of plain ASCII can be changed or added to.");
}
