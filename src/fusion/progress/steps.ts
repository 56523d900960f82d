import type { ShownCall } from "../model/events.ts";
import type { ToolReply } from "../ports/agent.ts";
import { oneLine } from "../text/strings.ts";

/** Durations and times of day, which differ between two runs that found the same. */
const TIMES = /\b\d[\d.]{0,20} ?(ms|µs|s|sec|seconds?)\b|\bduration_ms:? [\d.]+|\d\d:\d\d:\d\d(\.\d+)?/g;
const WAITS = /(^|[\s;&|("'])(sleep|wait|Start-Sleep)\s/;
const LABEL_LENGTH = 120;

/** One finished call, as far as it matters for progress. */
export interface Step {
  /** Equal for the same call with the same result. */
  key: string;
  label: string;
  denied: boolean;
  /** It waits for something that is under way, so the same result again is to be expected. */
  waits: boolean;
}

export function stepOfCall(call: ShownCall): Step {
  const { command, title, status, output, exitCode, locations, diffs = [], argumentsDigest } = call;
  const denied = status === "denied";
  const changes = diffs.map(({ path, patch }) => [path, patch.preview, patch.length]);
  const result = command === undefined ? [output?.preview, output?.length] : output?.preview.replace(TIMES, "");
  return {
    key: JSON.stringify([command ?? [title, argumentsDigest], locations, changes, status, exitCode, result]),
    label: oneLine(command ?? title, LABEL_LENGTH),
    denied,
    waits: !denied && (command === undefined ? call.job !== undefined : WAITS.test(command)),
  };
}

/** A call of one of the lead's own three tools. */
export function stepOfReply(tool: string, { text, isError }: ToolReply, handoffRuns: boolean): Step {
  return { key: `${tool} ${text.replace(TIMES, "")}`, label: tool, denied: false, waits: handoffRuns && !isError };
}
