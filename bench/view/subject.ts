import { setTimeout as sleep } from "node:timers/promises";
import type { Frame, Locator } from "playwright-core";
import type { ScriptedAgent } from "../../test/support/agent/index.ts";
import type { TestEditor } from "../../test/support/editor/index.ts";
import { waitFor } from "../../test/support/wait.ts";
import { idleCpu, median, sample } from "../support/statistics.ts";
import type { Stream } from "./agent.ts";

const IDLE_WAIT_MS = 1000;
/** VS Code ignores a click on a tab within 300 ms of the last on it, and a click on another lies between two of ours. */
const TAB_PAUSE_MS = 200;
const SLOW = { polling: 100, timeout: 120_000 };
let nextMark = 1;

export interface Streamed {
  /** From the agent's send to the paint, for each chunk. */
  delays: number[];
  /** From the first send to the last paint. */
  total: number;
  /** The browser's main thread, which the view shares with the workbench. */
  busyPerChunk: number;
}

/** A view that is measured: Fusion's or the floor. */
export class Subject {
  readonly name: "Fusion" | "Floor";
  readonly #editor: TestEditor;
  readonly #agent: ScriptedAgent;
  view!: Frame;

  constructor(name: Subject["name"], editor: TestEditor, agent: ScriptedAgent) {
    this.name = name;
    this.#editor = editor;
    this.#agent = agent;
  }

