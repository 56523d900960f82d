import { foldAll } from "../fusion/model/fold.ts";
import { plural } from "../fusion/text/strings.ts";
import {
  conflictLines,
  listed,
  NOTHING_TO_UNDO,
  notAppliedText,
  nothingToApply,
  notInBranchText,
} from "../fusion/text/worktree.ts";
import type { Host } from "../host/contract.ts";
import type { Outcome } from "../host/worktrees.ts";
import { exchange } from "./exchange.ts";
import { follow } from "./follow.ts";
import { findChat } from "./history.ts";
import { print, visibleLine, warn } from "./output.ts";
import { type Call, UsageError } from "./verb.ts";
import { explainRefusal, nextSteps } from "./worktree-hints.ts";

const ALL = Number.POSITIVE_INFINITY;

export async function apply(call: Call): Promise<boolean> {
  const { flags, operands } = call;
  if (flags.has("pair") && (flags.has("markers") || flags.has("undo")))
    throw new UsageError("--pair goes with neither --markers nor --undo.");
  const host = await call.host();
  const id = await findChat(host, operands[0]);
  const markers = flags.has("markers");
  if (flags.has("undo")) return undoApply(host, id, markers);
  if (flags.has("pair")) return handBack(call, host, id);
  const outcome = await host.worktrees.apply(id, { markers });
  const { applied, conflicts, leftOut } = outcome;
  if (!applied && conflicts.length === 0) warn(nothingToApply(foldAll(await host.store.read(id)).applies));
  if (leftOut.length > 0) warn(notAppliedText(leftOut));
  const ways = `\`fusion apply --pair ${id}\` has the pair settle it in the worktree.\n\`fusion apply --markers ${id}\` puts both sides into your files.`;
  return report(outcome, markers, ways);
}

export async function undoApply(host: Host, id: string, markers = false): Promise<boolean> {
  const outcome = await host.worktrees.undo(id, { markers });
  if (!outcome.applied && outcome.conflicts.length === 0) warn(NOTHING_TO_UNDO);
  return report(outcome, markers, `\`fusion apply --undo --markers ${id}\` puts both sides into your files.`);
}

function report({ applied, conflicts }: Outcome, markers: boolean, ways: string): boolean {
  if (applied) print(applied.changes.files.map(({ status, path }) => `${status} ${visibleLine(path)}`).join("\n"));
  if (conflicts.length === 0) return true;
  const [count, lines] = [plural(conflicts.length, "conflict"), listed(conflictLines(conflicts), ALL)];
  warn(
    markers ? `${count} for you to settle:\n${lines}` : `Nothing was changed, because of ${count}:\n${lines}\n${ways}`,
  );
  return false;
}

async function handBack(call: Call, host: Host, id: string): Promise<boolean> {
  const text = await host.worktrees.handBack(id);
  if (!text) {
    warn(`There is no conflict to settle. ${nextSteps(id)}`);
    return true;
  }
  const chat = await host.openChat(id);
  const unfollow = follow(chat, call.signal);
  const ending = await exchange(chat, async () => void chat.send({ text, toLead: true }));
  unfollow();
  if (ending.type === "refused") warn(ending.message);
  if (ending.type === "done") warn(nextSteps(id));
  return ending.type === "done";
}

export async function branch({ operands: [prefix, name], host }: Call): Promise<boolean> {
  const opened = await host();
  const made = await opened.worktrees.makeBranch(await findChat(opened, prefix), name);
  print(made.branch);
  if (made.leftOut.length > 0) warn(notInBranchText(made.leftOut));
  return true;
}

export async function discard({ operands: [prefix], flags, host }: Call): Promise<boolean> {
  const opened = await host();
  const id = await findChat(opened, prefix);
  await opened.worktrees.discard(id, { force: flags.has("force") }).catch((error) => explainRefusal(error, id));
  return true;
}
