import { isEditedPlan } from "../../fusion/model/plan-mode.ts";
import type { DraftItem } from "../intents.ts";
import type { Draft } from "../protocol.ts";
import { watchChat } from "../store.ts";
import { draftItems, setDraft } from "./draft.ts";

/** Also holds slash commands, and what was sent to other chats. */
const sent = new Map<string, DraftItem[]>();
/** `recalled` holds the attachments that came with the prompt in the box. */
let browsing: { prompts: string[]; index: number; recalled: DraftItem[] } | undefined;

export function remember({ text, items }: Draft): void {
  sent.delete(text);
  // A recalled /go must not carry out an earlier plan.
  sent.set(
    text,
    items.filter((item) => !isEditedPlan(item)),
  );
  browsing = undefined;
}

/** Newest first, after the text that the user had typed. */
function promptsBefore(typed: string): string[] {
  const all = [...watchChat().turns.map(({ text }) => text), ...sent.keys()].reverse();
  return [...new Set([typed, ...all.filter(Boolean)])];
}

/** The arrow keys walk through earlier prompts from the start of the box, or from a prompt that is still unedited. */
export function browseHistory({ key, shiftKey }: KeyboardEvent, box: HTMLTextAreaElement): boolean {
  if (shiftKey || (key !== "ArrowUp" && key !== "ArrowDown")) return false;
  const isUnedited = browsing && browsing.index > 0 && box.value === browsing.prompts[browsing.index];
  const isAtEdge = box.selectionEnd === 0 || (isUnedited && box.selectionStart === box.value.length);
  if (!isAtEdge) return false;
  if (!browsing || !isUnedited) browsing = { prompts: promptsBefore(box.value), index: 0, recalled: [] };
  const index = browsing.index + (key === "ArrowUp" ? 1 : -1);
  const text = browsing.prompts[index];
  if (text === undefined) return false;
  browsing.index = index;
  const { recalled } = browsing;
  const own = draftItems.value.filter((item) => !recalled.includes(item));
  const attached = (index > 0 && sent.get(text)) || [];
  browsing.recalled = attached.filter(({ label }) => !own.some((item) => item.label === label));
  setDraft({ text, items: [...own, ...browsing.recalled] });
  return true;
}
