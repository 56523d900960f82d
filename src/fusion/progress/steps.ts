import type { ShownCall } from "../model/events.ts";
import type { ToolReply } from "../ports/agent.ts";
import { oneLine } from "../text/strings.ts";
import { failuresIn, withoutNoise } from "./output.ts";

const WAITS = /(^|[\s;&|("'])(sleep|wait|Start-Sleep)\s/;
const LABEL_LENGTH = 120;

/** One finished call, as far as it matters for progress. */
export interface Step {
  /** Equal for the same call with the same result. */
  key: string;
  /** If it failed: what is equal for the same call with the same exit code, and the failures that its output counts. */
  failure?: { key: string; count: number };
  label: string;
  denied: boolean;
  /** It waits for something that is under way, so the same result again is to be expected. */
  waits: boolean;
}

export function stepOfCall(call: ShownCall): Step {
  const { command, title, status, output, exitCode, locations, diffs = [], argumentsDigest } = call;
  const denied = status === "denied";
  const changes = diffs.map(({ path, patch }) => [path, patch.preview, patch.length]);
  const text = output?.preview ?? "";
  const result = command === undefined ? [text, output?.length] : withoutNoise(text);
  const key = JSON.stringify([command ?? [title, argumentsDigest], locations, changes, status, exitCode]);
  return {
    key: key + JSON.stringify(result),
    failure: status === "failed" || exitCode ? { key, count: failuresIn(text) } : undefined,
    label: oneLine(command ?? title, LABEL_LENGTH),
    denied,
    waits: !denied && (command === undefined ? call.job !== undefined : WAITS.test(command)),
  };
}

/** A call of one of the lead's own three tools. */
export function stepOfReply(tool: string, { text, isError }: ToolReply, handoffRuns: boolean): Step {
  return { key: `${tool} ${withoutNoise(text)}`, label: tool, denied: false, waits: handoffRuns && !isError };
}
