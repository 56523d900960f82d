import type { CheckOutcome } from "../model/events.ts";
import { oneLine, plural } from "./strings.ts";

const COMMAND_LENGTH = 200;

const CHECK_WORDS: Record<CheckOutcome["result"], string> = {
  passed: "passed",
  failed: "failed",
  "not-run": "did not run",
};

export function checkWords({ result, cutOff }: Pick<CheckOutcome, "result" | "cutOff">): string {
  return result === "not-run" && cutOff ? "was cut off" : CHECK_WORDS[result];
}

export function checkSummary({ command, result, attempts, exitCode, notes, cutOff }: CheckOutcome): string {
  const how = {
    passed: attempts > 1 ? ` at attempt ${attempts}` : "",
    failed: ` (${exitText(exitCode)}, ${plural(attempts, "attempt")})`,
    "not-run": "",
  };
  const headline = `The check \`${oneLine(command, COMMAND_LENGTH)}\` ${checkWords({ result, cutOff })}${how[result]}.`;
  return [headline, ...notes].join(" ");
}

export function exitText(exitCode: number | undefined): string {
  return exitCode === 0 ? "its tests failed, though it exits with 0" : `exit ${exitCode}`;
}
