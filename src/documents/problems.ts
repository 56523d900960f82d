/** Lines and columns count from zero. */
export interface Place {
  line: number;
  column: number;
  length: number;
}

export interface Problem extends Place {
  severity: "error" | "warning";
  message: string;
}

const LISTED = 20;

export function errorAt({ line, column, length }: Place, message: string): Problem {
  return { line, column, length, severity: "error", message };
}

export function errorsAmong(problems: Problem[]): Problem[] {
  return problems.filter(({ severity }) => severity === "error");
}

/** One problem a line, in the `file:line:column: message` form that terminals turn into links. */
export function listProblems(name: string, problems: Problem[]): string {
  const lines = problems
    .slice(0, LISTED)
    .map(({ line, column, message }) => `${name}:${line + 1}:${column + 1}: ${message}`);
  if (problems.length > LISTED) lines.push(`…and ${problems.length - LISTED} more.`);
  return lines.join("\n");
}

/** The document cannot run, and nothing was started. */
export class DocumentError extends Error {
  readonly problems: Problem[];

  constructor(name: string, problems: Problem[]) {
    super(listProblems(name, problems));
    this.problems = problems;
  }
}
