import type { VNode } from "preact";
import type { ShownCall } from "../../fusion/model/events.ts";
import { activityOf, type ToolEntry } from "../../fusion/model/state.ts";
import type { ToolKind, ToolStatus } from "../../fusion/model/tool-call.ts";
import { isOpenCall } from "../../fusion/model/tool-call.ts";
import { SET_UP } from "../../fusion/model/worktree.ts";
import { Icon, Toggle } from "../controls.tsx";
import { FileLink } from "../markdown/inline.tsx";
import { relative } from "../paths.ts";
import { kept, watchChat, watchEntry } from "../store.ts";
import { Diff, LineCounts, Output } from "./output.tsx";

const KIND_ICONS: Record<ToolKind, string> = {
  read: "file",
  edit: "edit",
  delete: "trash",
  move: "arrow-right",
  search: "search",
  execute: "terminal",
  think: "lightbulb",
  fetch: "globe",
  other: "tools",
};

const MISHAPS: Partial<Record<ToolStatus, string>> = { failed: "failed", denied: "denied", cancelled: "cancelled" };
const TITLE_LENGTH = 300;
const LOCATIONS_SHOWN = 20;

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function OpenCallIcon({ entry }: { entry: ToolEntry }): VNode {
  watchEntry(entry);
  const waits = activityOf(watchChat(), entry.role) === "asking" && !entry.call.output?.length;
  return waits ? <Icon name="bell" label="Waiting for you" /> : <Icon name="loading" label="Running" />;
}

export function CallSummary({ entry }: { entry: ToolEntry }): VNode {
  watchEntry(entry);
  const { call } = entry;
  const { command, diffs, exitCode, status } = call;
  const mishap = exitCode ? `exit ${exitCode}` : MISHAPS[status];
  return (
    <>
      {isOpenCall(call) ? <OpenCallIcon entry={entry} /> : <Icon name={KIND_ICONS[call.kind]} />}
      <span class={command ? "cut-off mono" : "cut-off"}>
        {relative((command ?? call.title).slice(0, TITLE_LENGTH))}
      </span>
      {call.check && <span class="tag">check</span>}
      {call.embeddedIn === SET_UP && <span class="tag">set-up</span>}
      {diffs && (
        <LineCounts added={sum(diffs.map(({ added }) => added))} removed={sum(diffs.map(({ removed }) => removed))} />
      )}
      {command && call.job && <span class="tag">job {call.job}</span>}
      {mishap && <span class={status === "cancelled" ? "tag" : "tag bad"}>{mishap}</span>}
    </>
  );
}

function CallDetail({ call }: { call: ShownCall }): VNode {
  const { command, diffs = [], output } = call;
  const locations = call.locations.filter(({ path }) => !diffs.some((diff) => diff.path === path));
  const isBare = !command && !output?.length && locations.length + diffs.length === 0;
  return (
    <div class="unfolded">
      {isBare && <div class="plain">{relative(call.title)}</div>}
      {command && <div class="mono plain">$ {command}</div>}
      {locations.slice(0, LOCATIONS_SHOWN).map(({ path, line }, index) => (
        <div key={index} class="location">
          <FileLink path={path} line={line}>
            {line ? `${path}:${line}` : path}
          </FileLink>
        </div>
      ))}
      {diffs.map((diff, index) => (
        <Diff key={index} diff={diff} />
      ))}
      {output && output.length > 0 && <Output body={output} name="Tool output" live={isOpenCall(call)} />}
    </div>
  );
}

export function ToolCall({ entry }: { entry: ToolEntry }): VNode {
  watchEntry(entry);
  const { call } = entry;
  const chosen = kept<boolean | undefined>(entry, "open", undefined);
  const isLive = call.kind === "execute" && isOpenCall(call) && !!call.output?.length;
  const open = chosen.value ?? (isLive || (call.status === "done" && !!call.diffs?.length));
  return (
    <>
      <Toggle open={open} onToggle={(value) => (chosen.value = value)}>
        <CallSummary entry={entry} />
      </Toggle>
      {open && <CallDetail call={call} />}
    </>
  );
}
