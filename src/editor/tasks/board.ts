import { lastOutcome } from "../../fusion/model/last-outcome.ts";
import { formatCost, noSpend } from "../../fusion/model/usage.ts";
import type { Chat, Conversation } from "../../fusion/pair/chat.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import type { WorkElsewhere } from "../../store/presence.ts";
import { type TaskRecord, TaskRecords } from "../../store/task-records.ts";
import type { Lines, Stage, Task } from "../../webview/task.ts";
import { isChat, isRunning, isWatched, type TaskList } from "../context.ts";
import type { Conversations } from "../conversations.ts";
import { costOf, endingOf, hasUnappliedWork, linesOf } from "./figures.ts";

/** Figures change with every model call of every chat, and are worked out no more often than this. */
const PAUSE_MS = 300;
const ELSEWHERE_EVERY_MS = 1000;

/** What the board needs of the window around it. */
export interface BoardWindow {
  inSight(id: string): boolean;
  /** What of the chat's changes the user has neither kept nor reverted. Without this, all of them count. */
  toReview?(id: string): Lines;
  /** The chat's work has ended out of sight, and not by a stop. */
  ended(chat: Chat): void;
  /** Some task has come, gone or moved on to another stage. */
  changed(): void;
}

function stageOfWork(conversation: Conversation): Stage | undefined {
  if (conversation.feed.state.questions.length > 0) return "waiting";
  return isRunning(conversation) ? "working" : undefined;
}

function stageAfterWork({ state, unseen, unapplied }: TaskRecord, toReview: Lines): Stage | undefined {
  // It was at work when its window ended.
  if (state === "working") return "interrupted";
  if (state === "planned") return "waiting";
  if (state !== "done" && unseen) return state;
  if (toReview.files > 0 || unapplied) return "ready";
  return unseen ? "done" : undefined;
}

