const CODE_BLOCK = /^[ \t]*(```|~~~).*?^[ \t]*\1/gms;
const BULLET = /^\s*(?:[-*+]|\d+[.)])\s+/;
const MARKUP = /[*_`]/g;
/** A line that is `Label: text`, `Label - text`, or a label alone. */
const LABELLED = /^[\s#>]*(\w+)\s*(?::|[—–]|-+\s|\.?$)\s*(.*)/;
const NOTHING = /^(?:none|nothing|no|n\/a|0)\s*(?:[.(]|$)/i;

function labelOf(line: string): string[] {
  return LABELLED.exec(line.replace(BULLET, "").replace(MARKUP, "").trimEnd())?.slice(1) ?? [];
}

/** Whether the message has the mark with which the sidekick's prompt tells it to ask for a decision. */
export function saysBlocked(message: string): boolean {
  const lines = message
    .replace(CODE_BLOCK, "")
    .split("\n")
    .filter((line) => line.trim());
  const isTerm = (line = ""): boolean => BULLET.test(line) && labelOf(line).length > 0;
  return lines.some((line, at) => {
    const [label, text] = labelOf(line);
    if (label !== "BLOCKED" && label !== "Blocked") return false;
    // Among other terms of a list, it names a state or the like.
    if (isTerm(line) && (isTerm(lines[at - 1]) || isTerm(lines[at + 1]))) return false;
    return !NOTHING.test(text || (lines[at + 1] ?? "").replace(BULLET, "").trim());
  });
}
