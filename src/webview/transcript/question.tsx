import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Choice, Question } from "../../fusion/model/questions.ts";
import type { QuestionEntry } from "../../fusion/model/state.ts";
import { ROLE_LABELS } from "../../fusion/text/status.ts";
import { returnToComposer } from "../composer/draft.ts";
import { Button, Fold, Icon, isAcceptKey, isComposing, Scroller } from "../controls.tsx";
import { revealHidden } from "../format.ts";
import { post, runCommand } from "../host.ts";
import { Link } from "../markdown/inline.tsx";
import { spendKey } from "../once.ts";
import { relative } from "../paths.ts";
import { kept, watchEntry } from "../store.ts";
import { Field, valuesOf } from "./form.tsx";
import { Diff } from "./output.tsx";

const VERDICTS: Record<string, string> = {
  allow: "allowed",
  chat: "allowed in this chat",
  always: "always allowed",
  deny: "denied",
  explain: "denied",
  send: "sent",
};
const ACCEPT_KEY = navigator.userAgent.includes("Mac") ? "⌘Enter" : "Ctrl+Enter";

function Subject({ question }: { question: Question }): VNode {
  const { detail, command, diffs = [], url } = question;
  const paths = question.paths?.filter((path) => !diffs.some((diff) => diff.path === path)) ?? [];
  return (
    <>
      {command && <div class="output command mono plain">{revealHidden(command)}</div>}
      {paths.length > 0 && <div class="mono plain">{revealHidden(paths.map(relative).join("\n"))}</div>}
      {diffs.map((diff, index) => (
        <Diff key={index} diff={diff} />
      ))}
      {detail && <div class="plain faint">{command ? detail : relative(detail)}</div>}
      {url && <Link href={url}>{url}</Link>}
    </>
  );
}

/** The oldest open question. It sticks to the bottom of the transcript, so it is seen wherever the user has scrolled. */
export function OpenQuestion({
  entry: { id, role, question },
  behind,
}: {
  entry: QuestionEntry;
  behind: number;
}): VNode {
  const { choices, fields } = question;
  const form = useRef<HTMLFormElement>(null);
  const refusal = choices.find(({ declines }) => declines);

  const choose = (choice: Choice | undefined): void => {
    const accepts = choice && !choice.declines;
    if (!form.current || (accepts && !form.current.reportValidity())) return;
    const values = accepts && fields ? valuesOf(form.current, fields) : undefined;
    post({ type: "answer", id, answer: choice && { choice: choice.id, values } });
    spendKey();
    if (form.current.contains(document.activeElement)) returnToComposer();
  };

  // The question never takes the focus, so a key meant for the text box cannot answer it.
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.defaultPrevented || event.repeat || isComposing(event)) return;
      if (event.key === "Escape") choose(refusal);
      else if (isAcceptKey(event)) choose(choices[0]);
      else return;
      event.preventDefault();
    };
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);

  const submit = (event: Event): void => {
    event.preventDefault();
    choose(choices[0]);
  };

  return (
    <form
      ref={form}
      class={`card question ${role} asks-${question.kind}`}
      aria-label={`${ROLE_LABELS[role]} asks`}
      onSubmit={submit}
    >
      <div class="question-heading">
        <span class="dot lit" />
        <h2>{ROLE_LABELS[role]} asks</h2>
        {behind > 0 && <span class="figures">{behind} more waiting</span>}
      </div>
      <Scroller class="question-body">
        {question.title !== question.command && <div class="plain">{revealHidden(question.title)}</div>}
        <Subject question={question} />
        {fields?.map((field) => (
          <Field key={field.id} field={field} />
        ))}
      </Scroller>
      <div class="actions">
        {[...choices.filter(({ declines }) => !declines), ...choices.filter(({ declines }) => declines)].map(
          (choice, index) => (
            <Button
              key={choice.id}
              label={choice.label}
              look={index === 0 && question.kind !== "choice" ? "primary" : "secondary"}
              onClick={() => choose(choice)}
            />
          ),
        )}
        {!refusal && <Button label="Cancel" look="secondary" onClick={() => choose(undefined)} />}
      </div>
      <div class="caption">
        {question.kind === "choice"
          ? `${ACCEPT_KEY} picks the first, Esc skips`
          : `${ACCEPT_KEY} accepts, Esc declines`}
      </div>
    </form>
  );
}

export function AnsweredQuestion({ entry }: { entry: QuestionEntry }): VNode {
  watchEntry(entry);
  const { question, answer, role } = entry;
  const choice = question.choices.find(({ id }) => id === answer?.choice);
  // The call that asked is shown just above, with the question.
  if (choice && question.kind === "choice" && !choice.declines) {
    return (
      <div class="line">
        <Icon name="reply" />
        <span class="cut-off" title={choice.label}>
          You chose: {choice.label}
        </span>
      </div>
    );
  }
  const summary = (
    <>
      <Icon name={choice && !choice.declines ? "shield" : "circle-slash"} />
      <span class="cut-off">
        {ROLE_LABELS[role]} asked: {relative((question.kind === "permission" && question.command) || question.title)}
      </span>
      <span class="tag">{choice ? (VERDICTS[choice.id] ?? choice.label) : "no answer"}</span>
    </>
  );
  return (
    <Fold open={kept(entry, "open", false)} summary={summary}>
      {() => (
        <>
          <Subject question={question} />
          {(choice?.id === "always" || choice?.id === "chat") && (
            <Button label="Manage Rules" onClick={() => runCommand("permissionRules")} />
          )}
        </>
      )}
    </Fold>
  );
}