/** The chats of a folder that work, wait for the user or have something to look at, in all its windows. */
export class TaskBoard implements TaskList {
  /** Oldest first, so that rows keep their places. */
  all: Task[] = [];
  readonly #conversations: Conversations;
  readonly #window: BoardWindow;
  readonly #records: TaskRecords;
  /** This window's chats, from the start of their work until its changes are recorded. */
  readonly #atWork = new Set<Chat>();
  readonly #listeners = new Set<() => void>();
  #due: NodeJS.Timeout | undefined;
  #polling: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(conversations: Conversations, window: BoardWindow) {
    const { stateDir, log } = conversations.host.options;
    this.#conversations = conversations;
    this.#window = window;
    this.#records = new TaskRecords(stateDir, (error) => log.info(`The list of tasks: ${messageOf(error)}`));
  }

  /** Call it when anything may have changed. It is cheap. */
  notice(): void {
    if (this.#isClosed) return;
    for (const chat of this.#conversations.open) {
      if (isChat(chat) && isRunning(chat) && !this.#atWork.has(chat)) void this.#follow(chat);
      const record = this.#records.get(chat.id);
      if (record?.unseen && this.#window.inSight(chat.id)) this.#records.write(chat.id, { ...record, unseen: false });
      // A chat that the user leaves during an apply closes before the next refresh.
      if (record && isChat(chat) && record.unapplied !== hasUnappliedWork(chat.feed.state)) this.#keepRecord(chat);
    }
    this.#due ??= setTimeout(() => this.refresh(), PAUSE_MS).unref();
  }

  /** Brings `all` up to date at once. */
  refresh(): void {
    clearTimeout(this.#due);
    this.#due = undefined;
    if (this.#isClosed) return;
    this.#records.read();
    for (const chat of this.#conversations.open.filter(isChat)) this.#keepRecord(chat);
    const [before, now] = [this.all, this.#list()];
    if (JSON.stringify(before) === JSON.stringify(now)) return;
    this.all = now;
    for (const listener of this.#listeners) listener();
    const stages = (tasks: Task[]): string => tasks.map(({ id, stage }) => id + stage).join();
    if (stages(before) !== stages(now)) this.#window.changed();
  }

  stageOf(conversation: Conversation): Stage | undefined {
    return (
      stageOfWork(conversation) ?? this.all.find(({ id, isRunning }) => id === conversation.id && !isRunning)?.stage
    );
  }

  watch(listener: () => void): () => void {
    this.refresh();
    this.#listeners.add(listener);
    this.#polling ??= setInterval(() => this.refresh(), ELSEWHERE_EVERY_MS).unref();
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      clearInterval(this.#polling);
      this.#polling = undefined;
    };
  }

  async stop(id: string): Promise<void> {
    await this.#conversations.stop(id);
    this.refresh();
  }

  dismiss(ids: string[]): void {
    this.refresh();
    for (const { id, isRunning } of this.all) if (ids.includes(id) && !isRunning) this.#records.remove(id);
    this.refresh();
  }

  /** For a chat that has been deleted. */
  forget(id: string): void {
    this.#records.remove(id);
    this.refresh();
  }

  /** Before the chats are closed, so that those at work stay on record as such. */
  close(): void {
    this.refresh();
    this.#isClosed = true;
    clearInterval(this.#polling);
  }

  async #follow(chat: Chat): Promise<void> {
    const { id, feed } = chat;
    this.#atWork.add(chat);
    // The chat is in the middle of an event, and its journal may not be there yet.
    await Promise.resolve();
    this.#keepRecord(chat);
    await chat.idle();
    this.#atWork.delete(chat);
    const record = this.#records.get(id);
    if (this.#isClosed || !record) return;
    const unseen = lastOutcome(feed.state)?.type !== "cancelled" && !this.#window.inSight(id);
    const state = endingOf(feed.state);
    this.#write(chat, { ...record, lines: linesOf(feed.state), state, unseen });
    this.refresh();
    if (unseen && state !== "interrupted") this.#window.ended(chat);
  }

  #keepRecord(chat: Chat): void {
    const { id, feed } = chat;
    const record = this.#records.get(id);
    if (this.#atWork.has(chat)) {
      const isListed = record && (record.state === "working" || this.all.some((task) => task.id === id));
      const startedAt = isListed ? record.startedAt : Date.now();
      const lines = this.#window.toReview?.(id) ?? linesOf(feed.state);
      return this.#write(chat, { startedAt, lines, state: "working", unseen: false });
    }
    if (!record) return;
    const wasCutOff = record.state === "working";
    const state = wasCutOff || record.state === "planned" ? endingOf(feed.state) : record.state;
    const unseen = (record.unseen || wasCutOff) && !this.#window.inSight(id);
    this.#write(chat, { ...record, ...(wasCutOff && { lines: linesOf(feed.state) }), state, unseen });
  }

  /** A chat with nothing to look at keeps no record. */
  #write(chat: Chat, work: Pick<TaskRecord, "startedAt" | "lines" | "state" | "unseen">): void {
    const { startedAt, lines, state, unseen } = work;
    const { title, ephemeral } = chat.feed.state;
    const [cost, unapplied] = [costOf(chat.feed.state), hasUnappliedWork(chat.feed.state)];
    const isOver = state !== "working" && state !== "planned" && !unseen && !unapplied && lines.files === 0;
    if (isOver) this.#records.remove(chat.id);
    else this.#records.write(chat.id, { title, startedAt, cost, lines, state, unseen, unapplied }, ephemeral);
  }

  #list(): Task[] {
    const elsewhere = new Map(this.#conversations.elsewhere.map((work) => [work.id, work]));
    const here = new Map(this.#conversations.open.filter((each) => !isWatched(each)).map((each) => [each.id, each]));
    const recorded = this.#records.all.sort(([, a], [, b]) => a.startedAt - b.startedAt).map(([id]) => id);
    const ids = new Set([...recorded, ...here.keys(), ...elsewhere.keys()]);
    return [...ids].flatMap((id) => this.#taskOf(id, here.get(id), elsewhere.get(id)) ?? []);
  }

  #taskOf(id: string, here: Conversation | undefined, there: WorkElsewhere | undefined): Task | undefined {
    if (there?.partOf) return undefined;
    const record = this.#records.get(id);
    // Between the end of the work and its record, the changes are still being counted.
    const isEnding = record?.state === "working" && (here ?? there) !== undefined;
    const runsThere = there?.waiting ? "waiting" : there?.running ? "working" : undefined;
    const running = (here ? stageOfWork(here) : runsThere) ?? (isEnding ? "working" : undefined);
    const toReview = record && !running ? (this.#window.toReview?.(id) ?? record.lines) : undefined;
    const stage = running ?? (record && toReview && stageAfterWork(record, toReview));
    if (!stage) return undefined;
    return {
      id,
      title: here?.feed.state.title ?? there?.title ?? record?.title ?? "",
      stage,
      isRunning: running !== undefined,
      elsewhere: !here && there !== undefined,
      canShow: there?.stored ?? true,
      cost: here ? costOf(here.feed.state) : (record?.cost ?? formatCost(noSpend())),
      lines: toReview?.files ? toReview : record?.lines,
      unapplied: record?.unapplied,
    };
  }
}
