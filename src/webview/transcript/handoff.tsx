import type { ComponentType, VNode } from "preact";
import type { HandoffStatus, Report, TestResult } from "../../fusion/model/events.ts";
import { activityOf, type Entry, elapsedMs, type HandoffEntry } from "../../fusion/model/state.ts";
import { testResultOf } from "../../fusion/model/test-results.ts";
import { isOpenCall } from "../../fusion/model/tool-call.ts";
import { formatCost, formatTokens, hasUnpricedSpend } from "../../fusion/model/usage.ts";
import { waitsForUser } from "../../fusion/model/work-time.ts";
import { plural } from "../../fusion/text/strings.ts";
import { returnToComposer } from "../composer/draft.ts";
import { Button, Clamp, Fold, Icon, InlineEditor, Meter } from "../controls.tsx";
import { classes, formatClock } from "../format.ts";
import { post, requestOnce, runCommand } from "../host.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { isChat, kept, streamOf, watchChat, watchEntry, watchTime } from "../store.ts";
import { Check } from "./check.tsx";
import { EntryList } from "./entry-list.tsx";
import { ReportView } from "./report.tsx";
import { CallSummary } from "./tool.tsx";

interface HandoffProps {
  entry: HandoffEntry;
  /** Draws one entry of the sidekick's work. */
  Step: ComponentType<{ entry: Entry }>;
}

interface Status {
  icon: string;
  word: string;
  tone?: string;
}

const ENDINGS: Record<HandoffStatus, Status> = {
  completed: { icon: "pass-filled", word: "Completed", tone: "good" },
  failed: { icon: "error", word: "Failed", tone: "bad" },
  stopped: { icon: "stop-circle", word: "Stopped" },
  deadline: { icon: "watch", word: "Out of time", tone: "wary" },
  "turn-limit": { icon: "warning", word: "Out of turns", tone: "wary" },
  interrupted: { icon: "debug-disconnect", word: "Interrupted", tone: "wary" },
};

const BY_TESTS: Record<TestResult, Status> = {
  passed: ENDINGS.completed,
  failed: { icon: "error", word: "Tests failing", tone: "bad" },
  unknown: { icon: "question", word: "Tests unknown", tone: "wary" },
  stale: { icon: "history", word: "Tests stale", tone: "wary" },
};

const GLIMPSED_STEPS = 3;

function statusOfCompleted({ check, evidence }: Report): Status {
  const tests = testResultOf(evidence) ?? "passed";
  if (check?.result === "failed") return { icon: "error", word: "Check failed", tone: "bad" };
  if (!check || tests === "failed") return BY_TESTS[tests];
  if (check.result === "not-run") return { icon: "question", word: "Check not run", tone: "wary" };
  if (check.notes.length > 0) return { icon: "warning", word: "Check passed, see note", tone: "wary" };
  return { icon: "verified-filled", word: "Check passed", tone: "good" };
}

function statusOf({ report, entries }: HandoffEntry): Status {
  if (report?.status === "completed") return statusOfCompleted(report);
  if (report) return ENDINGS[report.status];
  const activity = activityOf(watchChat(), "sidekick");
  if (waitsForUser(watchChat(), "sidekick")) return { icon: "bell", word: "Needs you", tone: "wary" };
  const last = entries.findLast((step) => step.type === "tool");
  const work = last?.call.check && isOpenCall(last.call) ? "Checking" : "Working";
  return { icon: "loading", word: activity === "stopping" ? "Stopping" : work, tone: "accent" };
}

function Heading({ entry }: { entry: HandoffEntry }): VNode {
  watchEntry(entry);
  const { icon, word, tone } = statusOf(entry);
  const { spend, report, timeoutMs } = entry;
  const elapsed = elapsedMs(entry, entry.endedAt ?? watchTime());
  const time = report ? formatClock(elapsed) : `${formatClock(elapsed)} / ${formatClock(timeoutMs)}`;
  return (
    <>
      <div class="handoff-heading">
        <Icon name={icon} tone={tone} />
        <h2>Handoff {entry.number}</h2>
        <span class={tone === "bad" ? tone : "faint"}>{word}</span>
        <span class="figures" title={formatTokens(spend)}>
          {time}
          {(spend.cost !== null || hasUnpricedSpend(spend)) && ` · ${formatCost(spend)}`}
        </span>
      </div>
      {!report && <Meter share={elapsed / timeoutMs} label={`Time against the deadline: ${time}`} />}
    </>
  );
}

