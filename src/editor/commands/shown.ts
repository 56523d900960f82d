import type { CommandSpec } from "../../fusion/model/command-list.ts";
import { describeStatus } from "../../fusion/text/status.ts";
import { ActionableError } from "../availability.ts";
import { type Editor, isRun, isWatched } from "../context.ts";
import { runSlashCommand } from "./slash.ts";

/** A chat's command must not reach a chat that the run of a document hides. */
export function refuseOverRun(editor: Editor, title: string): void {
  if (!isRun(editor.current)) return;
  throw new ActionableError(`“${title}” is for a chat, and the run of a document is shown.`, {
    title: "Back to the Chat",
    command: "fusion.openChat",
    arguments: [{ chat: true }],
  });
}

export async function runOnShown(editor: Editor, spec: CommandSpec, given: unknown): Promise<void> {
  const shown = await editor.conversation();
  if (spec.name === "status" && (isRun(shown) || isWatched(shown))) {
    const { state } = shown.feed;
    shown.notify("info", state.settings ? describeStatus(state, state.settings) : "No agent has worked in this run.");
    return editor.view.visible ? undefined : editor.view.focus();
  }
  refuseOverRun(editor, spec.title);
  return runSlashCommand(editor, spec, given);
}
