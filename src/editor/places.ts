import type { Conversation } from "../fusion/pair/chat.ts";

/** The side bar, or a tab. A tab is named by the id of its conversation, which it keeps for life. */
export interface Place {
  tab?: string;
}

export const SIDEBAR: Place = {};

/** Which conversation the side bar and each editor tab show, and in which order they had the focus. */
export class Places {
  sidebar: Conversation | undefined;
  readonly tabs = new Map<string, Conversation>();
  #focusOrder: Place[] = [];

  get focused(): Place {
    return this.#focusOrder.findLast(({ tab }) => tab === undefined || this.tabs.has(tab)) ?? SIDEBAR;
  }

  at({ tab }: Place): Conversation | undefined {
    return tab === undefined ? this.sidebar : this.tabs.get(tab);
  }

  /** Of two places that show it, the one with the focus, or else the tab. */
  of(id: string): Place | undefined {
    return [this.focused, { tab: id }, SIDEBAR].find((place) => this.at(place)?.id === id);
  }

  focus(place: Place): void {
    const others = this.#focusOrder.filter((other) => other.tab !== place.tab && this.at(other));
    this.#focusOrder = [...others, place];
  }
}
