import type { VNode } from "preact";
import type { CommandRun, Evidence, Report } from "../../fusion/model/events.ts";
import { lastTestFailed } from "../../fusion/model/state.ts";
import { resultText } from "../../fusion/text/report.ts";
import { plural } from "../../fusion/text/strings.ts";
import { Banner, Clamp, Fold, Icon } from "../controls.tsx";
import { Markdown } from "../markdown/markdown.tsx";
import { kept } from "../store.ts";
import { ChangedFiles } from "./changes.tsx";
import { RemedyButton } from "./remedy.tsx";

/** More files or commands than this are folded. */
const FEW = 4;

function Command({ run }: { run: CommandRun }): VNode {
  const isUnsure = run.exitCode === null || run.masked || run.cutOff;
  const mark = run.failed
    ? { name: "error", tone: "bad" }
    : isUnsure
      ? { name: "question" }
      : { name: "pass", tone: "good" };
  return (
    <div class="line wraps">
      <Icon {...mark} />
      <span class="cut-off mono" title={run.command}>
        {run.command}
      </span>
      <span class={run.failed ? "tag bad" : "tag"}>{resultText(run)}</span>
    </div>
  );
}

function Facts({
  items,
  icon,
  label,
  children,
}: {
  items: unknown[];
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
    <Fold open={kept(items, "open", false)} summary={summary}>
      {children}
    </Fold>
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
                {title}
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
  const { changes, changesError, commands, testFiles } = evidence;
  const files = changes?.files ?? [];
  const unchanged = commands.length > 0 ? "No change seen; ignored files are not checked" : "No files changed";
  const failures = commands.filter(({ failed }) => failed).length;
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
      <Facts items={commands} icon="terminal" label={`${plural(commands.length, "command")}, ${failures} failed`}>
        {() => (
          <>
            {commands.map((run, index) => (
              <Command key={index} run={run} />
            ))}
          </>
        )}
      </Facts>
      {evidence.secondHand && commands.length > 0 && <div class="caption">Exit codes are the agent's own word.</div>}
      <Mishaps titles={evidence.failedTools} icon="error" tag="failed" />
      <Mishaps titles={evidence.denied} icon="circle-slash" tag="denied" />
    </div>
  );
}

export function ReportView({ report }: { report: Report }): VNode {
  const { reason, remedy, message, status, undelivered } = report;
  return (
    <>
      {reason && (
        <Banner level={status === "failed" ? "error" : status === "stopped" ? "info" : "warning"} text={reason}>
          {remedy && <RemedyButton remedy={remedy} about="sidekick" />}
        </Banner>
      )}
      {lastTestFailed(report) && <Banner level="error" text="The last test run failed." />}
      {undelivered.length > 0 && (
        <Banner level="warning" text={`${plural(undelivered.length, "update")} never reached the sidekick.`} />
      )}
      {message.trim() && (
        <div>
          <div class="caption">Report</div>
          <Clamp open={kept(report, "open", false)}>
            <Markdown text={message} />
          </Clamp>
        </div>
      )}
      <Observed evidence={report.evidence} />
    </>
  );
}
