import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

// A list is a tree of slots, and a slot far from the viewport is an empty box of the height that it last had. So the
// page holds a number of elements that grows with the logarithm of the list, and lists can stand inside lists.
// The browser's scroll anchoring hides the difference between a guessed height and the real one.

const BRANCHING = 16;
const MARGIN_PX = 800;

const listeners = new WeakMap<Element, (entry: IntersectionObserverEntry) => void>();
let observer: IntersectionObserver | undefined;

function observe(slot: Element, listener: (entry: IntersectionObserverEntry) => void): () => void {
  const root = slot.closest("[role=log]");
  if (observer?.root !== root) {
    const notify = (entries: IntersectionObserverEntry[]): void => {
      // A hidden view has no size, which says nothing about what will be seen when it comes back.
      for (const entry of entries) if (entry.rootBounds?.height) listeners.get(entry.target)?.(entry);
    };
    observer = new IntersectionObserver(notify, { root, rootMargin: `${MARGIN_PX}px 0px` });
  }
  const current = observer;
  listeners.set(slot, listener);
  current.observe(slot);
  return () => current.unobserve(slot);
}

function isInUse(slot: Element): boolean {
  const selection = getSelection();
  return slot.contains(document.activeElement) || (selection?.type === "Range" && selection.containsNode(slot, true));
}

interface List {
  count: number;
  /** A guess at an item's height in pixels. */
  estimate: number;
  /** How many of the last items are drawn without waiting to learn whether they can be seen. */
  eager: number;
  children(index: number): ComponentChildren;
}

interface SlotProps {
  list: List;
  /** The last measured height per item, by slot. */
  heights: Map<string, number>;
  start: number;
  size: number;
}

function Slot({ list, heights, start, size }: SlotProps): VNode {
  const id = `${start}+${size}`;
  const end = Math.min(start + size, list.count);
  const [drawn, setDrawn] = useState(end > list.count - list.eager);
  const element = useRef<HTMLDivElement>(null);
  const items = useRef(0);
  items.current = end - start;

  useLayoutEffect(() => {
    if (!element.current) return;
    return observe(element.current, ({ isIntersecting, target, boundingClientRect }) => {
      if (!isIntersecting && isInUse(target)) return;
      if (!isIntersecting && target.firstChild) heights.set(id, boundingClientRect.height / items.current);
      setDrawn(isIntersecting);
    });
  }, []);

  if (!drawn)
    return <div ref={element} style={{ height: `${(heights.get(id) ?? list.estimate) * (end - start)}px` }} />;
  return (
    <div ref={element} class="slot">
      {size === 1 ? list.children(start) : slots(list, heights, start, end, size / BRANCHING)}
    </div>
  );
}

function slots(list: List, heights: Map<string, number>, from: number, to: number, size: number): VNode[] {
  return Array.from({ length: Math.ceil((to - from) / size) }, (_, index) => {
    const start = from + index * size;
    return <Slot key={start} list={list} heights={heights} start={start} size={size} />;
  });
}

/** Draws the items near the viewport of a list that only grows at its end. */
export function Windowed(list: List): VNode {
  const [heights] = useState(() => new Map<string, number>());
  // Slots get larger toward the end, so appending never moves an item into another slot.
  const all: VNode[] = [];
  for (let size = 1; size === 1 || size < list.count; size *= BRANCHING) {
    all.push(...slots(list, heights, size === 1 ? 0 : size, Math.min(size * BRANCHING, list.count), size));
  }
  return <>{all}</>;
}
