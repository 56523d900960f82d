import { saysBlocked } from "../model/blocked.ts";
import type { Report } from "../model/events.ts";
import { ROLES } from "../model/roles.ts";
import { type ChatState, lastAnswer } from "../model/state.ts";
import { type PromptPart, textPart } from "../ports/agent.ts";
import { accessOf } from "../role/access.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import { fromFusion, tail } from "../text/strings.ts";
import { promptAmong } from "./attachments.ts";
import type { Message } from "./chat.ts";
import { callsLeadCommand } from "./lead-prompt.ts";

const LONGEST_ANSWER = 8000;

/** False while the lead works or has messages waiting, while a role cannot write, and for a command of the lead's agent. */
export function goesToSidekickFirst(scope: ChatScope, { text, attachments = [], toLead }: Message): boolean {
  const { state } = scope.recorder;
  if (toLead || scope.ports.live().strategy !== "sidekick-first" || !scope.settings().enabled) return false;
  const isCommand = !promptAmong(attachments) && callsLeadCommand(state, text);
  const isLeads = state.lead.running || state.queued.length + state.unheard.length > 0 || isCommand;
  return !isLeads && ROLES.every((role) => accessOf(scope, role) === "full");
}

/** The user may be replying to the lead, whose words the sidekick has not seen. */
export function leadsLastWords(state: ChatState): PromptPart[] {
  const answer = state.handoff ? "" : lastAnswer(state);
  return textPart(
    answer && fromFusion(`Before this message, the lead told the user:\n${tail(answer, LONGEST_ANSWER)}`),
  );
}

/** False when the sidekick has only answered the user, which then costs no lead call. */
export function needsLead({ status, message, undelivered, check, evidence }: Report): boolean {
  const changed = evidence.changes?.files.length !== 0 || !!evidence.otherWrites?.length;
  const asks = saysBlocked(message) || /[?？]\W*$/.test(message.slice(-20)) || message === "";
  return status !== "completed" || changed || asks || check?.result === "failed" || undelivered.length > 0;
}
