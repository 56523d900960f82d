import { batch, signal } from "@preact/signals";
import type { VNode } from "preact";
import type { AgentCommand } from "../../fusion/model/agent-state.ts";
import type { ListedCommand } from "../../fusion/model/listed-command.ts";
import { Icon } from "../controls.tsx";
import { request, showFailure } from "../host.ts";
import { watchChat } from "../store.ts";
import { addToDraft, setDraft, textBox } from "./draft.ts";
import { commandSuggestions, mentionSuggestion, type Suggestion, wordBefore } from "./suggestions.ts";

const NONE: Suggestion[] = [];
const suggestions = signal(NONE);
const active = signal(0);
/** Set while the list is still the one for an earlier word. */
let searching: { isAccepted: boolean } | undefined;
/** The host's last list of commands. */
let commands: ListedCommand[] = [];
/** Set while a command's name is being typed. It holds the lead's commands, as they were when the host was asked. */
let naming: { ofLead: AgentCommand[] } | undefined;

function offer(list: Suggestion[]): void {
  searching = undefined;
  batch(() => {
    suggestions.value = list.length > 0 ? list : NONE;
    active.value = 0;
  });
}

export function closeSuggestions(): void {
  naming = undefined;
  offer(NONE);
}

/** Asks anew each time a name is begun, so that a new file shows. Documents take a search, and come second. */
async function refreshCommands(box: HTMLTextAreaElement): Promise<void> {
  const asked = { ofLead: watchChat().lead.commands };
  naming = asked;
  for (const documents of [false, true]) {
    const listed = await request({ type: "list-commands", documents });
    if (asked !== naming) return;
    const chosen = suggestions.value[active.value];
    commands = documents ? listed : [...listed, ...commands.filter(({ kind }) => kind === "document")];
    batch(() => {
      const hasMoved = active.value > 0;
      offer(commandSuggestions(box.value.slice(0, box.selectionStart), commands));
      if (hasMoved)
        active.value = Math.max(
          0,
          suggestions.value.findIndex(({ text }) => text === chosen?.text),
        );
    });
  }
}

/** Offers what fits the word before the caret. */
export function suggest(box: HTMLTextAreaElement): void {
  const { value, selectionStart } = box;
  const word = wordBefore(value, selectionStart);
  if (word.length < selectionStart || !/^\/[^/]*$/.test(word)) naming = undefined;
  else if (naming?.ofLead !== watchChat().lead.commands) refreshCommands(box).catch(showFailure);
  if (!word.startsWith("@")) {
    offer(commandSuggestions(value.slice(0, selectionStart), commands));
    return;
  }
  const search = { isAccepted: false };
  searching = search;
  request({ type: "search", query: word.slice(1) }).then((items) => {
    if (search !== searching) return;
    offer(items.map(mentionSuggestion));
    const [best] = suggestions.value;
    if (search.isAccepted && best) accept(best);
  }, showFailure);
}

function accept({ text, item }: Suggestion): void {
  const box = textBox.current;
  if (!box) return;
  const caret = box.selectionStart;
  box.setRangeText(`${text} `, caret - wordBefore(box.value, caret).length, caret, "end");
  setDraft({ text: box.value });
  if (item) addToDraft({ items: [item] });
  closeSuggestions();
  suggest(box);
}

/** True if the key was for the list of suggestions. */
export function navigateSuggestions({ key, shiftKey }: KeyboardEvent, box: HTMLTextAreaElement): boolean {
  const { length } = suggestions.value;
  const chosen = suggestions.value[active.value];
  if (!chosen || shiftKey) return false;
  // A command that is typed in full is sent at once.
  const isComplete = !chosen.item && chosen.text === wordBefore(box.value, box.selectionStart);
  if (key === "ArrowDown" || key === "ArrowUp")
    active.value = (active.value + (key === "ArrowUp" ? length - 1 : 1)) % length;
  else if (key === "Tab" || (key === "Enter" && !isComplete)) {
    if (!searching) accept(chosen);
    // A second Enter is meant to send, and the typed mention is attached then.
    else if (searching.isAccepted && key === "Enter") return false;
    else searching.isAccepted = true;
  } else if (key === "Escape") closeSuggestions();
  else return false;
  return true;
}

/** The attributes that tie the text box to the list. */
export function suggestionAttributes(): object {
  if (suggestions.value === NONE) return {};
  return { "aria-controls": "suggestions", "aria-activedescendant": `suggestion-${active.value}` };
}

function reveal(option: HTMLElement | null): void {
  option?.scrollIntoView({ block: "nearest" });
}

export function Suggestions(): VNode | null {
  if (suggestions.value === NONE) return null;
  return (
    <div
      id="suggestions"
      class="suggestions"
      role="listbox"
      aria-label="Suggestions"
      tabIndex={0}
      onMouseDown={(event) => event.preventDefault()}
    >
      {suggestions.value.map((suggestion, index) => (
        <button
          key={index}
          type="button"
          id={`suggestion-${index}`}
          class="line"
          role="option"
          tabIndex={-1}
          aria-selected={index === active.value}
          ref={index === active.value ? reveal : undefined}
          onClick={() => accept(suggestion)}
        >
          {suggestion.icon && <Icon name={suggestion.icon} />}
          <span class="cut-off">{suggestion.label}</span>
          <span class="cut-off detail">{suggestion.detail}</span>
        </button>
      ))}
    </div>
  );
}
