import type { VNode } from "preact";
import type { ShownCall } from "../../fusion/model/events.ts";
import type { HandoffEntry, ToolEntry } from "../../fusion/model/state.ts";
import { isOpenCall, type ToolStatus } from "../../fusion/model/tool-call.ts";
import { checkWords, exitText } from "../../fusion/text/check-lines.ts";
import { Banner, Icon, Toggle } from "../controls.tsx";
import { relative } from "../paths.ts";
import { kept, watchEntry } from "../store.ts";
import { Output } from "./output.tsx";

const MARKS: Record<ToolStatus, { name: string; tone?: string; word: string }> = {
  pending: { name: "loading", word: "waiting" },
  running: { name: "loading", word: "running" },
  done: { name: "pass", tone: "good", word: "passed" },
  failed: { name: "error", tone: "bad", word: "failed" },
  denied: { name: "circle-slash", word: "denied" },
  cancelled: { name: "stop-circle", word: "cut off" },
};

function resultOf({ status, exitCode, notRun }: ShownCall): string {
  if (notRun) return "not run";
  return status === "failed" ? `failed: ${exitText(exitCode)}` : MARKS[status].word;
}

function Attempt({ entry, number, endsBadly }: { entry: ToolEntry; number: number; endsBadly: boolean }): VNode {
  watchEntry(entry);
  const { call } = entry;
  const { name, tone } = MARKS[call.status];
  const chosen = kept<boolean | undefined>(entry, "attempt", undefined);
  const open = chosen.value ?? (endsBadly || (isOpenCall(call) && !!call.output?.length));
  return (
    <>
      <Toggle open={open} onToggle={(value) => (chosen.value = value)}>
        <Icon name={name} tone={tone} />
        <span class="cut-off">Attempt {number}</span>
        <span class={call.status === "failed" ? "tag bad" : "tag"}>{resultOf(call)}</span>
      </Toggle>
      {open && (
        <div class="unfolded">
          {call.output?.length ? (
            <Output body={call.output} name="Check output" live />
          ) : (
            <div class="faint">No output</div>
          )}
        </div>
      )}
    </>
  );
}

export function Check({ entry }: { entry: HandoffEntry }): VNode | null {
  watchEntry(entry);
  if (entry.check === undefined) return null;
  const outcome = entry.report?.check;
  const attempts = entry.entries.filter((step): step is ToolEntry => step.type === "tool" && !!step.call.check);
  const lastRed = outcome?.result === "failed" && attempts.findLast(({ call }) => call.status === "failed");
  const cutOff = outcome?.cutOff?.output && attempts.at(-1);
  const notes = [
    ...(outcome?.result === "not-run" ? [`The check ${checkWords(outcome)}.`] : []),
    ...(outcome?.notes ?? []),
  ];
  return (
    <div>
      <div class="caption">Check, run by Fusion</div>
      <div class="mono plain" title={entry.check}>
        $ {relative(entry.check)}
      </div>
      {attempts.map((attempt, index) => (
        <Attempt
          key={attempt.key}
          entry={attempt}
          number={index + 1}
          endsBadly={attempt === lastRed || attempt === cutOff}
        />
      ))}
      {notes.length > 0 && <Banner level="warning" text={relative(notes.join(" "))} />}
    </div>
  );
}
