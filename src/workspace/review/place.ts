import { type Change, hasWords, type Line, type Weave } from "./weave.ts";

/** How many lines on each side tell one place from another. */
const LANDMARKS = 3;

/** The lines that a change added or removed, and the indexes in the weave of the first and the last. */
export interface Span {
  lines: Line[];
  first: number;
  last: number;
}

export function spansOf({ lines }: Weave): Map<number, Span> {
  const spans = new Map<number, Span>();
  for (const [at, line] of lines.entries()) {
    if (line.added === undefined && line.removed === undefined) continue;
    for (const id of [line.added, line.removed]) {
      if (id === undefined) continue;
      const span = spans.get(id) ?? { lines: [], first: at, last: at };
      span.lines.push(line);
      spans.set(id, Object.assign(span, { last: at }));
    }
  }
  return spans;
}

/** The nearest lines of the file on both sides that have words, without their indentation. */
export function landmarksOf({ lines }: Weave, { first, last }: Span, most = LANDMARKS): string[] {
  const from = (start: number, step: number): string[] => {
    const found: string[] = [];
    for (let at = start; lines[at] && found.length < most; at += step) {
      const { gone, text } = lines[at] as Line;
      if (!gone && hasWords(text)) found.push(text.trim());
    }
    return found;
  };
  return [...from(first - 1, -1), ...from(last + 1, 1)];
}

/** The lines that the change removed, and that are in the file again. */
export function restoredBy(id: number, { lines }: Span): Line[] {
  return lines.filter(({ gone, removed }) => !gone && removed === id);
}

/** Notes where these changes, which have just been reverted, were. */
export function withPlaces(weave: Weave, ids: Iterable<number>): Weave {
  const [spans, changes] = [spansOf(weave), new Map(weave.changes)];
  for (const id of ids) {
    const span = spans.get(id);
    const place = span && { restored: restoredBy(id, span).length, landmarks: landmarksOf(weave, span) };
    changes.set(id, { ...(changes.get(id) as Change), place });
  }
  return { ...weave, changes };
}

/** Whether all that the revert of these changes put back is still there, and in text that is known from then. */
export function isAsReverted(weave: Weave, ids: readonly number[]): boolean {
  const spans = spansOf(weave);
  return ids.every((id) => {
    const [place, span] = [weave.changes.get(id)?.place, spans.get(id)];
    if (!place || !span) return !place;
    const [restored, now] = [restoredBy(id, span), landmarksOf(weave, span)];
    if (restored.length !== place.restored || span.lines.some(({ isForeign }) => isForeign)) return false;
    if (restored.some(({ text }) => hasWords(text)) || now.length + place.landmarks.length === 0) return true;
    return now.some((text) => place.landmarks.includes(text));
  });
}
