/** What the user waits for: a view's text box to have the focus, new text in the chat, or anything in the workbench. */
export type Effect = "focus" | "transcript" | "workbench";

/**
 * Runs in the workbench's page, with the palette open. Resolves to the milliseconds from the next Enter to the frame that
 * draws the effect, or to `undefined` if there is none.
 */
export function watchEffect(effect: Effect): Promise<number | undefined> {
  const shown = (selector: string): Element[] =>
    [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
  const documents = (outer: Document): Document[] =>
    [...outer.querySelectorAll("iframe")].flatMap(({ contentDocument: inner }) =>
      inner ? [inner, ...documents(inner)] : [],
    );
  const transcript = (): string | undefined =>
    documents(document)
      .map((inner) => inner.querySelector('[role="log"]'))
      .flatMap((log) => (log ? [`${log.scrollHeight} ${log.textContent}`] : []))[0];
  const focused = (): boolean => documents(document).some((d) => d.hasFocus() && d.activeElement?.matches("textarea"));
  const palette = shown(".quick-input-box input")[0] as HTMLInputElement;
  const picker = (): boolean =>
    palette.checkVisibility() &&
    !palette.value.startsWith(">") &&
    shown(".quick-input-list .monaco-list-row, .quick-input-message").some(({ textContent }) => textContent);
  const tabs = (): number => shown(".tabs-container .tab").length;
  const before = { transcript: transcript(), tabs: tabs() };
  const drawn: Record<Effect, () => boolean> = {
    focus: focused,
    transcript: () => Boolean(transcript()?.match(/^[1-9]\d* ./)) && transcript() !== before.transcript,
    workbench: () =>
      picker() ||
      tabs() > before.tabs ||
      shown(".notification-toast, .monaco-dialog-box, .settings-editor, .part.panel .view-line").length > 0,
  };
  return new Promise((resolve) => {
    const start = ({ timeStamp }: KeyboardEvent): void => {
      const check = (): void => {
        const elapsed = performance.now() - timeStamp;
        if (drawn[effect]()) resolve(elapsed);
        else if (elapsed > 8000) resolve(undefined);
        else requestAnimationFrame(check);
      };
      requestAnimationFrame(check);
    };
    addEventListener("keydown", start, { capture: true, once: true });
  });
}
