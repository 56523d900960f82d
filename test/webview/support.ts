import assert from "node:assert/strict";
import axe from "axe-core";
import type { Frame, Locator } from "playwright-core";

export function box(view: Frame): Locator {
  return view.getByRole("textbox", { name: "Message" });
}

export function button(scope: Frame | Locator, name: string | RegExp): Locator {
  return scope.getByRole("button", { name, exact: true });
}

/** Waits until neither role works. */
export async function settled(view: Frame): Promise<void> {
  await view.waitForFunction(() => document.querySelectorAll(".indicator[data-activity=idle]").length === 2);
}

export async function frames(view: Frame, count: number): Promise<void> {
  await view.evaluate(async (left) => {
    while (left-- > 0) await new Promise(requestAnimationFrame);
  }, count);
}

export function elementCount(view: Frame): Promise<number> {
  return view.evaluate(() => document.querySelectorAll("*").length);
}

export async function assertAccessible(view: Frame): Promise<void> {
  if (!(await view.evaluate(() => "axe" in window))) await view.evaluate(axe.source);
  const { violations } = await view.evaluate<axe.AxeResults>(
    "axe.run({ preload: false, resultTypes: ['violations'] })",
  );
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
  assert.deepEqual(found, []);
}

/** Nothing sticks out of the view's sides, but for what scrolls or is cut off on purpose. */
export async function assertFits(view: Frame): Promise<void> {
  const sticksOut = await view.evaluate(() =>
    [...document.querySelectorAll("main *")]
      .filter((element) => !element.parentElement?.closest(".table, .mono, .cut-off, select, svg"))
      .filter((element) => element.getBoundingClientRect().right > innerWidth + 1)
      .map((element) => element.outerHTML.slice(0, 100)),
  );
  assert.deepEqual(sticksOut, []);
}
