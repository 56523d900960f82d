import { signal } from "@preact/signals";
import { createRef, type VNode } from "preact";
import { plural } from "../fusion/text/strings.ts";
import { focusComposer } from "./composer/draft.ts";
import { Button, Icon, IconButton } from "./controls.tsx";
import { post } from "./host.ts";
import { shown, surroundings } from "./store.ts";
import { STAGE_WORDS, STAGES, type Stage, type Task } from "./task.ts";
import { LineCounts } from "./transcript/output.tsx";

/** None of them moves: work that is out of sight must not make the page paint. */
const LOOKS: Record<Stage, { name: string; tone?: string }> = {
  waiting: { name: "bell-dot", tone: "wary" },
  failed: { name: "error", tone: "bad" },
  interrupted: { name: "debug-disconnect", tone: "wary" },
  ready: { name: "diff-multiple", tone: "good" },
  done: { name: "pass", tone: "good" },
  working: { name: "play-circle", tone: "accent" },
};

export const tasks = signal<Task[]>([]);
const isUnfolded = signal(false);
const toggle = createRef<HTMLButtonElement>();

function unfold(open: boolean): void {
  isUnfolded.value = open;
  post({ type: "unfold-tasks", open });
}

export function showTasks(): void {
  unfold(true);
  window.focus();
  requestAnimationFrame(() => toggle.current?.focus());
}

/** Its button is about to go, and would take the focus with it. */
function end(action: "stop-task" | "dismiss-tasks", ended: Task[]): void {
  toggle.current?.focus();
  if (action === "dismiss-tasks") post({ type: action, ids: ended.map(({ id }) => id) });
  else for (const { id } of ended) post({ type: action, id });
}

function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>(".toggle, .task-show")];
  const row = (event.target as Element).closest("li");
  const at = Math.max(
    0,
    stops.findIndex((stop) => row?.contains(stop)),
  );
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: stops.length - 1 }[event.key];
  if (next !== undefined) stops[next]?.focus();
  else if (event.key === "Escape" && isUnfolded.value) {
    unfold(false);
    focusComposer();
  } else return;
  event.preventDefault();
}

function Row({ task }: { task: Task }): VNode {
  const { id, stage, cost, lines, canShow } = task;
  const title = task.title || "Untitled chat";
  const isUnapplied = task.unapplied && !task.isRunning;
  const notes = [
    !(isUnapplied && stage === "ready") && STAGE_WORDS[stage],
    isUnapplied && "not applied",
    task.elsewhere && "in another window",
  ];
  const changed = lines?.files ? lines : undefined;
  const facts = [...notes, cost, changed && plural(changed.files, "file")].filter((fact) => typeof fact === "string");
  return (
    <li class="task">
      <button
        type="button"
        class="task-show"
        title={title}
        aria-current={id === shown.value?.id}
        aria-disabled={!canShow}
        onClick={() => canShow && post({ type: "show-task", id, inTab: false })}
      >
        <Icon {...LOOKS[stage]} />
        <span class="cut-off">{title}</span>
        <span class="caption">
          {facts.map((fact) => fact.replaceAll(" ", "\u00a0")).join("\u00a0· ")}{" "}
          {changed && <LineCounts {...changed} />}
        </span>
      </button>
      {canShow && (
        <IconButton
          icon="split-horizontal"
          label={`Open in a tab: ${title}`}
          title="Open in a tab"
          onClick={() => post({ type: "show-task", id, inTab: true })}
        />
      )}
      {task.isRunning ? (
        <IconButton
          key="stop"
          icon="debug-stop"
          label={`Stop: ${title}`}
          title="Stop"
          onClick={() => end("stop-task", [task])}
        />
      ) : (
        <IconButton
          key="dismiss"
          icon="close"
          label={`Dismiss: ${title}`}
          title="Take off this list. The chat and its changes stay."
          onClick={() => end("dismiss-tasks", [task])}
        />
      )}
    </li>
  );
}

function Counts({ all }: { all: Task[] }): VNode {
  const counts = STAGES.map((stage) => [stage, all.filter((task) => task.stage === stage).length] as const);
  return (
    <span class="task-counts">
      {counts
        .filter(([, count]) => count > 0)
        .map(([stage, count]) => (
          <span key={stage}>
            <Icon {...LOOKS[stage]} /> {count} {stage === "waiting" && count > 1 ? "need you" : STAGE_WORDS[stage]}{" "}
          </span>
        ))}
    </span>
  );
}

/** It takes no room while the chat on show is the only task, nor in a tab while the side bar has it. */
export function TaskList(): VNode | null {
  const [all, open] = [tasks.value, isUnfolded.value];
  if (!open && (surroundings.value.isBesideSidebar || all.every(({ id }) => id === shown.value?.id))) return null;
  const over = all.filter(({ isRunning }) => !isRunning);
  return (
    <nav class="tasks" aria-label="Tasks" onKeyDown={onKeyDown}>
      <button ref={toggle} type="button" class="line toggle" aria-expanded={open} onClick={() => unfold(!open)}>
        <Icon name={open ? "chevron-down" : "chevron-right"} tone="chevron" />
        <strong>Tasks </strong>
        <Counts all={all} />
      </button>
      {open && (
        <div class="task-rows">
          {all.length === 0 && <p class="caption">No chat is working, waiting for you or ready for review.</p>}
          <ul>
            {all.map((task) => (
              <Row key={task.id} task={task} />
            ))}
          </ul>
          {over.length > 1 && <Button label="Dismiss all that have ended" onClick={() => end("dismiss-tasks", over)} />}
        </div>
      )}
    </nav>
  );
}
