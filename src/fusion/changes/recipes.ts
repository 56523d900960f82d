const VARIABLE = /^(?:export\s+)?([\w.-]+)\s*[:?+]*=\s*(.*)$/;
const RULE = /^@?([^\s:#][^:#]*)::?([^;#]*)(?:;(.*))?/;
const REFERENCE = /\$[({]([\w-]+)[)}]|\{\{\s*([\w-]+)\s*\}\}/g;
const DEEPEST_REFERENCE = 4;

interface Rule {
  names: string[];
  needs: string[];
  lines: string[];
}

/** The shell lines that a Makefile or justfile runs for these targets, or for its first, and for what they need. */
export function recipeLines(text: string, targets: string[]): string[] {
  const variables = new Map([["MAKE", "make"]]);
  const expanded = (line: string, depth = 0): string =>
    line.replace(REFERENCE, (_, make, just) =>
      depth < DEEPEST_REFERENCE ? expanded(variables.get(make ?? just) ?? "", depth + 1) : "",
    );
  const wordsIn = (list = ""): string[] => expanded(list).match(/\S+/g) ?? [];
  const rules: Rule[] = [];
  for (const line of text.replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    const [, name, value = ""] = VARIABLE.exec(line) ?? [];
    const [, names, needs, first] = RULE.exec(line) ?? [];
    if (name) variables.set(name, value);
    else if (names) rules.push({ names: wordsIn(names), needs: wordsIn(needs), lines: first ? [first] : [] });
    else if (/^\s+\S/.test(line)) rules.at(-1)?.lines.push(line);
  }
  const usual = variables.get(".DEFAULT_GOAL") ?? rules.find(({ names }) => !names[0]?.startsWith("."))?.names[0];
  const wanted = new Set(targets.length > 0 ? targets : wordsIn(usual));
  const rulesFor = (target: string): Rule[] => rules.filter(({ names }) => names.includes(target));
  for (const target of wanted) for (const need of rulesFor(target).flatMap(({ needs }) => needs)) wanted.add(need);
  const lines = [...wanted].flatMap(rulesFor).flatMap((rule) => rule.lines);
  return lines.map((line) =>
    expanded(line)
      .replace(/^[\s@+-]+/, "")
      .replaceAll("$$", "$"),
  );
}
