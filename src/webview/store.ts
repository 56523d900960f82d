import { batch, computed, type Signal, signal } from "@preact/signals";
import type { ChatEvent } from "../fusion/model/events.ts";
import { fold, foldAll, foldStored } from "../fusion/model/fold.ts";
import { type ChatState, type Entry, emptyState, isBusy, type TextEntry } from "../fusion/model/state.ts";
import { MarkdownStream } from "./markdown/stream.ts";
import type { HostMessage, Surroundings } from "./protocol.ts";

// Events are folded as they arrive. What they changed is drawn once a frame, and only by the components that watch it.

const MOST_PAINT_WAIT_MS = 100;

/** A new object for each conversation that is shown. */
export const shown = signal<{ id: string; isChat: boolean }>();
/** A new object whenever the transcript is replaced by a whole chat, which may be before that is `shown`. */
export const whole = signal<ChatState>();
export const surroundings = signal<Surroundings>({});

let state = emptyState();
let clockOffset = 0;
let isFrameDue = false;
let chatChanged = false;
const changedEntries = new Set<Entry>();
const chatRevision = signal(0);
const entryRevisions = new WeakMap<Entry, Signal<number>>();
const streams = new WeakMap<TextEntry, MarkdownStream>();
const keptSignals = new WeakMap<object, Map<string, Signal<unknown>>>();
const seconds = signal(0);

/** The chat's state. The caller is drawn again when anything changes but the inside of an entry. */
export function watchChat(): ChatState {
  chatRevision.value;
  return state;
}

/** The caller is drawn again when this entry changes. */
export function watchEntry(entry: Entry): void {
  const revision = entryRevisions.get(entry) ?? signal(0);
  entryRevisions.set(entry, revision);
  revision.value;
}

/** The host's time. The caller is drawn again each second while an agent works. */
export function watchTime(): number {
  seconds.value;
  return Date.now() + clockOffset;
}

export const busy = computed(() => isBusy(watchChat()));
export const asking = computed(() => watchChat().questions.length > 0);
export const isChat = computed(() => shown.value?.isChat ?? false);

setInterval(() => busy.peek() && !surroundings.peek().isHidden && seconds.value++, 1000);

/** Takes each chunk as it comes, because reading the end of a growing string copies all of it. */
export function streamOf(entry: TextEntry): MarkdownStream {
  const stream = streams.get(entry) ?? new MarkdownStream(entry.text);
  streams.set(entry, stream);
  return stream;
}

/** State that outlives its component, which leaves the page when it is scrolled far away. */
export function kept<Value>(owner: object, name: string, initial: Value): Signal<Value> {
  const signals = keptSignals.get(owner) ?? new Map<string, Signal<unknown>>();
  if (!signals.has(name)) keptSignals.set(owner, signals.set(name, signal(initial)));
  return signals.get(name) as Signal<Value>;
}

function replaceState(next: ChatState): void {
  state = next;
  batch(() => {
    whole.value = next;
    chatRevision.value++;
  });
}

export function show({ id, isChat, now, history }: HostMessage & { type: "show" }): void {
  clockOffset = now - Date.now();
  batch(() => {
    if (history) replaceState(foldAll(JSON.parse(new TextDecoder().decode(history))));
    shown.value = { id, isChat };
  });
}

/** A window in the background is never painted, so this gives up soon. */
function nextPaint(): Promise<void> {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, MOST_PAINT_WAIT_MS);
  });
}

/** Shows a chat as it is stored, unless the host has yet to mend it: its file is damaged, or its work was cut off. */
export async function showJournal(packed: Uint8Array<ArrayBuffer>): Promise<void> {
  const stored = emptyState();
  const glimpsePainted = nextPaint();
  try {
    const text = await new Response(new Response(packed).body?.pipeThrough(new DecompressionStream("gzip"))).text();
    await glimpsePainted;
    if (!text.split("\n").every((line) => !line || foldStored(stored, JSON.parse(line)))) return;
  } catch {
    return;
  }
  if (!isBusy(stored) && stored.questions.length === 0) replaceState(stored);
}

/** Only the entries are taken, since a part of a chat would give wrong totals. */
export function glimpse(events: ChatEvent[]): void {
  if (shown.peek()) return;
  state = { ...emptyState(), entries: foldAll(events).entries };
  chatRevision.value++;
}

export function take(events: ChatEvent[]): void {
  // `show` may have waited for the page to load, which leaves the clock behind that of the events.
  clockOffset = Math.max(clockOffset, (events.at(-1)?.at ?? 0) - Date.now());
  for (const event of events) {
    const { nextKey } = state;
    const isChunk = event.type === "text" || event.type === "thought";
    for (const entry of fold(state, event)) {
      changedEntries.add(entry);
      if (isChunk) streams.get(entry as TextEntry)?.append(event.text);
    }
    const added = state.nextKey !== nextKey;
    if (added && state.handoff) changedEntries.add(state.handoff);
    chatChanged ||= added || !(isChunk || event.type === "tool");
  }
  if (!isFrameDue) requestAnimationFrame(() => batch(publish));
  isFrameDue = true;
}

function publish(): void {
  if (chatChanged) chatRevision.value++;
  for (const entry of changedEntries) {
    const revision = entryRevisions.get(entry);
    if (revision) revision.value++;
  }
  changedEntries.clear();
  chatChanged = false;
  isFrameDue = false;
}
