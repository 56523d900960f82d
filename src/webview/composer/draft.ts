import { batch, signal } from "@preact/signals";
import { createRef } from "preact";
import { failure, post } from "../host.ts";
import type { DraftItem } from "../intents.ts";
import { type Draft, LIMITS } from "../protocol.ts";

const SAVE_AFTER_MS = 200;

export const draftText = signal("");
export const draftItems = signal<DraftItem[]>([]);
export const textBox = createRef<HTMLTextAreaElement>();

let isSaveDue = false;
let savedItems = draftItems.peek();

/** Images are large, so the items travel only when they have changed. */
function save(): void {
  const items = draftItems.value;
  post({ type: "draft", text: draftText.value, items: items === savedItems ? undefined : items });
  savedItems = items;
  isSaveDue = false;
}

export function setDraft({ text = draftText.value, items = draftItems.value }: Partial<Draft>): void {
  batch(() => {
    draftText.value = text;
    draftItems.value = items;
  });
  if (!isSaveDue) setTimeout(save, SAVE_AFTER_MS);
  isSaveDue = true;
}

/** Whatever the user has typed stays. */
export function addToDraft({ text = "", items = [] }: Partial<Draft>): void {
  if (!text && items.length === 0) return;
  const all = [...new Map([...draftItems.value, ...items].map((item) => [JSON.stringify(item), item])).values()];
  if (all.length > LIMITS.items) failure.value = `A message takes up to ${LIMITS.items} attachments.`;
  setDraft({ text: [draftText.value, text].filter(Boolean).join("\n\n"), items: all.slice(0, LIMITS.items) });
}

export function focusComposer(): void {
  window.focus();
  textBox.current?.focus();
}
