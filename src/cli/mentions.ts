import type { Chat, Message } from "../fusion/pair/chat.ts";
import { mentionsIn } from "../fusion/text/mention-syntax.ts";
import type { Host } from "../host/contract.ts";

/** Attaches the uncommitted changes, if the text says `@git`. */
export async function withGitMention(host: Host, chat: Chat, message: Message): Promise<Message> {
  const names = mentionsIn(message.text).flat();
  if (!names.some((name) => name.toLowerCase() === "git")) return message;
  const changes = await (await import("../host/git-mention.ts")).attachGitChanges(host.siteOf(chat.id));
  return { ...message, attachments: [...(message.attachments ?? []), changes] };
}
