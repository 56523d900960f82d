/** Where a chat stands, the most pressing first. */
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

export interface Lines {
  files: number;
  added: number;
  removed: number;
}

/** A row of the list of tasks. */
export interface Task {
  id: string;
  title: string;
  stage: Stage;
  /** It can be stopped. Any other can be dismissed. */
  isRunning: boolean;
  elsewhere: boolean;
  /** False for what lives only in another window's memory. */
  canShow: boolean;
  cost: string;
  lines?: Lines;
  unapplied?: boolean;
}
