/** Times are fractional milliseconds since the epoch, on the one clock that the agent and the browser share. */
export interface Probe {
  /** The highest mark that each paint showed. */
  paints: { mark: number; at: number }[];
  keys: { downAt: number; paintedAt?: number }[];
  pressedAt: number;
  /** When the transcript first showed any text. */
  filledAt?: number;
  /** When it first held the whole chat, and could be used. */
  usableAt?: number;
  /** When the extension host had the chat open too. */
  openAt?: number;
  nextPaint(): Promise<number>;
}

declare global {
  var probe: Probe;
}

/** Runs in every frame before its own scripts, and measures Fusion's view and the floor alike. */
export function installProbe(): void {
  const now = (): number => performance.timeOrigin + performance.now();

  // A resize observer reports in the frame that will paint a change, even one made in an animation callback.
  // A message posted from there arrives once that frame has been painted.
  const afterPaint = <Seen>(look: () => Seen): Promise<{ seen: Seen; at: number }> =>
    new Promise((resolve) => {
      const observer = new ResizeObserver(() => {
        observer.disconnect();
        const seen = look();
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => resolve({ seen, at: now() });
        port2.postMessage(0);
      });
      observer.observe(document.documentElement);
    });

  const nextPaint = async (): Promise<number> => (await afterPaint(() => undefined)).at;
  const probe: Probe = { paints: [], keys: [], pressedAt: 0, nextPaint };
  globalThis.probe = probe;
  const notePress = ({ timeStamp }: Event): void => {
    probe.pressedAt = performance.timeOrigin + timeStamp;
  };
  addEventListener("pointerdown", notePress, true);
  // Neither the workbench nor the frame around a page gets a transcript.
  if (parent === top) return;

  let mark = 0;
  let isPaintDue = false;
  const noteMarks = (records: MutationRecord[]): void => {
    for (const { type, target, addedNodes } of records) {
      for (const { textContent } of type === "characterData" ? [target] : addedNodes) {
        mark = Math.max(mark, Number(textContent?.match(/(?<=q)\d+(?=q)/g)?.at(-1) ?? 0));
      }
    }
    if (isPaintDue) return;
    isPaintDue = true;
    const look = (): number => {
      isPaintDue = false;
      return mark;
    };
    void afterPaint(look).then(({ seen, at }) => probe.paints.push({ mark: seen, at }));
  };

  // VS Code writes a webview's page into a frame that already exists, so the page is waited for.
  const waiting = setInterval(() => {
    if (!document.querySelector("[role=log]")?.textContent) return;
    clearInterval(waiting);
    void nextPaint().then((at) => Object.assign(probe, { filledAt: at }));
    new MutationObserver(noteMarks).observe(document.body, { subtree: true, childList: true, characterData: true });
    addEventListener("pointerdown", notePress, true);
    addEventListener(
      "keydown",
      ({ timeStamp }) => probe.keys.push({ downAt: performance.timeOrigin + timeStamp }),
      true,
    );
    addEventListener("input", () => {
      const key = probe.keys.at(-1) ?? {};
      void nextPaint().then((paintedAt) => Object.assign(key, { paintedAt }));
    });
  }, 5);
  const stages = { usableAt: "[role=log]:not([inert])", openAt: "body:not([data-place]) [role=log], [data-open]" };
  for (const [stage, selector] of Object.entries(stages)) {
    const waitingForStage = setInterval(() => {
      if (!document.querySelector(selector)?.textContent) return;
      clearInterval(waitingForStage);
      void nextPaint().then((at) => Object.assign(probe, { [stage]: at }));
    }, 5);
  }
}
