import { z } from "zod";
import { head } from "../../fusion/text/strings.ts";
import { shorten } from "./shorten.ts";
import { defineTool } from "./tool.ts";

export const bash = defineTool({
  name: "bash",
  description: "Run a command in the working folder, with no input. timeout is in seconds.",
  args: z.object({ command: z.string(), timeout: z.number().optional() }),
  plan: ({ command, timeout }, { outputs }) => ({
    title: head(command, 200),
    kind: "execute",
    command,
    free: true,
    async run(signal, act) {
      const { output, exitCode, timedOut } = await act("_fusion/run", { script: command, timeoutSeconds: timeout });
      const cut = signal.aborted ? "interrupted" : timedOut && `timed out after ${timeout} s`;
      const status = cut || (exitCode !== 0 && `exit code ${exitCode}`);
      const text = [shorten(output, outputs).trimEnd(), status && `[${status}]`].filter(Boolean).join("\n");
      return {
        text: text || "(no output)",
        shown: null,
        failed: Boolean(status),
        ...(!signal.aborted && { exitCode }),
      };
    },
  }),
});
