import { computed } from "@preact/signals";
import type { VNode } from "preact";
import { isEditedPlan, isPlanning } from "../../fusion/model/plan-mode.ts";
import { Button, Icon, IconButton, isComposing, isForQuestion } from "../controls.tsx";
import { lastSegment } from "../format.ts";
import { failure, post, request, runCommand, showFailure } from "../host.ts";
import type { DraftItem } from "../intents.ts";
import { busy, shown, surroundings, watchChat } from "../store.ts";
import { following } from "../transcript/follow.ts";
import { WaitingComments } from "./comments.tsx";
import { closeSuggestions, navigateSuggestions, Suggestions, suggest, suggestionAttributes } from "./completion.tsx";
import { addToDraft, draftItems, draftText, returnToComposer, saveDraft, setDraft, textBox } from "./draft.ts";
import { attachFiles, attachTransfer } from "./files.ts";
import { browseHistory, remember } from "./history.ts";
import { Pickers } from "./pickers.tsx";
import { ITEM_ICONS, withoutMention } from "./suggestions.ts";

const TYPING_EVERY_MS = 1000;

const leadRuns = computed(() => watchChat().lead.running);
const placeholder = computed(() => {
  const state = watchChat();
  if (state.questions.some(({ question }) => question.byMessage)) return "Enter answers, Alt+Enter queues";
  if (state.lead.running) return "Enter steers, Alt+Enter queues";
  return isPlanning(state) ? "Describe what to plan" : "Describe a task";
});
const hasContent = computed(() => draftText.value.trim() !== "" || draftItems.value.length > 0);
let lastTyping = Number.NEGATIVE_INFINITY;

/** The box empties at once, and gets everything back if the host refuses. */
function send(delivery: "steer" | "queue"): void {
  if (!hasContent.value) return;
  // A command such as /status would drop the edited plan, so that waits for /go or a message.
  const staying = /^\s*\/(?!go(\s|$))/i.test(draftText.value) ? draftItems.value.filter(isEditedPlan) : [];
  const draft = {
    text: draftText.value,
    items: draftItems.value.filter((item) => !staying.some((each) => each === item)),
  };
  setDraft({ text: "", items: staying });
  saveDraft();
  request({ type: "send", ...draft, delivery }).catch((error) => {
    addToDraft(draft);
    showFailure(error);
  });
  remember(draft);
  closeSuggestions();
  failure.value = undefined;
  following.value = true;
  lastTyping = Number.NEGATIVE_INFINITY;
  textBox.current?.focus();
}

function stop(): void {
  post({ type: "stop" });
  returnToComposer();
}

function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (isComposing(event)) return;
  const box = event.currentTarget;
  if (navigateSuggestions(event, box) || browseHistory(event, box)) event.preventDefault();
  else if (event.key === "Enter" && !event.shiftKey && !isForQuestion(event)) {
    event.preventDefault();
    send(event.altKey ? "queue" : "steer");
  }
}

function onInput({ currentTarget: box, timeStamp }: Event & { currentTarget: HTMLTextAreaElement }): void {
  setDraft({ text: box.value });
  suggest(box);
  if (timeStamp - lastTyping < TYPING_EVERY_MS) return;
  lastTyping = timeStamp;
  post({ type: "typing" });
}

function startMention(): void {
  const box = textBox.current;
  if (!box) return;
  box.focus();
  box.setRangeText(
    /\S$/.test(box.value.slice(0, box.selectionStart)) ? " @" : "@",
    box.selectionStart,
    box.selectionEnd,
    "end",
  );
  setDraft({ text: box.value });
  suggest(box);
}

function TextBox(): VNode {
  return (
    <textarea
      ref={textBox}
      rows={1}
      aria-label="Message"
      aria-autocomplete="list"
      {...suggestionAttributes()}
      placeholder={placeholder.value}
      value={draftText.value}
      onKeyDown={onKeyDown}
      onInput={onInput}
      onBlur={closeSuggestions}
      onClick={closeSuggestions}
      onPaste={(event) => attachTransfer(event.clipboardData) && event.preventDefault()}
    />
  );
}

function Items(): VNode {
  const items = draftItems.value;
  const { selection } = surroundings.value;
  const remove = (item: DraftItem): void => {
    setDraft({ text: withoutMention(draftText.value, item), items: items.filter((other) => other !== item) });
    returnToComposer();
  };
  return (
    <div class="chips">
      {items.map((item, index) => (
        <button
          key={index}
          type="button"
          class="chip"
          aria-label={`Remove ${item.label}`}
          title={`Remove ${item.label}`}
          onClick={() => remove(item)}
        >
          {item.type === "image" ? (
            <img alt="" src={`data:${item.mimeType};base64,${item.base64}`} />
          ) : (
            <Icon name={ITEM_ICONS[item.type]} />
          )}
          <span>{lastSegment(item.label)}</span>
          <Icon name="close" />
        </button>
      ))}
      {selection && !items.some(({ label }) => label === selection) && (
        <button
          type="button"
          class="chip offered"
          aria-label={`Add the selection, ${selection}`}
          title="Add the selection"
          onClick={() => post({ type: "attach-selection" })}
        >
          <Icon name="add" />
          <span>{lastSegment(selection)}</span>
        </button>
      )}
    </div>
  );
}

function takeBack(id: string): void {
  post({ type: "withdraw", id });
  returnToComposer();
}

function Queue(): VNode {
  return (
    <div class="queue">
      {watchChat().queued.map(({ id, text, attachments }) => (
        <div key={id} class="line">
          <Icon name="history" label="Queued" />
          <span class="cut-off">{text.slice(0, 300) || attachments[0]?.label}</span>
          <IconButton icon="reply" label="Take back" onClick={() => takeBack(id)} />
        </div>
      ))}
    </div>
  );
}

/** Send keeps its place, so that a second click cannot land on Stop. */
function SendButtons(): VNode {
  const steers = leadRuns.value;
  return (
    <>
      {steers && hasContent.value && (
        <IconButton
          icon="history"
          label="Queue"
          title="Send when the lead has finished (Alt+Enter)"
          onClick={() => send("queue")}
        />
      )}
      {busy.value && (
        <IconButton icon="debug-stop" label="Stop" title="Stop both roles" look="secondary" onClick={stop} />
      )}
      <IconButton
        icon="arrow-up"
        label="Send"
        title={steers ? "Send at the lead's next step (Enter)" : "Send (Enter)"}
        look={hasContent.value ? "primary" : "quiet"}
        disabled={!hasContent.value}
        onClick={() => send("steer")}
      />
    </>
  );
}

export function Composer(): VNode {
  if (shown.value?.isChat === false) {
    return (
      <div class="composer actions">
        <span class="faint">This is the run of a document.</span>
        {busy.value && <Button label="Stop" look="secondary" onClick={() => post({ type: "stop" })} />}
        <Button label="New Chat" onClick={() => runCommand("newChat")} />
      </div>
    );
  }
  return (
    <div class="composer">
      <WaitingComments />
      <Queue />
      <div class="input-box">
        <Suggestions />
        <Items />
        <TextBox />
        <div class="toolbar">
          <IconButton icon="mention" label="Add context" onClick={startMention} />
          <IconButton icon="attach" label="Attach files" onClick={attachFiles} />
          <Pickers />
          <SendButtons />
        </div>
      </div>
    </div>
  );
}
