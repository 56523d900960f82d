import * as vscode from "vscode";
import type { Chat, Message } from "../../fusion/pair/chat.ts";
import { submit } from "../../fusion/pair/commands.ts";

const COMMANDS = { run: "fusion.runDocument", workflow: "fusion.runWorkflow", afresh: "fusion.runWorkflowAfresh" };

/** As `submit`, and starts a document that the message calls as the palette would. That reports its own failures. */
export async function submitOrRun(chat: Chat, message: Message): Promise<void> {
  const call = await submit(chat, message);
  if (call) void vscode.commands.executeCommand(COMMANDS[call.mode], vscode.Uri.file(call.document));
}
