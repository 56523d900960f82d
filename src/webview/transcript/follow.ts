import { signal } from "@preact/signals";
import { busy } from "../store.ts";

const SLACK_PX = 8;

/** The transcript keeps its end in view. Otherwise the browser's scroll anchoring holds the user's place. */
export const following = signal(true);

/** What the user unfolds stays under the pointer, unless it is work in progress that they are following. */
export function holdPlace(): void {
  if (!busy.peek()) following.value = false;
}

/** Follows while the user is at the end, and lets go when they scroll up. Returns how to stop. */
export function followEnd(scroller: HTMLElement, content: Element): () => void {
  let lastTop = 0;
  const isAtEnd = (): boolean => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight <= SLACK_PX;
  const fits = (): boolean => scroller.scrollHeight <= scroller.clientHeight;
  const keepUp = (): void => {
    if (following.peek()) scroller.scrollTop = scroller.scrollHeight;
    else if (scroller.clientHeight > 0 && isAtEnd()) following.value = true;
    lastTop = scroller.scrollTop;
  };

  const resizes = new ResizeObserver(keepUp);
  resizes.observe(scroller);
  resizes.observe(content);
  scroller.onscroll = () => {
    const top = scroller.scrollTop;
    if (top === lastTop) return;
    if (top < lastTop) following.value &&= isAtEnd();
    else following.value ||= isAtEnd();
    lastTop = top;
  };
  // A smooth scroll starts with steps smaller than the slack, which a fast stream would undo each frame.
  const letGo = (): void => {
    if (scroller.scrollTop > 0) following.value = false;
  };
  scroller.addEventListener("wheel", ({ deltaY }) => deltaY < 0 && letGo(), { passive: true });
  scroller.onkeydown = (event) => {
    const { key, target } = event;
    if (target !== scroller && !(target as Element).matches("a, button")) return;
    if (["ArrowUp", "PageUp", "Home"].includes(key)) letGo();
    if (key !== "Home" && key !== "End") return;
    // The browser would scroll smoothly, and stop short as entries are drawn on the way.
    event.preventDefault();
    if (key === "End") following.value = true;
    else scroller.scrollTop = 0;
  };

  following.value = true;
  const unsubscribe = following.subscribe((follows) => {
    scroller.style.overflowAnchor = follows ? "none" : "auto";
    if (follows) keepUp();
    // What unfolds within a short transcript resizes nothing, and leaves nowhere to jump to.
    else requestAnimationFrame(() => requestAnimationFrame(() => fits() && keepUp()));
  });
  return () => {
    resizes.disconnect();
    unsubscribe();
  };
}
