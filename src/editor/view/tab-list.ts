import * as vscode from "vscode";
import { z } from "zod";
import { TAB_TYPE } from "./page.ts";

const KEY = "tabs.v1";

/**
 * The label of each chat's tab. After a reload, the editor says whose a tab is only once it comes into sight, and
 * until then its label is all that there is to know it by.
 */
export class TabList {
  readonly #state: vscode.Memento;

  constructor(state: vscode.Memento) {
    this.#state = state;
  }

  note(id: string, label: string): void {
    void this.#state.update(KEY, { ...this.#labels(), [id]: label });
  }

  remove(id: string): void {
    void this.#state.update(KEY, { ...this.#labels(), [id]: undefined });
  }

  mayHaveTab(id: string): boolean {
    return this.#tabsLike(id).length > 0;
  }

  /** The chat's tab, if no other could be taken for it. */
  tabOf(id: string): vscode.Tab | undefined {
    const [tab, other] = this.#tabsLike(id);
    const alike = Object.values(this.#labels()).filter((label) => label === tab?.label);
    return other || alike.length > 1 ? undefined : tab;
  }

  #tabsLike(id: string): vscode.Tab[] {
    const noted = this.#labels()[id];
    return vscode.window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .filter(({ input }) => input instanceof vscode.TabInputWebview && input.viewType.endsWith(TAB_TYPE))
      .filter(({ label }) => label === noted);
  }

  #labels(): Record<string, string | undefined> {
    return z.record(z.string(), z.string().optional()).catch({}).parse(this.#state.get(KEY));
  }
}
