// These run in the workbench's page.

/** The milliseconds from the frame that first draws the edited text to those that draw each part of its hunks. */
export interface Drawn {
  marks: number;
  removed: number;
  buttons: number;
}

export function watchDrawing(): Promise<Drawn> {
  const has = (selector: string, text = ""): boolean =>
    [...document.querySelectorAll(`.editor-instance ${selector}`)].some(({ textContent }) =>
      textContent?.includes(text),
    );
  const tests = {
    text: () => has(".view-line", "EDITED"),
    marks: () => has('.view-overlays [class*="TextEditorDecorationType"]'),
    removed: () => has('.view-line [class*="TextEditorDecorationType"]'),
    buttons: () => has(".codelens-decoration", "Keep"),
  };
  const times: Record<string, number> = {};
  return new Promise((resolve) => {
    const check = (): void => {
      const now = performance.now();
      for (const [part, isDrawn] of Object.entries(tests)) if (!(part in times) && isDrawn()) times[part] = now;
      const { text, marks, removed, buttons } = times;
      if (text && marks && removed && buttons)
        resolve({ marks: marks - text, removed: removed - text, buttons: buttons - text });
      else requestAnimationFrame(check);
    };
    check();
  });
}

/** A list that gets, for each key from now on, the milliseconds until the next frame has been painted. */
export function watchKeys(): number[] {
  const times: number[] = [];
  const note = ({ timeStamp }: KeyboardEvent): void => {
    requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - timeStamp)));
  };
  addEventListener("keydown", note, { capture: true });
  return times;
}
