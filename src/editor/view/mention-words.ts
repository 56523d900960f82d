import type { DraftItem } from "../../webview/intents.ts";

/** The mentions that name no file. Each is typed as `@` and its type. */
export const MENTION_WORDS: DraftItem[] = [
  { type: "problems", label: "Problems" },
  { type: "terminal", label: "Terminal" },
  { type: "git", label: "Git changes" },
];
