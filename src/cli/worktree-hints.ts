import { UnappliedWork } from "../host/worktree-keeper.ts";

export function nextSteps(id: string): string {
  return `\`fusion apply ${id}\` merges the work into this folder, and \`fusion branch ${id}\` makes a branch of it.`;
}

export function explainRefusal(error: unknown, id: string): never {
  if (!(error instanceof UnappliedWork)) throw error;
  throw new Error(`${error.message}\nNothing was removed. ${nextSteps(id)} --force drops it.`);
}
