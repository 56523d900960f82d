/** Where a chat stands, in the order in which the list of tasks has them. */
export const STAGES = ["waiting", "failed", "interrupted", "ready", "done", "working"] as const;

export type Stage = (typeof STAGES)[number];

export const STAGE_WORDS: Record<Stage, string> = {
  waiting: "needs you",
  failed: "failed",
  interrupted: "interrupted",
  ready: "to review",
  done: "done",
  working: "working",
};
