import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Frame, Locator, Page } from "playwright-core";
import { projectRoot } from "../process.ts";
import { waitFor } from "../wait.ts";

const TIMEOUT_MS = Number(process.env.FUSION_WAIT_MS ?? 60_000);
const ATTEMPT_MS = 5000;

/**
 * Checks and clicks in one step. A mouse click takes several, and is lost without an error when the palette closes or
 * redraws between them.
 */
function accept(row: Locator, label: string): Promise<void> {
  const click = (element: HTMLElement, label: string): void => {
    const shown = element.checkVisibility() && element.querySelector(".label-name")?.textContent;
    if (shown !== label) throw new Error(`The row of "${label}" has gone.`);
    element.click();
  };
  return row.evaluate(click, label, { timeout: ATTEMPT_MS });
}

/** One VS Code window, driven as a user would. */
export class EditorWindow {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
    page.setDefaultTimeout(TIMEOUT_MS);
  }

  get statusItem(): Locator {
    return this.page.locator('.statusbar-item[id$="fusion.status"]');
  }

  get quickInput(): Locator {
    return this.page.locator(".quick-input-widget");
  }

  /** Resolves once Fusion is active. */
  async ready(): Promise<void> {
    await this.statusItem.waitFor();
    // Now and then, VS Code in a browser fails to read a workspace's file, and stays without its folders.
    if (!(await this.page.getByText("You have not yet added a folder to the workspace").isVisible())) return;
    await this.page.reload();
    await this.ready();
  }

  /** A webview or a terminal would swallow the key. */
  async press(key: string): Promise<void> {
    await this.page.locator(".part.statusbar").focus();
    await this.page.keyboard.press(key);
  }

  /** Opens the palette on a command's whole title, such as "Fusion: New Chat". Enter then runs it. */
  async findCommand(title: string): Promise<void> {
    await this.#quickOpen("F1", `>${title}`, title, (row) => row.waitFor({ timeout: ATTEMPT_MS }));
  }

  async command(title: string): Promise<void> {
    await this.#quickOpen("F1", `>${title}`, title, (row) => accept(row, title));
  }

  /** The palette closes when something takes the focus, as the last command may still do, so this tries again. */
  async #quickOpen(key: string, typed: string, label: string, use: (row: Locator) => Promise<void>): Promise<void> {
    const attempt = async (): Promise<true> => {
      await this.press(key);
      await this.quickInput.locator("input[type=text]").fill(typed, { timeout: ATTEMPT_MS });
      await use(this.#rowOf(label, true));
      return true;
    };
    await waitFor(attempt, `"${label}" in the palette`, TIMEOUT_MS);
  }

  #rowOf(label: string | RegExp, exact: boolean): Locator {
    const name = this.page.locator(".label-name").getByText(label, { exact });
    return this.quickInput.locator(".monaco-list-row").filter({ has: name }).first();
  }

  /** The row of the open quick pick with this label, once it shows. */
  async row(label: string | RegExp, exact = false): Promise<Locator> {
    const row = this.#rowOf(label, exact);
    await row.waitFor();
    return row;
  }

  async pick(label: string | RegExp): Promise<void> {
    await (await this.row(label)).click();
  }

  /** Answers the input box whose title or prompt holds `asked`. */
  async input(asked: string | RegExp, text: string): Promise<void> {
    await this.quickInput.getByText(asked).first().waitFor();
    await this.quickInput.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async notification(text: string | RegExp): Promise<Locator> {
    const toast = this.page.locator(".notification-toast").filter({ hasText: text }).first();
    await toast.waitFor();
    return toast;
  }

  /** Presses a button of the modal dialog. */
  async confirm(button: string): Promise<void> {
    await this.page.locator(".monaco-dialog-box").getByRole("button", { name: button, exact: true }).click();
  }

  async openFile(name: string): Promise<void> {
    await this.#quickOpen("ControlOrMeta+P", name, basename(name), (row) => row.click({ timeout: ATTEMPT_MS }));
    await this.page.locator(`.editor-instance .monaco-editor.focused[data-uri$="${encodeURI(name)}"]`).waitFor();
  }

  /** The webview that holds `selector`: by default the chat view, which must be open. */
  view(selector = '[aria-label="Message"]'): Promise<Frame> {
    const holder = async (frame: Frame): Promise<Frame> => {
      if (await frame.locator(selector).count()) return frame;
      throw new Error(`It is not in ${frame.url()}`);
    };
    // `count` has no time limit, so a frame that is slow, or goes away, must not hold up the search in the others.
    const find = (): Promise<Frame | undefined> =>
      Promise.race([
        Promise.any(this.page.frames().slice(1).map(holder)),
        sleep(ATTEMPT_MS, undefined, { ref: false }),
      ]);
    return waitFor(find, `a webview with ${selector}`, TIMEOUT_MS);
  }

  openChat(): Promise<Frame> {
    return this.#focusedBy("Fusion: Open Chat");
  }

  /** Waits until the view has left the last chat, or the next message could still go there. */
  async newChat(): Promise<Frame> {
    const view = await this.#focusedBy("Fusion: New Chat");
    await view.getByRole("article").first().waitFor({ state: "detached" });
    return view;
  }

  async #focusedBy(title: string): Promise<Frame> {
    await this.command(title);
    const view = await this.view().catch(async (error) => {
      await this.screenshot("failed-open-chat");
      throw error;
    });
    const focused = (): boolean => document.hasFocus() && document.activeElement?.ariaLabel === "Message";
    await waitFor(() => view.evaluate(focused), `${title} to focus the text box`, TIMEOUT_MS);
    return view;
  }

  /** Types into the open view and presses Enter. */
  async send(text: string): Promise<Frame> {
    const view = await this.view();
    const box = view.getByLabel("Message", { exact: true });
    await box.fill(text);
    await box.press("Enter");
    return view;
  }

  /** Waits until the transcript shows `text`. */
  async see(text: string | RegExp): Promise<void> {
    await (await this.view('[role="log"]')).getByRole("log").getByText(text).first().waitFor();
  }

  /** Allows the next request for permission in the view. */
  async allow(): Promise<void> {
    const button = await (await this.view()).getByRole("button", { name: "Allow", exact: true }).elementHandle();
    await button?.click();
    await button?.waitForElementState("hidden");
  }

  /** Reload Window: the extension is deactivated, and starts again in a new host. */
  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
    await this.ready();
  }

  /** Writes `.cache/screenshots/NAME.png` and returns its path. */
  async screenshot(name: string, part?: "sidebar"): Promise<string> {
    const folder = join(projectRoot, ".cache", "screenshots");
    mkdirSync(folder, { recursive: true });
    const path = join(folder, `${name}.png`);
    await (part ? this.page.locator(".part.sidebar") : this.page).screenshot({ path });
    return path;
  }

  /** Drags the side bar's edge. */
  async resizeSidebar(width: number): Promise<void> {
    const box = await this.page.locator(".part.sidebar").boundingBox();
    if (!box) throw new Error("The side bar is hidden.");
    await this.page.mouse.move(box.x + box.width, box.y + box.height / 2);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + width, box.y + box.height / 2, { steps: 3 });
    await this.page.mouse.up();
  }

  /** Leaves the page as a closed tab does, so that the extension host is told to end. */
  async closeWindow(): Promise<void> {
    await this.page.goto("about:blank");
  }
}
