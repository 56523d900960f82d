import type { ChatEvent, EventOf } from "./events.ts";
import { isPlanning } from "./plan-mode.ts";
import { ROLES, type Role } from "./roles.ts";
import {
  type ChatState,
  type Entry,
  emptyRole,
  emptyState,
  type HandoffEntry,
  type NoticeEntry,
  type PlanEntry,
  type RoleState,
} from "./state.ts";
import { isOpenCall } from "./tool-call.ts";
import { addSpend, noSpend } from "./usage.ts";
import { skipSuspension, trackWork } from "./work-time.ts";

type Unplaced<E> = E extends Entry ? Omit<E, "key"> : never;

/**
 * Applies one event to `state` in place, in time that does not grow with the chat, and depends on nothing else.
 * Returns the entries that it added or changed.
 */
export function fold(state: ChatState, event: ChatEvent): Entry[] {
  const { at } = event;
  switch (event.type) {
    case "settings":
      if (state.settings?.budget !== event.settings.budget) state.budgetRaisedTo = undefined;
      for (const role of ROLES) {
        if (state.settings?.[`${role}.agent`] !== event.settings[`${role}.agent`]) state[role].picked = {};
        // The agent names its new model only when it next uses it.
        if (state.settings?.[`${role}.model`] !== event.settings[`${role}.model`]) state[role].model = undefined;
      }
      state.settings = event.settings;
      state.ephemeral = event.ephemeral;
      return [];
    case "title":
      state.title = event.title;
      return [];
    case "queued":
      state.queued = [...state.queued, event];
      return [];
    case "withdrawn": {
      const entry = (event.refused ? state.turns : state.unheard).findLast(({ id }) => id === event.id);
      state.queued = state.queued.filter(({ id }) => id !== event.id);
      state.unheard = state.unheard.filter((other) => other !== entry);
      if (entry) entry.unsent = true;
      return entry ? [entry] : [];
    }
    case "user": {
      state.queued = state.queued.filter(({ id }) => id !== event.id);
      const entry = place(state, event);
      state.turns.push(entry);
      state.planned = false;
      if (event.to === "lead") state.unheard.push(entry);
      return [entry];
    }
    case "expanded": {
      const entry = state.turns.findLast(({ id }) => id === event.id);
      if (!entry) return [];
      entry.attachments = entry.attachments.map((each) => (each.fromCommand === "prompt" ? event.prompt : each));
      return [entry];
    }
    case "heard":
      state.unheard = state.unheard.filter(({ id }) => id !== event.id);
      return [];
    case "lead-start":
      state.paired ||= event.paired;
      state.outcome = undefined;
      state.leadTurnKey = state.nextKey;
      start(state.lead, at);
      return trackWork(state, at);
    case "lead-end":
      return endLeadTurn(state, event);
    case "lead-waiting":
      if (!state.lead.running || state.leadWaiting === event.waiting) return [];
      state.leadWaiting = event.waiting;
      state.lead.lastSeen = at;
      state.lead.streaming = undefined;
      return trackWork(state, at);
    case "suspended":
      return skipSuspension(state, at, event.ms);
    case "stopping":
      state[event.role].stopping = state[event.role].running;
      return [];
    case "text":
    case "thought": {
      const role = state[event.role];
      role.lastSeen = at;
      const entry =
        role.streaming?.type === event.type ? role.streaming : place(state, { ...event, text: "" }, event.role);
      entry.text += event.text;
      role.streaming = entry;
      return [entry];
    }
    case "tool": {
      const role = state[event.role];
      role.lastSeen = at;
      const entry = role.calls.get(event.call.id) ?? place(state, event, event.role);
      entry.call = event.call;
      role.calls.set(event.call.id, entry);
      return [entry];
    }
    case "job": {
      const at = state.jobs.findLastIndex(({ id }) => id === event.job.id);
      state.jobs[at < 0 ? state.jobs.length : at] = event.job;
      return [];
    }
    case "plan": {
      const role = state[event.role];
      const entry: PlanEntry = role.plan ?? place(state, event, event.role);
      entry.steps = event.steps;
      role.plan = entry;
      return [entry];
    }
    case "handoff-start": {
      const number = state.handoffs.length + 1;
      const entry: HandoffEntry = place(state, {
        ...event,
        type: "handoff",
        number,
        pausedMs: 0,
        entries: [],
        spend: noSpend(),
      });
      state.handoff = entry;
      state.handoffs.push(entry);
      start(state.sidekick, at);
      trackWork(state, at);
      return [entry];
    }
    case "handoff-update":
      if (state.handoff && event.check) state.handoff.check = event.check;
      return [place(state, { ...event, type: "update", delivered: false }, "sidekick")];
    case "update-delivered": {
      const entry = state.handoff?.entries.findLast((entry) => entry.type === "update" && entry.id === event.id);
      if (entry?.type !== "update") return [];
      entry.delivered = true;
      state.sidekick.streaming = undefined;
      return [entry];
    }
    case "handoff-end": {
      const { handoff } = state;
      if (!handoff) return [];
      const cut = finish(state.sidekick);
      trackWork(state, at);
      handoff.report = event.report;
      handoff.endedAt = at;
      state.handoff = undefined;
      state.unread.push(handoff);
      return [handoff, ...cut];
    }
    case "report-read":
      state.unread = state.unread.filter(({ id }) => id !== event.id);
      return [];
    case "note":
      state.notes.push(event.text);
      return [];
    case "plan-mode":
      state.planMode = event.on;
      // An agent that is not running cannot say that it has left its own.
      state.lead.planning &&= event.on;
      return [];
    case "access-told":
      state[event.role].toldAccess = event.access;
      return [];
    case "advised":
      state.advised[event.topic] = true;
      return [];
    case "escalated":
      state.escalated = event.on;
      if (event.byUser) state.sidekickChosenKey = state.nextKey;
      return [];
    case "told":
      state.notes.splice(0, event.count);
      return [];
    case "usage": {
      state[event.role].spend = addSpend(state[event.role].spend, event.spend);
      if (event.role === "lead" || !state.handoff) return [];
      state.handoff.spend = addSpend(state.handoff.spend, event.spend);
      return [state.handoff];
    }
    case "context":
      state[event.role].context = { used: event.used, size: event.size };
      return [];
    case "model":
      Object.assign(state[event.role], { model: event.model, rates: event.rates });
      return [];
    case "options": {
      const role = state[event.role];
      Object.assign(role, { options: event.options, commands: event.commands, planning: event.planning });
      role.cannotCompact = event.cannotCompact;
      // An agent can move off the user's pick, as when its plan is approved.
      for (const { id, value } of event.options) if (Object.hasOwn(role.picked, id)) role.picked[id] = value;
      return [];
    }
    case "option-picked":
      state[event.role].picked[event.id] = event.value;
      return [];
    case "checkpoint":
      Object.assign(state[event.role], { checkpoint: event.checkpoint, forkedFrom: undefined });
      return [];
    case "reset": {
      const { spend, spans, picked, since } = state[event.role];
      state[event.role] = { ...emptyRole(), spend, spans, picked, since: event.recap ? since : state.nextKey };
      if (event.role === "sidekick") state.escalated = false;
      return [];
    }
    case "forked":
      for (const role of [state.lead, state.sidekick]) {
        role.spend = noSpend();
        if (role.checkpoint) role.forkedFrom ??= event.from;
      }
      state.budgetRaisedTo = undefined;
      return [];
    case "budget-raised":
      state.budgetRaisedTo = event.limit ?? undefined;
      return [];
    case "question": {
      const entry = place(state, event);
      state.questions = [...state.questions, entry];
      return [entry, ...trackWork(state, at)];
    }
    case "answer": {
      const entry = state.questions.find(({ id }) => id === event.id);
      if (!entry) return [];
      entry.answer = event.answer;
      state.questions = state.questions.filter((open) => open !== entry);
      state[entry.role].lastSeen = at;
      return [entry, ...trackWork(state, at)];
    }
    case "notice":
      return [place(state, event, event.role)];
    case "snapshot": {
      const owner = state.handoff?.id === event.of ? state.handoff : state.turns.findLast(({ id }) => id === event.of);
      if (owner) owner.before = event.snapshot;
      return owner ? [owner] : [];
    }
    case "changes": {
      const turn = state.turns.findLast(({ id }) => id === event.turn);
      if (!turn) return [];
      turn.changes = event.changes;
      return event.changes.files.length > 0 ? [turn, place(state, event)] : [turn];
    }
    case "restored":
      return [place(state, event)];
    case "worktree":
      if (event.worktree.branch !== state.worktree?.branch) state.appliesBeforeBranch = state.applies.length;
      state.worktree = event.worktree;
      return [];
    case "applied": {
      const entry = place(state, event);
      state.applies.push(entry);
      return [entry];
    }
  }
}

