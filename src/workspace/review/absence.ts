import { digest } from "../../system/digest.ts";
import { bare } from "./page.ts";
import { landmarksOf, restoredBy, type Span, spansOf } from "./place.ts";
import { type Change, type Hunk, hunksOf, textOf, type Weave, withChanges, without } from "./weave.ts";

/** How many lines on each side of a removal must all be gone for it to have no place. */
const SURROUNDINGS = 10;

/** A weave, and what it has to offer. */
export interface Offer {
  weave: Weave;
  hunks: Hunk[];
}

function idsIn(hunks: Hunk[]): number[] {
  return hunks.flatMap(({ ids }) => ids);
}

/** Tells how each change stands in the file: by its new lines or, if it has none, by its neighbours. */
function tracesIn(weave: Weave): (id: number) => string {
  let spans: Map<number, Span> | undefined;
  return (id) => {
    spans ??= spansOf(weave);
    const span = spans.get(id);
    if (!span) return "";
    const own = span.lines.filter(({ gone, added }) => !gone && added === id).map(({ text }) => bare(text));
    return digest(JSON.stringify([own, restoredBy(id, span).length, own.length > 0 || landmarksOf(weave, span, 1)]));
  };
}

/** The changes that had left the file, and of which there is now only a part: the user's lines, which look the same. */
function lookalikes(stored: Weave, now: Weave, returning: number[]): number[] {
  if (returning.length === 0) return [];
  const [spans, traceNow, traceStored] = [spansOf(now), tracesIn(now), tracesIn(stored)];
  return returning.filter((id) => {
    const { lines } = spans.get(id) as Span;
    const isWhole =
      lines.some(({ added }) => added === id) && lines.every(({ gone, added }) => !gone === (added === id));
    return !isWhole && ![now.changes.get(id)?.leftAs, traceStored(id)].includes(traceNow(id));
  });
}

/** The removals of whose surroundings nothing is left, as after a checkout of another text. */
function placeless(stored: Weave, { weave, hunks }: Offer): number[] {
  const removals = hunks.filter(({ added }) => added.length === 0);
  if (removals.length === 0 || stored.lines === weave.lines) return [];
  const [spans, texts] = [spansOf(stored), new Set(textOf(weave).map((text) => text.trim()))];
  // The lines of other changes come and go with an undo in the editor.
  const lines = stored.lines.map((line) => ((line.added ?? line.removed) ? { ...line, gone: true } : line));
  const isLost = (id: number): boolean => {
    const span = spans.get(id);
    const landmarks = span ? landmarksOf({ ...stored, lines }, span, SURROUNDINGS) : [];
    // One line alone may just have been edited.
    return landmarks.length > 1 && !landmarks.some((text) => texts.has(text));
  };
  return idsIn(removals.filter(({ ids }) => ids.every(isLost)));
}

/** `now` is `stored` held against the file's text. This takes out what only resembles a change that is not there. */
export function offerOf(stored: Weave, now: Weave): Offer {
  const hunks = hunksOf(now);
  const returning = idsIn(hunks).filter((id) => now.changes.get(id)?.leftAs !== undefined);
  const absent = new Set<number | undefined>([
    ...lookalikes(stored, now, returning),
    ...placeless(stored, { weave: now, hunks }),
  ]);
  const back = returning.filter((id) => !absent.has(id));
  const weave = back.length > 0 ? withChanges(now, back, { leftAs: undefined }) : now;
  if (absent.size === 0) return { weave, hunks };
  const lines = weave.lines.filter(({ gone, added }) => !gone || !absent.has(added));
  // That can split a hunk, and uncover another.
  return offerOf(stored, { ...weave, lines: without({ ...weave, lines }, absent).lines });
}

/**
 * The stored changes with a note on those that have left the file, and none on those that are back. `undefined` if that is
 * nothing new. The stored lines stay as they are, so that the text from before a stash or checkout still fits them exactly.
 */
export function withAbsences(stored: Weave, last: Offer | undefined, hunks: Hunk[]): Weave["changes"] | undefined {
  const open = new Set(idsIn(hunks));
  const notes = new Map<number, string | undefined>();
  for (const id of open) if (stored.changes.get(id)?.leftAs !== undefined) notes.set(id, undefined);
  const missing = new Set(
    [...stored.changes]
      .filter(([id, { leftAs, decided }]) => !open.has(id) && leftAs === undefined && decided?.as !== "kept")
      .map(([id]) => id),
  );
  // What a revert has taken out is known from the stored lines.
  const gone = new Set(missing.size > 0 ? idsIn(hunksOf(stored)).filter((id) => missing.has(id)) : []);
  const seen = new Set(idsIn(last?.hunks ?? []));
  const [traceSeen, traceStored] = [tracesIn(last?.weave ?? stored), tracesIn(stored)];
  for (const id of gone) notes.set(id, seen.has(id) ? traceSeen(id) : traceStored(id));
  if (notes.size === 0) return undefined;
  const changes = new Map(stored.changes);
  for (const [id, leftAs] of notes) changes.set(id, { ...(changes.get(id) as Change), leftAs });
  return changes;
}
