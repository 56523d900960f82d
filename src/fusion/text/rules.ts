/** A rule as a model is given it. */
export interface RuleText {
  /** One line, from `ruleHeading`. */
  heading: string;
  text: string;
}

const HEADING = /^# (?:Project|User) instructions \(.*\)\n\n/m;

export function ruleHeading(owner: "Project" | "User", detail: string): string {
  return `# ${owner} instructions (${detail.replace(/\s+/g, " ")})`;
}

export function joinRules(rules: RuleText[]): string {
  return rules.map(({ heading, text }) => `${heading}\n\n${text}`).join("\n\n");
}

/** The texts of rules that were joined. */
export function ruleTextsIn(joined: string): string[] {
  return joined
    .split(HEADING)
    .slice(1)
    .map((text) => text.trim());
}
