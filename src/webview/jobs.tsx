import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { isRunning, type Job } from "../fusion/model/job.ts";
import { describeJob } from "../fusion/text/jobs.ts";
import { returnToComposer } from "./composer/draft.ts";
import { Button, Icon, IconButton, Toggle } from "./controls.tsx";
import { request, requestOnce } from "./host.ts";
import { relative } from "./paths.ts";
import { isChat, watchChat } from "./store.ts";
import { Output } from "./transcript/output.tsx";

const REFRESH_MS = 500;
const PORTS_SHOWN = 3;
const COMMAND_LENGTH = 300;

/** Asked for only while it is on show, so that a talkative server costs the chat nothing. */
function LiveOutput({ id }: { id: number }): VNode | null {
  const text = useSignal<string>();
  useEffect(() => {
    const refresh = (): void =>
      void request({ type: "read-job", id }).then(
        (latest) => (text.value = latest),
        () => undefined,
      );
    refresh();
    const timer = setInterval(refresh, REFRESH_MS);
    return () => clearInterval(timer);
  }, [id]);
  if (text.value === undefined) return null;
  const preview = text.value || "No output yet.";
  return <Output body={{ preview, length: preview.length }} name={`Job ${id}`} live />;
}

function JobRow({ job }: { job: Job }): VNode {
  const { id, command, status, exitCode, ports, output } = job;
  const open = useSignal(false);
  const runs = isRunning(job);
  const stop = (): void => {
    void requestOnce({ type: "stop-job", id });
    returnToComposer();
  };
  return (
    <li>
      <div class="job-line" title={describeJob(job)}>
        <Toggle open={open.value} onToggle={(value) => (open.value = value)}>
          <Icon name={runs ? "play-circle" : "terminal"} />
          <span class="job-name">Job {id}</span>
          <span class="cut-off mono">{relative(command.slice(0, COMMAND_LENGTH))}</span>
          {!runs && (
            <span class={exitCode ? "tag bad" : "tag"}>
              {exitCode !== undefined ? `exit ${exitCode}` : status === "stopped" ? status : "ended"}
            </span>
          )}
        </Toggle>
        {ports.slice(0, PORTS_SHOWN).map((port) => (
          <Button
            key={port}
            icon="globe"
            label={`${port}`}
            aria-label={`Open port ${port}`}
            title={`Open port ${port} in the browser`}
            onClick={() => void requestOnce({ type: "open-port", id, port })}
          />
        ))}
        {runs && <IconButton icon="stop-circle" label={`Stop job ${id}`} onClick={stop} />}
      </div>
      {open.value && runs && <LiveOutput id={id} />}
      {open.value && output && (
        <Output body={{ ...output, preview: output.preview || "No output." }} name={`Job ${id}`} live />
      )}
    </li>
  );
}

/** The running jobs, and those that have ended since the user's last message. */
export function JobList(): VNode | null {
  const { jobs, turns } = watchChat();
  const since = turns.at(-1)?.at ?? 0;
  const listed = jobs.filter((job) => isRunning(job) || (job.endedAt ?? 0) > since);
  if (!isChat.value || listed.length === 0) return null;
  return (
    <ul class="jobs" aria-label="Jobs">
      {listed.map((job) => (
        <JobRow key={job.id} job={job} />
      ))}
    </ul>
  );
}