  get #box(): Locator {
    return this.view.locator("textarea");
  }

  async #clickTab(name: string = this.name): Promise<void> {
    await sleep(TAB_PAUSE_MS);
    await this.#editor.page.locator(`.activitybar a.action-label[aria-label^="${name}"]`).click();
  }

  async #findView(): Promise<void> {
    this.view = await this.#editor.view(this.name === "Floor" ? "#floor" : "body[data-place=sidebar] .indicators");
    await this.view.waitForFunction(() => probe.usableAt && probe.openAt, undefined, SLOW);
  }

  async open(): Promise<void> {
    await this.#clickTab();
    await this.#findView();
  }

  async send(text: string): Promise<void> {
    await this.#box.fill(text);
    await this.#box.press("Enter");
  }

  /** Sends a prompt, does `meanwhile`, and waits for the turn to end. */
  async turn<Result>(text: string, meanwhile?: () => Promise<Result>): Promise<Result> {
    const before = this.#agent.prompts().length;
    await this.send(text);
    await waitFor(() => this.#agent.prompts().length > before, "the prompt");
    const result = await meanwhile?.();
    await this.#settle();
    return result as Result;
  }

  async #settle(): Promise<void> {
    await this.view.evaluate(() => probe.nextPaint());
    const isIdle = (): boolean => !document.querySelector("[aria-busy=true], .indicator:not([data-activity=idle])");
    await this.view.waitForFunction(isIdle, undefined, { ...SLOW, polling: 20 });
  }

  async #nextNote(cause: () => unknown): Promise<{ sentAt: number[]; receivedAt: number }> {
    const before = this.#agent.notes().length;
    await cause();
    return waitFor(() => this.#agent.notes()[before], "the agent's times");
  }

  async enterToAgent(): Promise<number[]> {
    await this.turn("play:ping");
    return sample(10, async () => {
      await this.#box.fill("play:ping");
      await sleep(150);
      const { receivedAt } = await this.#nextNote(() =>
        this.#editor.page.keyboard.press("Enter").then(() => sleep(60)),
      );
      await this.#settle();
      return receivedAt - (await this.view.evaluate(() => probe.keys.at(-1)?.downAt ?? 0));
    });
  }

  async #painted(mark: number): Promise<void> {
    await this.view.waitForFunction((mark) => (probe.paints.at(-1)?.mark ?? 0) >= mark, mark, SLOW);
  }

  async #delays(firstMark: number, sentAt: number[]): Promise<number[]> {
    const paints = await this.view.evaluate(() => probe.paints.splice(0));
    return sentAt.map((sent, index) => (paints.find(({ mark }) => mark >= firstMark + index)?.at ?? Number.NaN) - sent);
  }

  async stream(stream: Stream): Promise<Streamed> {
    const firstMark = nextMark;
    nextMark += stream.count;
    const { page } = this.#editor;
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    const busy = async (): Promise<number> =>
      1000 *
      ((await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? 0);

    return this.turn(`play:stream ${JSON.stringify({ shape: stream.shape, ...stream, firstMark })}`, async () => {
      await this.#agent.reached(`stream-${firstMark}`);
      if (!stream.paired) await idleCpu(IDLE_WAIT_MS * (stream.before ? 3 : 1));
      const busyBefore = await busy();
      const { sentAt } = await this.#nextNote(() => {
        this.#agent.open(`stream-${firstMark}`);
        return this.#painted(nextMark - 1);
      });
      const busyPerChunk = ((await busy()) - busyBefore) / stream.count;
      await devtools.detach();
      const delays = await this.#delays(firstMark, sentAt);
      return { delays, busyPerChunk, total: Number(sentAt.at(-1)) + Number(delays.at(-1)) - Number(sentAt[0]) };
    });
  }

  async keyToPaint(): Promise<number[]> {
    await this.#box.focus();
    await idleCpu(IDLE_WAIT_MS);
    await this.view.evaluate(() => probe.keys.splice(0));
    await this.#editor.page.keyboard.type("the quick brown fox jumps over the lazy dog", { delay: 37 });
    const keys = await this.view.evaluate(() => probe.nextPaint().then(() => probe.keys));
    await this.#box.clear();
    return keys.map(({ downAt, paintedAt = Number.NaN }) => paintedAt - downAt);
  }

  async hideThenShow(): Promise<number> {
    const { page } = this.#editor;
    const samples = await sample(5, async () => {
      await this.#clickTab("Explorer");
      await idleCpu(IDLE_WAIT_MS);
      const shown = page.evaluate(async () => {
        const isShown = (frame: Element): boolean => frame.checkVisibility({ visibilityProperty: true });
        const deadline = performance.now() + 30_000;
        while (![...document.querySelectorAll("iframe.webview")].some(isShown)) {
          if (performance.now() > deadline) throw new Error("The view did not come back.");
          await new Promise(requestAnimationFrame);
        }
        return (await probe.nextPaint()) - probe.pressedAt;
      });
      await this.#clickTab();
      return shown;
    });
    return median(samples);
  }

  /** From the end of the workbench's own start until the transcript's end is painted, all of it, and the chat is open. */
  async reload(): Promise<{ end: number; whole: number; open: number }> {
    await this.#editor.reload();
    // Looking for the view would take the processor from it.
    await idleCpu(3 * IDLE_WAIT_MS);
    await this.#findView();
    const startedAt = await this.#editor.page.evaluate(
      () => performance.timeOrigin + Number(performance.getEntriesByName("code/didStartWorkbench")[0]?.startTime),
    );
    const since = async (stage: "filledAt" | "usableAt" | "openAt"): Promise<number> =>
      (await this.view.evaluate((stage) => Number(probe[stage]), stage)) - startedAt;
    return { end: await since("filledAt"), whole: await since("usableAt"), open: await since("openAt") };
  }

  /** Whether the next prompt reaches the agent in the session that had the last one. */
  async continues(): Promise<boolean> {
    await this.turn("play:ping");
    const [last, next] = this.#agent.received("session/prompt").slice(-2);
    return last.sessionId === next.sessionId;
  }

  async hugeOutput(): Promise<{ preview: number; whole: number }> {
    const mark = nextMark++;
    const [preview = Number.NaN] = await this.turn(`play:output ${mark}`, async () => {
      await this.#painted(mark);
      this.#agent.open("output");
      return this.#delays(mark, this.#agent.notes().at(-1).sentAt);
    });
    await this.view.getByRole("button", { name: "build" }).click();
    const whole = await this.#clickUntil(
      /^Open all/,
      this.#editor.page.locator(".monaco-editor").getByText("The first line"),
    );
    await this.#editor.command("View: Close All Editors");
    return { preview, whole };
  }

  stopInFlood(): Promise<number> {
    return this.turn("play:flood", async () => {
      await sleep(1000);
      return this.#clickUntil(/^Stop$/, this.view.locator("[role=log][aria-busy=false]"));
    });
  }

  async #clickUntil(name: RegExp, outcome: Locator): Promise<number> {
    await this.view.getByRole("button", { name }).click();
    await waitFor(() => outcome.count(), "the click's outcome");
    return this.view.evaluate(async () => (await probe.nextPaint()) - probe.pressedAt);
  }
}
