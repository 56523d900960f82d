import type { ChatState, RestoredEntry } from "../fusion/model/state.ts";
import { standingApply } from "../fusion/model/worktree.ts";
import { plural } from "../fusion/text/strings.ts";
import type { Host } from "../host/contract.ts";
import { carryOut, changesToRestore, isUndo, restoreLabel, undoLabel } from "../workspace/change-back.ts";
import type { RestoreItem, RestorePlan } from "../workspace/restore-plan.ts";
import { findChat } from "./history.ts";
import { print, visibleLine, warn } from "./output.ts";
import type { Call } from "./verb.ts";

const DONE: Record<RestoreItem["action"], string> = { rewrite: "restored", recreate: "recreated", delete: "deleted" };

export async function main({ operands: [prefix], flags, host, signal }: Call): Promise<boolean> {
  const opened = await host();
  const chat = await opened.openChat(await findChat(opened, prefix));
  const { workspace } = opened.siteOf(chat.id);
  const { state } = chat.feed;
  const turn = state.turns.at(-1);
  if ((state.applies.at(-1)?.key ?? -1) > (turn?.key ?? -1)) return takeOutApply(opened, chat.id, state, flags);
  if (state.worktree?.removed) throw new Error("That chat's worktree has been removed, so it has no files to restore.");

  const changed = new Set<string>();
  const left = new Map<string, RestoreItem>();
  const changeBack = async (label: string, plan: RestorePlan): Promise<void> => {
    const isChosen = ({ status }: RestoreItem): boolean => status === "safe" || (status === "ask" && flags.has("all"));
    const chosen = plan.items.filter(isChosen);
    for (const item of plan.items) if (!isChosen(item) && !changed.has(item.path)) left.set(item.path, item);
    if (chosen.length === 0) return;
    signal.throwIfAborted();
    await carryOut(
      workspace,
      chat,
      label,
      plan,
      chosen.map(({ path }) => path),
    );
    for (const { path } of chosen) changed.add(path);
    print(chosen.map(({ action, path }) => `${DONE[action]} ${visibleLine(path)}`).join("\n"));
  };

  const undoes = flags.has("undo");
  if (undoes) {
    for (const entry of latestRestores(state))
      await changeBack(undoLabel(entry), await workspace.planUndo(entry.changes));
  } else if (turn) {
    await changeBack(restoreLabel(turn), await workspace.planRestore(changesToRestore(state, turn)));
  }

  const items = [...left.values()];
  const lines = items.map(({ path, reason }) => `\n  ${visibleLine(`${path}: ${reason}`)}`);
  if (items.length > 0) warn(`${plural(items.length, "file")} left unchanged:${lines.join("")}`);
  if (items.some(({ status }) => status === "ask")) warn("With --all they are changed back too.");
  if (changed.size + items.length === 0) warn("There is nothing to change back: the files are as they were.");
  if (changed.size > 0 && !undoes) warn(`\`fusion restore --undo ${chat.id}\` undoes this.`);
  return items.every(({ status }) => status !== "impossible");
}

/** The last restore and any others since the message before it, newest first. */
function latestRestores({ entries, turns }: ChatState): RestoredEntry[] {
  const restores = entries.filter((entry) => entry.type === "restored").filter((entry) => !isUndo(entry));
  const last = restores.at(-1);
  if (!last) throw new Error("That chat has no restore to undo.");
  const since = turns.findLast(({ key }) => key < last.key)?.key ?? 0;
  return restores.filter(({ key }) => key > since).reverse();
}

/** The last thing that a worktree chat did to this folder is its apply. Its worktree keeps the work. */
async function takeOutApply(host: Host, id: string, state: ChatState, flags: Call["flags"]): Promise<boolean> {
  const again = state.worktree?.removed
    ? `Its worktree is gone, but \`fusion diff ${id}\` still gives the work as a patch.`
    : `\`fusion apply ${id}\` brings its work into this folder again.`;
  const stands = (standingApply(state.applies)?.key ?? -1) > (state.turns.at(-1)?.key ?? -1);
  if (flags.has("undo")) throw new Error(stands ? "That chat has no restore to undo." : again);
  const succeeded = !stands || (await (await import("./apply.ts")).undoApply(host, id));
  if (succeeded) warn(`That chat's last apply ${stands ? "is" : "was already"} undone. ${again}`);
  return succeeded;
}
