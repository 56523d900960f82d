import type { EditorWindow } from "./window.ts";

/** Call inside a `describe`. */
export function screenshotFailures(editor: () => EditorWindow | undefined): void {
  afterEach(async function () {
    const { state, title = "" } = this.currentTest ?? {};
    if (state === "failed") await editor()?.screenshot(`failed-${title.split(/\W+/, 6).join("-")}`);
  });
}
