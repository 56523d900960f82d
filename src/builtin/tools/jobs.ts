import { blockedNote } from "../../fusion/model/sandbox.ts";
import type { JobRequest } from "../../fusion/ports/jobs.ts";
import type { Action } from "./tool.ts";

// Jobs have no tool of their own, since every request pays for the tool list. The call that starts one says what to do.

type Asked = Pick<JobRequest, "id" | "action">;

export function jobNote(id: number, endsWithRun = false): string {
  const ways = `read job:${id} for new output; bash "wait %${id}" or "kill %${id}", with nothing else in the command.`;
  return `Still running, as job ${id}. ${ways}${endsWithRun ? " It ends with this run, when the user has the answer." : ""}`;
}

export function jobInPath(path: string): Asked | undefined {
  const [, id] = /^job:(\d+)$/.exec(path) ?? [];
  return id ? { id: Number(id), action: "read" } : undefined;
}

/** Each command runs in a new shell, which has no jobs of its own, so `%1` can only mean Fusion's job 1. */
export function jobInCommand(command: string): Asked | undefined {
  const [, verb, id] = /^(wait|kill)(?: -\w+)? %(\d+)$/.exec(command.trim()) ?? [];
  return id ? { id: Number(id), action: verb === "kill" ? "stop" : "wait" } : undefined;
}

export function jobAction({ id, action }: Asked, timeoutSeconds?: number): Action {
  return {
    title: `${{ read: "Read", wait: "Wait for", stop: "Stop" }[action]} job ${id}`,
    kind: action === "stop" ? "other" : "read",
    free: true,
    async run(_signal, act) {
      const { output, status, blocked } = await act("_fusion/job", { id, action, timeoutSeconds });
      const notes = [...(blocked ? [blockedNote(blocked)] : []), `Job ${id} ${status}.`];
      return { text: output.trimEnd() || "(no new output)", isOutput: true, notes };
    },
  };
}
