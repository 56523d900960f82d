import { withBlockedLine } from "../model/sandbox.ts";
import type { UserEntry } from "../model/state.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import { type Attempt, OwnCommands } from "../role/own-command.ts";
import type { RoleSession } from "../role/role-session.ts";
import { exitText } from "../text/check-lines.ts";
import { abridge } from "../text/shorten.ts";
import { loadAttachment, promptAmong, storeAttachment } from "./attachments.ts";

/** A command file often embeds a whole diff, for the lead to review. */
const LONGEST_OUTPUT = 30_000;

/** Stands in a command's prompt for the output of the embedded command at this index. */
export function placeholderOf(index: number): string {
  return `⟦output of command ${index + 1}⟧`;
}

export function hasEmbeddedCommands({ attachments }: UserEntry): boolean {
  return promptAmong(attachments)?.embedded !== undefined;
}

function outputOf(command: string, attempt: Attempt): string {
  if (attempt.type === "not-run") return `(\`${command}\` was not run. ${attempt.why})`;
  const output = abridge(withBlockedLine(attempt.output, attempt.blocked), LONGEST_OUTPUT).trimEnd();
  return attempt.type === "passed"
    ? output
    : `${output}\n(\`${command}\` failed: ${exitText(attempt.exitCode)}.)`.trim();
}

/** Runs the commands that a message's slash command embeds, and puts their output in. A stop takes the message back. */
export async function runEmbeddedCommands(
  scope: ChatScope,
  lead: RoleSession,
  { id, text, attachments }: UserEntry,
  signal: AbortSignal,
): Promise<void> {
  const { recorder } = scope;
  const stored = promptAmong(attachments);
  if (!stored?.embedded) return;
  const { embedded: _, ...prompt } = await loadAttachment(recorder, stored);
  const embeddedIn = text.trim().split(/\s/, 1)[0];
  const outputs = new Map<string, string>();
  for (const [index, command] of stored.embedded.entries()) {
    const attempt = await new OwnCommands("lead", scope, lead, signal).run({ command, embeddedIn });
    outputs.set(placeholderOf(index), outputOf(command, attempt));
  }
  // In a chat that is closing the message stays, so that Retry can take it up.
  if (signal.aborted) return lead.barred ? undefined : recorder.emit({ type: "withdrawn", id });
  if (prompt.type !== "text") return;
  const filled = prompt.text.replace(/⟦[^⟦⟧]*⟧/g, (found) => outputs.get(found) ?? found);
  recorder.emit({ type: "expanded", id, prompt: storeAttachment(recorder, { ...prompt, text: filled }) });
}
