import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Banner, IconButton, Scroller } from "../controls.tsx";
import { classes } from "../format.ts";
import { shown, watchChat, whole } from "../store.ts";
import { Entries } from "./entry.tsx";
import { followEnd, following } from "./follow.ts";
import { Progress } from "./progress.tsx";
import { Proposal } from "./proposal.tsx";
import { OpenQuestion } from "./question.tsx";
import { Welcome } from "./welcome.tsx";

const MEMORY_ONLY =
  "This chat lives in memory only, because its lead keeps no sessions. It is gone when the window closes or reloads.";

function JumpToEnd(): VNode | null {
  if (following.value) return null;
  return (
    <div class="jump">
      <IconButton icon="arrow-down" label="Jump to the end" look="secondary" onClick={() => (following.value = true)} />
    </div>
  );
}

export function Transcript(): VNode {
  const { entries, ephemeral, lead, questions } = watchChat();
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (scroller.current && content.current) return followEnd(scroller.current, content.current);
    return undefined;
  }, []);
  const [question] = questions;
  const isGlimpse = !whole.value;
  return (
    <Scroller
      box={scroller}
      class={classes("transcript", question && "asking")}
      role="log"
      aria-label="Transcript"
      aria-live="off"
      aria-busy={lead.running}
      inert={isGlimpse}
      aria-hidden={isGlimpse}
    >
      <div ref={content} class="transcript-content">
        {ephemeral && <Banner level="info" text={MEMORY_ONLY} />}
        <Entries entries={entries} count={entries.length} />
        {shown.value && <Welcome />}
        <Proposal />
        <Progress />
        <div class="dock">
          <JumpToEnd />
          {question && <OpenQuestion key={question.id} entry={question} behind={questions.length - 1} />}
        </div>
      </div>
    </Scroller>
  );
}