export function foldAll(events: Iterable<ChatEvent>): ChatState {
  const state = emptyState();
  for (const event of events) fold(state, event);
  return state;
}

/**
 * Folds what was read from a file, and says whether it was sound. A schema for each kind would be a second, drifting
 * copy of the event types. After an unsound one, `state` may hold a part of it.
 */
export function foldStored(state: ChatState, record: unknown): record is ChatEvent {
  try {
    return Number.isFinite((record as ChatEvent).at) && fold(state, record as ChatEvent) !== undefined;
  } catch {
    return false;
  }
}

/** Appends an entry: under the running handoff if it is the sidekick's, else at the top level. */
function place<const Fields extends Unplaced<Entry>>(
  state: ChatState,
  fields: Fields,
  role: Role = "lead",
): Entry & Pick<Fields, "type"> {
  const entry = { ...fields, key: state.nextKey++ } as Entry;
  const parent = role === "sidekick" ? state.handoff : undefined;
  (parent ?? state).entries.push(entry);
  // The sidekick's questions must not cut a sentence of the lead's in two, nor a queued update one of the sidekick's.
  const interrupts = entry.type !== "update" && !(entry.type === "question" && entry.role === "sidekick");
  if (interrupts) state[parent ? "sidekick" : "lead"].streaming = undefined;
  return entry as Entry & Pick<Fields, "type">;
}

