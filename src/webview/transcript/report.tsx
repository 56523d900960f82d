import type { VNode } from "preact";
import type { CommandRun, Evidence, Report, TestResult } from "../../fusion/model/events.ts";
import type { Problems } from "../../fusion/model/problems.ts";
import { standingRuns, testResultOf, testsOf } from "../../fusion/model/test-results.ts";
import { resultText, testVerdict } from "../../fusion/text/command-lines.ts";
import { problemLines } from "../../fusion/text/problems.ts";
import { plural } from "../../fusion/text/strings.ts";
import { Banner, Clamp, Fold, Icon } from "../controls.tsx";
import { Markdown } from "../markdown/markdown.tsx";
import { relative } from "../paths.ts";
import { kept } from "../store.ts";
import { ChangedFiles } from "./changes.tsx";
import { RemedyButton } from "./remedy.tsx";

/** More files or commands than this are folded. */
const FEW = 4;

const MARKS: Record<TestResult, { name: string; tone?: string }> = {
  passed: { name: "pass", tone: "good" },
  failed: { name: "error", tone: "bad" },
  unknown: { name: "question" },
  stale: { name: "history" },
};

/** For a command that ran tests, it is theirs. */
function outcomeOf(run: CommandRun): TestResult {
  const tests = testsOf(run);
  if (tests === "passed" && run.failed) return "failed";
  return tests ?? (run.cutOff ? "unknown" : run.failed ? "failed" : run.exitCode === null ? "unknown" : "passed");
}

function Command({ run }: { run: CommandRun }): VNode {
  const outcome = outcomeOf(run);
  return (
    <div class="line wraps">
      <Icon {...MARKS[outcome]} />
      <span class="cut-off mono" title={run.command}>
        {relative(run.command)}
      </span>
      <span class={outcome === "failed" ? "tag bad" : "tag"}>{resultText(run)}</span>
    </div>
  );
}

function Facts({
  items,
  owner = items,
  icon,
  label,
  children,
}: {
  items: unknown[];
  /** What the fold's state is kept with, if `items` is made anew for each drawing. */
  owner?: object;
  icon: string;
  label: string;
  children(): VNode;
}): VNode {
  if (items.length <= FEW) return children();
  const summary = (
    <>
      <Icon name={icon} />
      <span class="cut-off">{label}</span>
    </>
  );
  return (
    <Fold open={kept(owner, "open", false)} summary={summary}>
      {children}
    </Fold>
  );
}

function EditorErrors({ problems }: { problems: Problems }): VNode {
  const label = `${plural(problems.errors.length + problems.more, "error")} in the editor`;
  return (
    <Facts items={problems.errors} icon="error" label={label}>
      {() => (
        <>
          {problemLines(problems).map((line, index) => (
            <div key={index} class="line">
              <span class="cut-off" title={line}>
                {relative(line)}
              </span>
            </div>
          ))}
        </>
      )}
    </Facts>
  );
}

function Mishaps({ titles, icon, tag }: { titles: string[]; icon: string; tag: string }): VNode {
  return (
    <Facts items={titles} icon={icon} label={`${plural(titles.length, "tool call")} ${tag}`}>
      {() => (
        <>
          {titles.map((title, index) => (
            <div key={index} class="line">
              <Icon name={icon} />
              <span class="cut-off" title={title}>
                {relative(title)}
              </span>
              <span class="tag bad">{tag}</span>
            </div>
          ))}
        </>
      )}
    </Facts>
  );
}

function Observed({ evidence }: { evidence: Evidence }): VNode {
  const { changes, changesError, testFiles } = evidence;
  const commands = standingRuns(evidence.commands);
  const files = changes?.files ?? [];
  const unchanged = commands.length > 0 ? "No change seen; ignored files are not checked" : "No files changed";
  const failures = commands.filter((run) => outcomeOf(run) === "failed").length;
  return (
    <div>
      <div class="caption">Seen by Fusion</div>
      {files.length === 0 && (
        <div class="line wraps">
          {changes ? unchanged : `File changes unknown: ${changesError ?? "the disk was not read."}`}
          {evidence.toolCalls === 0 && ", no tools used"}
        </div>
      )}
      <Facts
        items={files}
        icon="diff-multiple"
        label={`${plural(files.length, "file")} changed${testFiles.length > 0 ? ", tests among them" : ""}`}
      >
        {() => <ChangedFiles files={files} testFiles={testFiles} />}
      </Facts>
      <Facts
        items={commands}
        owner={evidence.commands}
        icon="terminal"
        label={`${plural(commands.length, "command")}, ${failures} failed`}
      >
        {() => (
          <>
            {commands.map((run, index) => (
              <Command key={index} run={run} />
            ))}
          </>
        )}
      </Facts>
      {evidence.secondHand && commands.length > 0 && <div class="caption">Exit codes are the agent's own word.</div>}
      {evidence.problems && <EditorErrors problems={evidence.problems} />}
      <Mishaps titles={evidence.failedTools} icon="error" tag="failed" />
      <Mishaps titles={evidence.denied} icon="circle-slash" tag="denied" />
    </div>
  );
}

/** A report `forUser` may be all the answer that they get, so it starts unfolded. */
export function ReportView({ report, forUser }: { report: Report; forUser: boolean }): VNode {
  const { reason, remedy, message, status, undelivered, evidence } = report;
  const verdict = testVerdict(evidence);
  return (
    <>
      {reason && (
        <Banner level={status === "failed" ? "error" : status === "stopped" ? "info" : "warning"} text={reason}>
          {remedy && <RemedyButton remedy={remedy} about="sidekick" />}
        </Banner>
      )}
      {verdict && <Banner level={testResultOf(evidence) === "failed" ? "error" : "warning"} text={verdict} />}
      {undelivered.length > 0 && (
        <Banner level="warning" text={`${plural(undelivered.length, "update")} never reached the sidekick.`} />
      )}
      {message.trim() && (
        <div>
          <div class="caption">Report</div>
          <Clamp open={kept(report, "open", forUser)}>
            <Markdown text={message} />
          </Clamp>
        </div>
      )}
      <Observed evidence={evidence} />
    </>
  );
}
