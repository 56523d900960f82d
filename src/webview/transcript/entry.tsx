import type { ComponentChild, VNode } from "preact";
import type { PlanStep } from "../../fusion/model/agent-state.ts";
import type { Entry, PlanEntry, TextEntry, UpdateEntry } from "../../fusion/model/state.ts";
import { Clamp, CopyButton, Fold, Icon } from "../controls.tsx";
import { StreamedMarkdown } from "../markdown/markdown.tsx";
import { kept, streamOf, watchChat, watchEntry } from "../store.ts";
import { AppliedCard, Restored, TurnChanges } from "./changes.tsx";
import { EntryList } from "./entry-list.tsx";
import { Handoff } from "./handoff.tsx";
import { Notice } from "./notice.tsx";
import { OverviewNotice } from "./overview.tsx";
import { AnsweredQuestion } from "./question.tsx";
import { ToolCall } from "./tool.tsx";
import { UserMessage } from "./user.tsx";

const STEP_ICONS: Record<PlanStep["status"], { name: string; label: string; tone?: string }> = {
  pending: { name: "circle-large-outline", label: "To do" },
  in_progress: { name: "arrow-circle-right", label: "In progress", tone: "accent" },
  completed: { name: "pass-filled", label: "Done", tone: "good" },
};

function Thought({ entry }: { entry: TextEntry }): VNode {
  watchEntry(entry);
  const summary = (
    <>
      <Icon name="lightbulb" />
      <span>{watchChat()[entry.role].streaming === entry ? "Thinking…" : "Thought"}</span>
    </>
  );
  return (
    <Fold open={kept(entry, "open", false)} summary={summary}>
      {() => <StreamedMarkdown stream={streamOf(entry)} />}
    </Fold>
  );
}

function Plan({ entry }: { entry: PlanEntry }): VNode {
  return (
    <ul class="plan" aria-label="Plan">
      {entry.steps.map(({ text, status }, index) => (
        <li key={index} class={status}>
          <Icon {...STEP_ICONS[status]} />
          <span>{text}</span>
        </li>
      ))}
    </ul>
  );
}

function Update({ entry }: { entry: UpdateEntry }): VNode {
  watchEntry(entry);
  const isOnItsWay = (watchChat().handoff?.key ?? Number.POSITIVE_INFINITY) < entry.key;
  return (
    <div class="update">
      <div class="caption">
        Update from {entry.by === "user" ? "you" : "the lead"} ·{" "}
        {entry.delivered ? "delivered" : isOnItsWay ? "on its way" : "not delivered"}
      </div>
      <Clamp open={kept(entry, "open", false)}>
        <div class="plain">{entry.text}</div>
      </Clamp>
    </div>
  );
}

function Answer({ entry }: { entry: TextEntry }): VNode {
  return (
    <>
      <StreamedMarkdown stream={streamOf(entry)} />
      <AnswerTools entry={entry} />
    </>
  );
}

function AnswerTools({ entry }: { entry: TextEntry }): VNode | null {
  if (watchChat()[entry.role].streaming === entry) return null;
  return (
    <div class="hover-tools">
      <CopyButton label="Copy as Markdown" text={() => entry.text} />
    </div>
  );
}

function drawEntry(entry: Entry): ComponentChild {
  switch (entry.type) {
    case "user":
      return <UserMessage entry={entry} />;
    case "text":
      return <Answer entry={entry} />;
    case "thought":
      return <Thought entry={entry} />;
    case "tool":
      return <ToolCall entry={entry} />;
    case "plan":
      return <Plan entry={entry} />;
    case "update":
      return <Update entry={entry} />;
    case "notice":
      return entry.isOverview ? <OverviewNotice entry={entry} /> : <Notice entry={entry} />;
    case "question":
      return entry.answer !== undefined && <AnsweredQuestion entry={entry} />;
    case "handoff":
      return <Handoff entry={entry} Step={EntryView} />;
    case "changes":
      return <TurnChanges entry={entry} />;
    case "restored":
      return <Restored entry={entry} />;
    case "applied":
      return <AppliedCard entry={entry} />;
  }
}

/** Entries change in place. A component below this one that reads a signal must therefore watch its entry too. */
function EntryView({ entry }: { entry: Entry }): VNode {
  watchEntry(entry);
  return <div class={`entry is-${entry.type}`}>{drawEntry(entry)}</div>;
}

export function Entries({ entries, count }: { entries: Entry[]; count: number }): VNode {
  return <EntryList entries={entries} count={count} Item={EntryView} />;
}
