import { z } from "zod";
import { blockedNote, wishFor } from "../../fusion/model/sandbox.ts";
import { head } from "../../fusion/text/strings.ts";
import { jobAction, jobInCommand, jobNote } from "./jobs.ts";
import { secondsOf, timeoutNotes } from "./timeout.ts";
import { defineTool } from "./tool.ts";

export const bash = defineTool({
  name: "bash",
  description:
    'Run a command in the working folder, without input. After timeout seconds (120), or with background, it goes on as job:N for read. To pass a sandbox, ask with access (hosts, "git" or "outside") and reason.',
  args: z.object({
    command: z.string(),
    timeout: z.number().optional(),
    background: z.boolean().optional(),
    access: z.array(z.string()).optional(),
    reason: z.string().optional(),
  }),
  plan({ command, timeout, background, access, reason }) {
    const asked = jobInCommand(command);
    const timeoutSeconds = secondsOf(timeout);
    if (asked) return jobAction(asked, timeoutSeconds);
    return {
      title: head(command, 200),
      kind: "execute",
      command,
      free: true,
      async run(signal, act) {
        const params = { script: command, wish: wishFor(access, reason), timeoutSeconds, background };
        const { output, exitCode, job, blocked, jobNews } = await act("_fusion/run", params);
        const status = signal.aborted ? "Interrupted." : exitCode && `Exit code ${exitCode}.`;
        const notes = [
          ...(status ? [status] : []),
          ...(job ? [jobNote(job.id, job.endsWithRun)] : []),
          ...(job && exitCode === undefined && !background ? timeoutNotes(timeout) : []),
          ...(blocked ? [blockedNote(blocked, access)] : []),
        ];
        return {
          text: output.trimEnd() || (notes.length > 0 ? "" : "(no output)"),
          isOutput: true,
          notes: [...notes, ...jobNews],
          shown: null,
          failed: Boolean(status),
          ...(!signal.aborted && { exitCode }),
        };
      },
    };
  },
});
