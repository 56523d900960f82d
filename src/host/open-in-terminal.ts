import type { Role } from "../fusion/model/roles.ts";
import type { Chat } from "../fusion/pair/chat.ts";
import type { Host } from "./contract.ts";

export const NO_TERMINAL = "There is no terminal here to open the agent's own UI in.";

/** Hands a role's session to the agent's own terminal UI, and resolves to the exit code when that ends. */
export async function openInTerminal(
  host: Host,
  chat: Chat,
  role: Role,
  signal: AbortSignal = new AbortController().signal,
): Promise<number | undefined> {
  const { checkpoint } = chat.feed.state[role];
  const { editor } = host.options;
  if (!editor?.runInTerminal) throw new Error(NO_TERMINAL);
  if (!checkpoint) throw new Error(`The ${role} has no session yet.`);
  const command = host.siteOf(chat.id).agents.terminalCommand(checkpoint);
  const loan = await chat.lend(role);
  try {
    return await editor.runInTerminal(command, signal);
  } finally {
    loan.release();
  }
}
