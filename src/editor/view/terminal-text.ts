import type { Secrets } from "../../fusion/ports/secrets.ts";
import { abridge, LONGEST_OUTPUT } from "../../fusion/text/shorten.ts";
import { lastFrame } from "../../system/process/screen.ts";
import type { Tail } from "../../system/process/tail.ts";

/** The last command is usually the one that is meant, so those before it get less room. */
const LONGEST_EARLIER = 2500;

export interface TerminalRun {
  terminal: string;
  command: string;
  folder?: string | undefined;
  output: Tail;
  end?: { exitCode?: number | undefined };
}

function describeRun({ terminal, command, folder, output, end }: TerminalRun, most: number, secrets: Secrets): string {
  const { text, truncated } = output.read();
  // Masking comes before the cut and after the colours have gone, since either may fall within a secret.
  const shown = secrets.mask(lastFrame(text), { start: truncated, end: !end }).replace(/^\n+/, "").trimEnd();
  const status = end ? `exit code ${end.exitCode ?? "unknown"}` : "still running";
  const lines = [
    `$ ${abridge(secrets.mask(command), LONGEST_EARLIER)}`,
    truncated && "…",
    abridge(shown, most),
    `[${status}; terminal ${terminal}${folder ? ` in ${folder}` : ""}]`,
  ];
  return lines.filter(Boolean).join("\n");
}

/** `unheard` is the name of the active terminal, if its shell does not tell the editor of its commands. */
export function describeTerminals(runs: TerminalRun[], unheard: string | undefined, secrets: Secrets): string {
  const commands = runs.filter(({ command }) => command.trim());
  const texts = commands.map((run, place) =>
    describeRun(run, place === commands.length - 1 ? LONGEST_OUTPUT : LONGEST_EARLIER, secrets),
  );
  if (unheard !== undefined) {
    texts.push(
      `The terminal ${unheard} has no shell integration, so its commands cannot be read. That takes the setting terminal.integrated.shellIntegration.enabled, and bash, zsh, fish or PowerShell.`,
    );
  }
  return texts.join("\n\n") || "No command has run in a terminal since this window was loaded.";
}
