import { computed } from "@preact/signals";
import type { VNode } from "preact";
import { ROLE_LABELS } from "../fusion/text/status.ts";
import { Composer } from "./composer/composer.tsx";
import { Banner, IconButton } from "./controls.tsx";
import { failure } from "./host.ts";
import { JobList } from "./jobs.tsx";
import { watchChat, whole } from "./store.ts";
import { TaskList } from "./tasks.tsx";
import { Transcript } from "./transcript/transcript.tsx";
import { Header } from "./usage/header.tsx";
import { WorktreeBar } from "./worktree.tsx";

const ANNOUNCED_LENGTH = 1000;

/** A screen reader hears questions and finished answers, not every chunk, nor the entries that scrolling draws. */
const announcement = computed(() => {
  const { questions, lead, outcome, entries } = watchChat();
  const [asked] = questions;
  if (asked) return `${ROLE_LABELS[asked.role]} asks: ${asked.question.title}`;
  if (lead.running) return "The lead is working.";
  const last = entries.findLast(({ type }) => type !== "changes");
  if (!outcome || (last?.type !== "text" && last?.type !== "notice")) return "";
  return last.text.slice(0, ANNOUNCED_LENGTH);
});

/** The text is given as a label, so that a search or a copy of the page does not find it twice. */
function Announcer(): VNode {
  const text = announcement.value;
  return (
    <div class="unseen" aria-live="polite">
      {text && <span key={text} role="img" aria-label={text} />}
    </div>
  );
}

function Failure(): VNode | null {
  if (!failure.value) return null;
  return (
    <div class="failure" role="alert">
      <Banner level="error" text={failure.value} />
      <IconButton icon="close" label="Dismiss" onClick={() => (failure.value = undefined)} />
    </div>
  );
}

export function App(): VNode {
  return (
    <>
      <h1 class="unseen">Fusion</h1>
      <TaskList />
      <Header />
      <Transcript key={whole.value} />
      <Announcer />
      <JobList />
      <WorktreeBar />
      <Failure />
      <Composer />
    </>
  );
}
