import type { CheckOutcome } from "../model/events.ts";
import { oneLine, plural } from "./strings.ts";

const COMMAND_LENGTH = 200;

export const CHECK_WORDS: Record<CheckOutcome["result"], string> = {
  passed: "passed",
  failed: "failed",
  "not-run": "did not run",
};

export function checkSummary({ command, result, attempts, exitCode, notes }: CheckOutcome): string {
  const how = {
    passed: attempts > 1 ? ` at attempt ${attempts}` : "",
    failed: ` (${exitText(exitCode)}, ${plural(attempts, "attempt")})`,
    "not-run": "",
  };
  const headline = `The check \`${oneLine(command, COMMAND_LENGTH)}\` ${CHECK_WORDS[result]}${how[result]}.`;
  return [headline, ...notes].join(" ");
}

export function exitText(exitCode: number | undefined): string {
  return exitCode === 0 ? "its tests failed, though it exits with 0" : `exit ${exitCode}`;
}
