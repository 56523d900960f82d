import type { Body } from "../fusion/model/body.ts";
import { isRunning } from "../fusion/model/job.ts";
import { ROLES } from "../fusion/model/roles.ts";
import type { ChatState } from "../fusion/model/state.ts";
import { tokenCount } from "../fusion/model/usage.ts";
import type { Conversation } from "../fusion/pair/chat.ts";
import { describeJob } from "../fusion/text/jobs.ts";
import { describeSaving, describeUsage, ROLE_LABELS } from "../fusion/text/status.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { SerialQueue } from "../fusion/util/promises.ts";
import { Roots } from "../workspace/roots.ts";
import { askOnTerminal } from "./ask.ts";
import { hasTerminal, styled, table, warn, withoutControlCodes } from "./output.ts";
import { Progress } from "./progress.ts";

/**
 * Shows a conversation on stderr, asks its questions if there is a terminal, and stops it when `signal` aborts.
 * The function that it returns ends all that and writes the ledger.
 */
export function follow(conversation: Conversation, signal: AbortSignal): () => void {
  const { feed } = conversation;
  let unwritten = "";
  let asking: { id: string; withdrawal: AbortController } | undefined;
  const questions = new SerialQueue();
  let denied = false;

  /** A burst of events costs one write, and nothing is written over an open question. */
  const flush = (): void => {
    if (asking || !unwritten) return;
    process.stderr.write(unwritten);
    unwritten = "";
  };
  const write = (text: string): void => {
    if (!unwritten) setImmediate(flush);
    unwritten += text;
  };
  const progress = new Progress(write, new Roots([feed.state.worktree?.path ?? process.cwd()]).folders);
  const readBody = async ({ ref, preview }: Body): Promise<string> => (ref ? conversation.readBody(ref) : preview);

  async function ask(id: string): Promise<void> {
    const entry = feed.state.questions.find((open) => open.id === id);
    if (!entry) return;
    progress.endLine();
    flush();
    asking = { id, withdrawal: new AbortController() };
    conversation.answer(id, await askOnTerminal(entry, readBody, asking.withdrawal.signal).catch(report));
    asking = undefined;
    flush();
  }

  const unsubscribe = feed.subscribe((event) => {
    progress.show(event, feed.state);
    if (event.type === "question" && hasTerminal()) questions.run(() => ask(event.id)).catch(report);
    else if (event.type === "question") {
      progress.declined(event);
      denied ||= event.question.kind === "permission";
    }
    if (event.type === "answer" && event.id === asking?.id) asking.withdrawal.abort();
  });
  const stop = (): void => void conversation.stop().catch(report);
  signal.addEventListener("abort", stop);

  return () => {
    unsubscribe();
    signal.removeEventListener("abort", stop);
    asking?.withdrawal.abort();
    asking = undefined;
    progress.endLine();
    flush();
    for (const job of feed.state.jobs.filter(isRunning)) warn(describeJob({ ...job, status: "closed" }));
    if (denied)
      warn(
        'To allow such requests without a terminal, store a rule with "Always allow", list the command under "allow" in fusion.commands, or set fusion.permissions (or --permissions) to "all".',
      );
    process.stderr.write(styled("dim", withoutControlCodes(ledger(feed.state))));
  };
}

function report(error: unknown): undefined {
  warn(messageOf(error));
}

function ledger(state: ChatState): string {
  const roles = ROLES.filter((role) => tokenCount(state[role].spend) > 0 || state[role].spend.cost);
  const rows = roles.map((role) => [ROLE_LABELS[role], state[role].model ?? "", describeUsage(state, role)]);
  return rows.length === 0 ? "" : `\n${table(rows)}\n${roles.includes("sidekick") ? `${describeSaving(state)}\n` : ""}`;
}
