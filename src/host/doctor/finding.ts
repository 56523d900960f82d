/** One line of the set-up check. */
export interface Finding {
  /** Only `fail` needs mending. A `note` is worth knowing, and `skip` was not checked. */
  status: "ok" | "note" | "skip" | "fail";
  subject: string;
  text: string;
  fix?: string | undefined;
}

export const needsMending = ({ status }: Finding): boolean => status === "fail";

const STATUS_WIDTH = 6;
const SUBJECT_WIDTH = 20;

export function formatFinding(finding: Finding): string {
  const { status, subject, text, fix } = finding;
  const start = `${(needsMending(finding) ? "FAIL" : status).padEnd(STATUS_WIDTH)}${subject}`;
  const lines = [...text.trim().split(/\r?\n/), ...(fix ? [`Fix: ${fix}`] : [])];
  const indent = STATUS_WIDTH + SUBJECT_WIDTH;
  return `${`${start} `.padEnd(indent)}${lines.join(`\n${" ".repeat(indent)}`)}`;
}

export function summaryOf(findings: Finding[]): string {
  const count = findings.filter(needsMending).length;
  if (count > 0) return `${count} ${count === 1 ? "thing needs" : "things need"} mending.`;
  return findings.some(({ status }) => status === "skip") ? "Nothing that was checked needs mending." : "All is well.";
}
