import { z } from "zod";
import { wishFor } from "../../fusion/model/sandbox.ts";
import { head } from "../../fusion/text/strings.ts";
import { shorten } from "./shorten.ts";
import { defineTool } from "./tool.ts";

export const bash = defineTool({
  name: "bash",
  description:
    'Run a command in the working folder, with no input. timeout is in seconds. To go past a sandbox, ask the user with access (host names, "git" or "outside") and a reason.',
  args: z.object({
    command: z.string(),
    timeout: z.number().optional(),
    access: z.array(z.string()).optional(),
    reason: z.string().optional(),
  }),
  plan: ({ command, timeout, access, reason }, { outputs }) => ({
    title: head(command, 200),
    kind: "execute",
    command,
    free: true,
    async run(signal, act) {
      const params = { script: command, wish: wishFor(access, reason), timeoutSeconds: timeout };
      const { output, exitCode, timedOut, blocked } = await act("_fusion/run", params);
      const cut = signal.aborted ? "interrupted" : timedOut && `timed out after ${timeout} s`;
      const status = cut || (exitCode !== 0 && `exit code ${exitCode}`);
      const wanted = blocked && JSON.stringify([...new Set([...(access ?? []), ...blocked.needs])]);
      const note =
        blocked &&
        `[Sandbox: ${blocked.explanation} If the task needs that, run it with access ${wanted} and a reason.]`;
      const text = [shorten(output, outputs).trimEnd(), status && `[${status}]`, note].filter(Boolean).join("\n");
      return {
        text: text || "(no output)",
        shown: null,
        failed: Boolean(status),
        ...(!signal.aborted && { exitCode }),
      };
    },
  }),
});
