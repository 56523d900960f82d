// An action often puts something else under the pointer or the focus: Stop after Send, the next question after Allow.
// The second half of a double click or of a double key press must not reach that.

const DOUBLE_PRESS_MS = 300;

/** The button or link on which the present run of clicks began. */
let firstClicked: Element | null = null;
let lastPress: { key: string; at: number; isSpent: boolean } | undefined;

function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onMouse(event: MouseEvent): void {
  const control = event.target instanceof Element ? event.target.closest("button, a") : null;
  if (event.detail === 1) firstClicked = control;
  if (event.detail < 2 || !firstClicked) return;
  const togglesBack = control === firstClicked && control.hasAttribute("aria-expanded");
  if (!togglesBack) swallow(event);
}

function onKeyDown(event: KeyboardEvent): void {
  const { key, timeStamp, repeat } = event;
  if (["Control", "Meta", "Alt", "Shift"].includes(key)) return;
  if (lastPress?.isSpent && key === lastPress.key && (repeat || timeStamp - lastPress.at < DOUBLE_PRESS_MS))
    swallow(event);
  else lastPress = { key, at: timeStamp, isSpent: false };
}

/** If a key press led here, that key does nothing more while it is held, or pressed again at once. */
export function spendKey(): void {
  if (lastPress) lastPress.isSpent = true;
}

export function ignoreDoubles(): void {
  addEventListener("mousedown", onMouse, true);
  addEventListener("click", onMouse, true);
  addEventListener("keydown", onKeyDown, true);
  for (const type of ["pointerdown", "input"]) addEventListener(type, () => (lastPress = undefined), true);
}
