interface Replacement {
  /** From 1. An agent that shows only the edited passage counts from the start of that. */
  line: number;
  oldText: string;
  newText: string;
}

/** True if these edits, each as the hunks of a `ShownDiff`, turn `before` into exactly `after`. */
export function editsExplain(before: string, after: string, patches: string[]): boolean {
  // Hunks do not show line endings.
  if (before.includes("\n") && after.includes("\n") && before.includes("\r\n") !== after.includes("\r\n")) return false;
  let text: string | undefined = before.replaceAll("\r\n", "\n");
  // From the last hunk up, so that the line numbers of the others still hold.
  for (const replacement of patches.flatMap((patch) => replacementsIn(patch).reverse())) {
    text = replace(text, replacement);
    if (text === undefined) return false;
  }
  return text === after.replaceAll("\r\n", "\n");
}

function replacementsIn(patch: string): Replacement[] {
  const hunks = patch.split(/(?:^|\n)@@ -/).slice(1);
  return hunks.map((hunk) => {
    const [header = "", ...lines] = hunk.split("\n");
    const side = (otherSign: string): string =>
      lines
        .map((line, index) => {
          if (line.startsWith(otherSign) || line.startsWith("\\")) return "";
          return line.slice(1) + (lines[index + 1]?.startsWith("\\") ? "" : "\n");
        })
        .join("");
    return { line: Number.parseInt(header, 10), oldText: side("+"), newText: side("-") };
  });
}

function replace(text: string, { line, oldText, newText }: Replacement): string | undefined {
  if (!oldText) return text ? undefined : newText;
  let start = 0;
  for (let passed = 1; passed < line; passed++) start = text.indexOf("\n", start) + 1;
  const at = text.startsWith(oldText, start) ? start : text.indexOf(oldText);
  return at < 0 ? undefined : text.slice(0, at) + newText + text.slice(at + oldText.length);
}
