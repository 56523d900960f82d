import { batch, computed, signal } from "@preact/signals";
import { createRef } from "preact";
import { EDITED_PLAN, isEditedPlan } from "../../fusion/model/plan-mode.ts";
import { failure, post, request, showFailure } from "../host.ts";
import type { DraftItem } from "../intents.ts";
import { spendKey } from "../once.ts";
import { type Draft, LIMITS } from "../protocol.ts";

/** A tab can close at any moment, so only a text that is too long to send with each key waits. */
const LONG_TEXT = 20_000;
const SAVE_LONG_AFTER_MS = 200;

export const draftText = signal("");
export const draftItems = signal<DraftItem[]>([]);
/** It is an attachment of the draft, so it is saved like one, and goes with the next message. */
export const editedPlan = computed(() => draftItems.value.findLast(isEditedPlan)?.text);
export const textBox = createRef<HTMLTextAreaElement>();

/** The chat whose draft the box holds. Nothing is saved until the host has given back what it had. */
let owner: { chat: string; isLoaded: boolean; loading: Promise<void> } | undefined;
let isSaveDue = false;
let savedItems = draftItems.peek();

export function saveDraft(): void {
  if (!isSaveDue || !owner?.isLoaded) return;
  const items = draftItems.value;
  // Images are large, so the items travel only when they have changed.
  post({ type: "draft", text: draftText.value, items: items === savedItems ? undefined : items });
  savedItems = items;
  isSaveDue = false;
}

function showDraft({ text, items }: Draft): void {
  batch(() => {
    draftText.value = text;
    draftItems.value = items;
  });
}

export function setDraft({ text = draftText.value, items = draftItems.value }: Partial<Draft>): void {
  showDraft({ text, items });
  if (text.length < LONG_TEXT) queueMicrotask(saveDraft);
  else if (!isSaveDue) setTimeout(saveDraft, SAVE_LONG_AFTER_MS);
  isSaveDue = true;
}

export function setEditedPlan(text: string | undefined): void {
  const others = draftItems.value.filter((item) => !isEditedPlan(item));
  setDraft({ items: text === undefined ? others : [...others, { type: "text", label: EDITED_PLAN, text }] });
}

/** Takes over what was typed in another page. */
export function followDraft(chat: string, { text, items }: Partial<Draft>): void {
  if (owner?.chat !== chat || !owner.isLoaded) return;
  showDraft({ text: text ?? draftText.value, items: items ?? draftItems.value });
  if (items) savedItems = items;
}

/** Whatever the user has typed stays. */
function joinedWith({ text = "", items = [] }: Partial<Draft>): Draft {
  const all = [...new Map([...draftItems.value, ...items].map((item) => [JSON.stringify(item), item])).values()];
  if (all.length > LIMITS.items) failure.value = `A message takes up to ${LIMITS.items} attachments.`;
  return { text: [draftText.value, text].filter(Boolean).join("\n\n"), items: all.slice(0, LIMITS.items) };
}

export function addToDraft(draft: Partial<Draft>): void {
  if (draft.text || draft.items?.length) setDraft(joinedWith(draft));
}

/** Adds what the host sends, after the chat's own draft. A copy is saved only once the user changes it. */
export async function insertIntoDraft(draft: Draft, isCopy: boolean): Promise<void> {
  await owner?.loading;
  if (isCopy) showDraft(joinedWith(draft));
  else addToDraft(draft);
}

/** Leaves the box's content with the chat that it was written for, and brings this chat's own. */
export function openDraft(chat: string): void {
  if (owner?.chat === chat) return;
  saveDraft();
  if (owner?.isLoaded) showDraft({ text: "", items: [] });
  const load = (saved: Draft | undefined): void => {
    if (owner !== opened || !saved) return;
    opened.isLoaded = true;
    showDraft(joinedWith(saved));
    saveDraft();
  };
  const opened = { chat, isLoaded: false, loading: request({ type: "open-draft", chat }).then(load, showFailure) };
  owner = opened;
}

export function focusComposer(): void {
  window.focus();
  textBox.current?.focus();
}

/** For a control that is about to vanish, and would take the focus with it. */
export function returnToComposer(): void {
  spendKey();
  focusComposer();
}