/** One line of what the sidekick is doing. */
function Glimpse({ entry }: { entry: Entry }): VNode | null {
  watchEntry(entry);
  if (entry.type === "tool" && !entry.call.check) {
    return (
      <div class="line">
        <CallSummary entry={entry} />
      </div>
    );
  }
  if (entry.type !== "text" && entry.type !== "thought") return null;
  return (
    <div class="line">
      <Icon name={entry.type === "text" ? "comment" : "lightbulb"} />
      <span class="cut-off">
        {entry.type === "text" ? streamOf(entry).ending.trim().split("\n").at(-1) : "Thinking…"}
      </span>
    </div>
  );
}

function Activity({ entry, Step }: HandoffProps): VNode | null {
  watchEntry(entry);
  const { entries, report } = entry;
  if (report && entries.length === 0) return null;
  const open = kept(entry, "steps", false);
  const summary = (
    <>
      <Icon name="list-tree" />
      <span class="cut-off">
        {entries.length > 0 ? `Sidekick's work, ${plural(entries.length, "step")}` : "Starting…"}
      </span>
    </>
  );
  const alwaysShown = open.value ? [] : entries.filter(({ type }) => type === "update" || type === "notice");
  return (
    <div>
      <Fold open={open} summary={summary}>
        {() => <EntryList entries={entries} count={entries.length} Item={Step} />}
      </Fold>
      {!open.value && !report && (
        <div class="unfolded">
          {entries.slice(-GLIMPSED_STEPS).map((step) => (
            <Glimpse key={step.key} entry={step} />
          ))}
        </div>
      )}
      {alwaysShown.map((step) => (
        <Step key={step.key} entry={step} />
      ))}
    </div>
  );
}

function Actions({ entry }: { entry: HandoffEntry }): VNode {
  watchEntry(entry);
  const { report } = entry;
  const steering = kept<string | undefined>(entry, "steering", undefined);
  const steer = async (text: string): Promise<void> => {
    if (!(await requestOnce({ type: "steer-sidekick", text }))) return;
    steering.value = undefined;
    if (document.hasFocus()) returnToComposer();
  };
  const stop = (): void => {
    post({ type: "stop-sidekick" });
    returnToComposer();
  };
  // What the user has typed stays when the handoff ends under their hands, and then starts a new one.
  if (steering.value || (steering.value === "" && !report)) {
    return (
      <InlineEditor text={steering} label="Tell the sidekick" action={report ? "Assign" : "Steer"} onSubmit={steer} />
    );
  }
  const canReview = report ? !!report.evidence.changes?.files.length : !!entry.before;
  return (
    <div class="actions">
      {canReview && (
        <Button
          icon="diff-multiple"
          label="Review"
          title="Review this handoff's changes"
          onClick={() => runCommand("review", { handoffId: entry.id })}
        />
      )}
      {!report && isChat.value && (
        <>
          <Button
            icon="comment"
            label="Steer"
            title="Tell the sidekick something"
            onClick={() => (steering.value = "")}
          />
          <Button icon="debug-stop" label="Stop" title="Stop the sidekick only" onClick={stop} />
        </>
      )}
    </div>
  );
}

export function Handoff({ entry, Step }: HandoffProps): VNode {
  const { report } = entry;
  return (
    <article class={classes("card handoff sidekick", !report && "running")} aria-label={`Handoff ${entry.number}`}>
      <Heading entry={entry} />
      <div class="card-body">
        <div class="brief">
          <div class="caption">
            {entry.by === "user" ? "Your brief" : "Brief"}
            {entry.readonly && " · read-only"}
          </div>
          <Clamp open={kept(entry, "brief", false)}>
            <Markdown text={entry.brief} />
          </Clamp>
        </div>
        <Activity entry={entry} Step={Step} />
        <Check entry={entry} />
        {report && <ReportView report={report} forUser={entry.by === "user"} />}
        <Actions entry={entry} />
      </div>
    </article>
  );
}
