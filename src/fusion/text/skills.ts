/** A skill is written to be run as a command. Where it comes as it is, this says what its placeholders stand for. */
export function placeholderNotes(text: string, folder: string): string[] {
  const meanings: [RegExp, string][] = [
    [/\$\{CLAUDE_SKILL_DIR\}/, `\${CLAUDE_SKILL_DIR} stands for ${folder}`],
    [/\$\{CLAUDE_PROJECT_DIR\}/, `\${CLAUDE_PROJECT_DIR} stands for the working folder`],
    [/\$\{?ARGUMENTS/, "$ARGUMENTS stands for the task at hand"],
    [/(?<!\S)!`[^`\n]|^```!/m, "a command marked with ! has not been run: run it if you need its output"],
  ];
  const used = meanings.filter(([placeholder]) => placeholder.test(text)).map(([, meaning]) => meaning);
  return used.length > 0 ? [`In this skill, ${used.join("; ")}.`] : [];
}
