import type { Warn } from "../conventions/finder.ts";
import type { Chat } from "../fusion/pair/chat.ts";

/** Gives each warning once in a chat's life, however often its files are read. */
export function warnOnce(chatNow: () => Chat | undefined): Warn {
  const given = new Set<string>();
  return (text) => {
    const chat = chatNow();
    if (!chat || given.has(text)) return;
    given.add(text);
    const isStored = chat.feed.state.entries.some((entry) => entry.type === "notice" && entry.text === text);
    if (!isStored) chat.notify("warning", text);
  };
}
