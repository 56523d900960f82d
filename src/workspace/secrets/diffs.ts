/** A file's header in git's output, and its hunks. */
const FILE_DIFF = /^--- (.+)\n\+\+\+ (.+)\n((?:(?!--- .+\n\+\+\+ )[-+ @\\].*\n)+)/gm;
const REMOVED_ASSIGNMENT = /^-((?:export )?(\w+)=[^\s()[\]]+)\r?$/gm;

/**
 * The old and the new text of the secret files in a unified diff. Git prints values that are no longer on disk.
 * `isAssigned` tells a variable of a secret file, by which a line is known when a pipe has dropped its header.
 */
export function* secretsInDiff(
  output: string,
  isSecret: (name: string) => boolean,
  isAssigned: (variable: string) => boolean,
): Generator<{ name: string; text: string }> {
  if (!/^-/m.test(output)) return;
  for (const [, line = "", variable = ""] of output.matchAll(REMOVED_ASSIGNMENT))
    if (isAssigned(variable)) yield { name: ".env", text: line };
  if (!output.includes("\n+++ ")) return;
  for (const [, from = "", to = "", hunks = ""] of output.replaceAll("\r", "").matchAll(FILE_DIFF)) {
    const name = [from, to].map((header) => header.replace(/^"?([a-z]\/)?|"?(\t.*)?$/g, "")).find(isSecret);
    if (!name) continue;
    // A hunk's header quotes an earlier line of the file, perhaps cut short.
    const lines = hunks.replace(/^@@.*?@@/gm, "").split("\n");
    for (const other of "+-")
      yield { name, text: lines.flatMap((line) => (line.startsWith(other) ? [] : line.slice(1))).join("\n") };
  }
}
