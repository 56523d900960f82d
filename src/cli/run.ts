import { isPlanning, proposedPlan } from "../fusion/model/plan-mode.ts";
import { type Entry, type HandoffEntry, lastAnswer } from "../fusion/model/state.ts";
import type { Chat } from "../fusion/pair/chat.ts";
import { commandIn, submit } from "../fusion/pair/commands.ts";
import { traitsIfKnown } from "../fusion/pair/preferences.ts";
import type { Host } from "../host/contract.ts";
import { exchange } from "./exchange.ts";
import { follow } from "./follow.ts";
import { findChat } from "./history.ts";
import { givenText, requestText } from "./input.ts";
import { withGitMention } from "./mentions.ts";
import { describe, outcomeOf } from "./outcome.ts";
import { print, printJson, warn } from "./output.ts";
import { type Call, UsageError } from "./verb.ts";
import { nextSteps } from "./worktree-hints.ts";

const GO_AHEAD =
  'Go ahead with `fusion run --continue /go`, or with changes: `fusion run --continue "/go but skip step 2"`. Any other message goes on planning.';

export async function main(call: Call): Promise<boolean> {
  const wanted = call.values.get("chat");
  const continues = call.flags.has("continue") || wanted !== undefined;
  const wantsWorktree = call.flags.has("worktree");
  const text = await (continues ? givenText(call) : requestText(call));
  const host = await call.host();
  const chat = continues ? await reopen(host, wanted) : wantsWorktree ? await host.newWorktreeChat() : host.newChat();
  if (wantsWorktree && !chat.worktree)
    throw new UsageError("That chat works in this folder, and cannot move to a worktree.");
  if (call.signal.aborted) return false;

  const { state } = chat.feed;
  if (!text && state.outcome?.type === "done" && state.unread.length === 0) {
    throw new UsageError("That chat's last turn ended normally, so there is nothing to retry. Say what to do.");
  }
  if (state.worktree && !state.worktree.removed) warn(`Working in ${state.worktree.path}`);
  const first = state.entries.length;
  const cutOff = state.unread.filter(({ report }) => report?.status === "interrupted");
  for (const handoff of cutOff) warn(describe(handoff));
  const unfollow = follow(chat, call.signal);
  const ending = await exchange(chat, async () =>
    text ? submit(chat, await withGitMention(host, chat, { text })) : void chat.retry(),
  );
  unfollow();
  if (ending.type === "document") return (await import("./doc.ts")).runDocument(call, ending.call);
  if (ending.type === "refused") warn(ending.message);

  const entries = state.entries.slice(first);
  const handoffs = entries.filter((entry) => entry.type === "handoff");
  const spoke = entries.some(({ type }) => type === "text");
  const answer = spoke ? lastAnswer(state) : commandIn(text) ? commandOutput(entries) : sidekicksAnswer(handoffs);
  if (call.flags.has("json")) {
    printJson({
      ...outcomeOf(answer, state, [...cutOff, ...handoffs]),
      chat: state.ephemeral || state.turns.length === 0 ? null : chat.id,
      ...(state.worktree && state.turns.length > 0 && { worktree: state.worktree.path }),
      ...(isPlanning(state) && { planMode: true }),
      ...(ending.type !== "done" && { error: "message" in ending ? ending.message : "Stopped." }),
    });
  } else if (!(process.stdout.isTTY && process.stderr.isTTY)) {
    // On a terminal the answer was already streamed as progress, so it is printed only when output is redirected.
    print(answer);
  }
  if (spoke && proposedPlan(state)) warn(GO_AHEAD);
  const hasChanged = entries.some((entry) => entry.type === "changes" && entry.changes.files.length > 0);
  if (hasChanged && !state.ephemeral)
    warn(`\`fusion diff ${chat.id}\` shows the changes, and \`fusion restore ${chat.id}\` takes this turn's back.`);
  if (state.worktree?.unapplied) warn(nextSteps(chat.id));
  return ending.type === "done";
}

async function reopen(host: Host, id: string | undefined): Promise<Chat> {
  const lead = host.options.config()["lead.agent"];
  // This lead's chats are never stored, so the latest stored chat is not the one that the user means.
  if (id === undefined && traitsIfKnown(host.agents, lead)?.lifetime === "invocation") {
    const { label } = host.agents.traits(lead);
    throw new Error(
      `A chat that ${label} leads ends with its run, so it cannot be continued. --chat names a stored one.`,
    );
  }
  return host.openChat(await findChat(host, id));
}

/** The output of a slash command, which is the answer when the lead took no turn. */
function commandOutput(entries: Entry[]): string {
  const texts = entries.flatMap((entry) => {
    if (entry.type === "handoff") return entry.report?.message ?? [];
    return entry.type === "notice" && entry.level === "info" ? entry.text : [];
  });
  return texts.join("\n");
}

/** A request that went to the sidekick first may need no word from the lead. */
function sidekicksAnswer(handoffs: HandoffEntry[]): string {
  return handoffs.findLast(({ by }) => by === "user")?.report?.message ?? "";
}
