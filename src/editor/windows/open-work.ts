import type { Conversation } from "../../fusion/pair/chat.ts";
import type { Host } from "../../host/contract.ts";
import type { OpenWork, WorkElsewhere } from "../../store/presence.ts";
import { isChat, isRun, isRunning, isWatched } from "../context.ts";

/** What other windows are told of a conversation. Nothing that was said in an invocation session is part of it. */
export function openWorkOf(host: Host, conversation: Conversation): OpenWork[] {
  const { id, feed } = conversation;
  const { title, ephemeral, turns, questions } = feed.state;
  const work = { id, title, running: isRunning(conversation), waiting: questions.length > 0 };
  if (isChat(conversation) && !ephemeral) return turns.length > 0 ? [{ ...work, stored: true }] : [];
  if (!work.running) return [];
  if (isChat(conversation)) return [{ ...work, title: "A chat that is not saved", stored: false }];
  if (!isRun(conversation)) return [];
  const sessions = [...host.chats.keys()].filter((chatId) => conversation.holds(chatId));
  return [{ ...work, stored: false }, ...sessions.map((id) => ({ ...work, id, stored: true, partOf: work.id }))];
}

export interface RunningWork {
  id: string;
  title: string;
  elsewhere: boolean;
  /** False for what lives only in another window's memory. */
  canShow: boolean;
}

export function runningWork(open: Conversation[], inOtherWindows: WorkElsewhere[]): RunningWork[] {
  const here = open.filter((conversation) => isRunning(conversation) && !isWatched(conversation));
  const elsewhere = inOtherWindows.filter(({ running, partOf }) => running && !partOf);
  return [
    ...here.map(({ id, feed }) => ({ id, title: feed.state.title, elsewhere: false, canShow: true })),
    ...elsewhere.map(({ id, title, stored }) => ({ id, title, elsewhere: true, canShow: stored })),
  ];
}
