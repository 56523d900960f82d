import { restoreLegacyLines } from "./legacy-text.ts";
import { checkIsWhole } from "./placeholders.ts";
import { legible, type TextFile, withLineEndingsOf, withoutByteOrderMark } from "./text-file.ts";

/** The file with `content` in it, in its own encoding and with its own byte order mark and line endings. */
export function rewritten(before: TextFile | undefined, content: string): TextFile {
  if (!before) return { text: content, encoding: "utf8", bom: false };
  checkIsWhole(before.text, content);
  const text = withLineEndingsOf(legible(before), withoutByteOrderMark(content));
  const restored = before.encoding === "legacy" ? restoreLegacyLines(before, text) : text;
  if (restored !== undefined) return { ...before, text: restored };
  throw new Error("This file is not UTF-8 text, so only its lines of plain ASCII can be changed or added to.");
}
