import type { Page } from "playwright-core";

/**
 * Chromium puts off the update checks of service workers until it counts its own start as complete, and no webview
 * loads while its worker's check waits. This asks for a check, and so resolves once that time is over.
 */
export async function browserStarted(page: Page): Promise<void> {
  await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
}