function start(role: RoleState, at: number): void {
  Object.assign(role, { running: true, stopping: false, lastSeen: at, streaming: undefined, plan: undefined });
  role.calls.clear();
}

function finish(role: RoleState): Entry[] {
  const cut = [...role.calls.values()].filter(({ call }) => isOpenCall(call));
  for (const entry of cut) {
    const notRun = entry.call.check && entry.call.status === "pending";
    entry.call = { ...entry.call, status: "cancelled", ...(notRun && { notRun }) };
  }
  const changed = role.streaming ? [role.streaming, ...cut] : cut;
  Object.assign(role, { running: false, stopping: false, streaming: undefined });
  return changed;
}

function endLeadTurn(state: ChatState, { at, outcome }: EventOf<"lead-end">): Entry[] {
  const changed = finish(state.lead);
  state.leadWaiting = false;
  trackWork(state, at);
  state.outcome = outcome;
  state.planned = outcome.type === "done" && isPlanning(state);
  const notice = (fields: Pick<NoticeEntry, "level" | "text" | "remedy" | "retryable">): number =>
    changed.push(place(state, { type: "notice", at, role: "lead", ...fields }));
  if (outcome.type === "failed")
    notice({ level: "error", text: outcome.message, remedy: outcome.remedy, retryable: !outcome.refused });
  if (outcome.type === "interrupted") notice({ level: "warning", text: "This turn was interrupted.", retryable: true });
  if (outcome.type === "cancelled") notice({ level: "info", text: "Stopped." });
  return changed;
}
