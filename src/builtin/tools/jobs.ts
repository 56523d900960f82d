import type { JobRequest } from "../../fusion/ports/jobs.ts";
import { shorten } from "../../fusion/text/shorten.ts";
import type { Outputs } from "../context/outputs.ts";
import type { Action } from "./tool.ts";

// Jobs have no tool of their own, since every request pays for the tool list. The call that starts one says what to do.

type Asked = Pick<JobRequest, "id" | "action">;

export function jobNote(id: number, endsWithRun = false): string {
  const ways = `read job:${id} for new output; bash "wait %${id}" or "kill %${id}", with nothing else in the command.`;
  return `[Still running, as job ${id}. ${ways}${endsWithRun ? " It ends with this run, when the user has the answer." : ""}]`;
}

export function jobInPath(path: string): Asked | undefined {
  const [, id] = /^job:(\d+)$/.exec(path) ?? [];
  return id ? { id: Number(id), action: "read" } : undefined;
}

/** In a new shell these commands could mean nothing else. */
export function jobInCommand(command: string): Asked | undefined {
  const [, verb, id] = /^(wait|kill)(?: -\w+)? %(\d+)$/.exec(command.trim()) ?? [];
  return id ? { id: Number(id), action: verb === "kill" ? "stop" : "wait" } : undefined;
}

export function jobAction({ id, action }: Asked, outputs: Outputs, timeoutSeconds?: number): Action {
  return {
    title: `${{ read: "Read", wait: "Wait for", stop: "Stop" }[action]} job ${id}`,
    kind: action === "stop" ? "other" : "read",
    free: true,
    async run(_signal, act) {
      const { output, status } = await act("_fusion/job", { id, action, timeoutSeconds });
      return { text: `${shorten(output, outputs).trimEnd() || "(no new output)"}\n[Job ${id} ${status}.]` };
    },
  };
}
