import { ChangeTracker } from "../changes/tracker.ts";
import type { ChangeSet } from "../model/changes.ts";
import type { Attachment, ChatEvent } from "../model/events.ts";
import type { ReadonlyFeed } from "../model/feed.ts";
import type { Answer } from "../model/questions.ts";
import type { Role } from "../model/roles.ts";
import type { ChatSettings, SettingKey } from "../model/settings.ts";
import { hasContext } from "../model/state.ts";
import type { ChatPorts } from "../ports/chat-ports.ts";
import { Budget } from "../role/budget.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import { Inquiries } from "../role/inquiries.ts";
import { Jobs } from "../role/jobs.ts";
import { Recorder } from "../role/recorder.ts";
import { Rest } from "../role/rest.ts";
import { RoleSession } from "../role/role-session.ts";
import { head, oneLine } from "../text/strings.ts";
import { messageOf } from "../util/errors.ts";
import { newId } from "../util/ids.ts";
import { attachedByUser, attachmentParts, checkMessage, storeAttachment, wordsFor } from "./attachments.ts";
import type { Chat, Message, Receipt } from "./chat.ts";
import { FusionController } from "./controller.ts";
import { Lead } from "./lead.ts";
import { Mail } from "./mail.ts";
import { PlanMode } from "./plan-mode.ts";
import { Preferences } from "./preferences.ts";
import { inherit, type Origin, recover, startSidekickFresh } from "./recovery.ts";
import { tellOfRevert } from "./reverts.ts";
import { ChatSetUp } from "./set-up.ts";
import { goesToSidekickFirst, leadsLastWords } from "./sidekick-first.ts";
import { SlashCommands } from "./slash-commands.ts";
import { ChatWorktree } from "./worktree.ts";

const CLOSED = "This chat is closed.";
const LEAD_ENDINGS = { stopped: "cancelled", interrupted: "interrupted" } as const;
const TITLE_LENGTH = 80;
/** The lead hears this much of a slash command that the sidekick carries out. */
const TOLD_LENGTH = 2000;
/** And this much of a message: a note stays until the lead has heard it, so it must fit its window. */
const LONGEST_TOLD = 16_000;
/** Lets the lead's request leave before the sidekick's start competes with it for the processor. */
const SIDEKICK_WARM_DELAY_MS = 20;

/** One chat: it puts the lead, the controller and the sidekick together, and takes the user's intents. */
export class PairChat implements Chat {
  readonly id: string;
  readonly feed: ReadonlyFeed;
  readonly jobs: Jobs;
  readonly planMode: PlanMode;
  readonly slash: SlashCommands;
  readonly setUp: ChatSetUp;
  readonly worktree: ChatWorktree | undefined;
  readonly #scope: ChatScope;
  readonly #mail: Mail;
  readonly #controller: FusionController;
  readonly #lead: Lead;
  readonly #sessions: Record<Role, RoleSession>;
  readonly #preferences: Preferences;
  readonly #rest: Rest;
  #idleWaiters: (() => void)[] = [];
  #cancelWarming: (() => void) | undefined;
  #closed: Promise<void> | undefined;

  static create(ports: ChatPorts, settings: Partial<ChatSettings> = {}): PairChat {
    const chat = new PairChat(ports, [], settings);
    chat.worktree?.note();
    return chat;
  }

  static async open(ports: ChatPorts, past: ChatEvent[]): Promise<PairChat> {
    const chat = new PairChat(ports, past, {});
    await recover(chat.#scope, chat.#mail);
    void chat.worktree?.refresh();
    return chat;
  }

  static fork(ports: ChatPorts, origin: Origin): PairChat {
    const settings = origin.events.findLast((event) => event.type === "settings")?.settings;
    const chat = new PairChat(ports, [], settings ?? {});
    inherit(chat.#scope, chat.#mail, origin);
    chat.worktree?.moveIn();
    return chat;
  }

  private constructor(ports: ChatPorts, past: ChatEvent[], overrides: Partial<ChatSettings>) {
    const recorder = new Recorder(ports.journal, ports.clock, past, ports.secrets);
    const inquiries = new Inquiries(recorder, ports.attended);
    const tracker = new ChangeTracker(ports, recorder, (news) => this.#tellOfRevert(news));
    this.jobs = new Jobs(recorder, ports.clock, tracker);
    const scope: ChatScope = {
      ports,
      recorder,
      inquiries,
      halt: (failure) => void (failure ? this.#stop("failed", failure) : this.stop()),
      stir: () => this.#rest.stir(),
      budget: new Budget(recorder, inquiries, () => void this.stop()),
      tracker,
      jobs: this.jobs,
      settings: () => this.settings,
      setUpWorktree: (role, signal) => this.worktree?.setUp(role, signal),
      tell: (role, text) => (role === "lead" ? this.send({ text, toLead: true }) : this.assign(text)),
    };
    const sidekick = new RoleSession("sidekick", scope);
    const settled = (): void => this.#settle();
    this.id = ports.id;
    this.feed = recorder.feed;
    this.#scope = scope;
    this.#mail = new Mail(recorder);
    this.#controller = new FusionController(scope, sidekick, this.#mail, {
      blockSeconds: () => this.#lead.session.traits.blockSeconds,
      warning: () => this.#lead.session.watch.handoffWarning(),
      userHasWritten: () => this.#lead.announceUrgent(),
      settled,
    });
    this.#lead = new Lead(scope, this.#mail, this.#controller, { thinking: () => this.#warmSidekick(), settled });
    this.#sessions = { lead: this.#lead.session, sidekick };
    this.#rest = new Rest(scope, Object.values(this.#sessions), () => this.#busy);
    this.#preferences = new Preferences(scope, this.#sessions, this.#mail, overrides);
    this.worktree = ports.worktree && new ChatWorktree(ports.worktree, scope, this.#sessions, this.#mail);
    this.planMode = new PlanMode(scope, this.#sessions, this);
    this.setUp = new ChatSetUp(scope);
    this.slash = new SlashCommands(scope, this.#lead.session);
  }

  get settings(): ChatSettings {
    return this.feed.state.settings as ChatSettings;
  }

  followDefaults(): void {
    this.#preferences.followDefaults();
  }

  prepare(): void {
    if (this.#closed !== undefined || this.#scope.ports.worktree?.problem()) return;
    this.#rest.stir();
    this.followDefaults();
    this.#scope.ports.files.prepare();
    if (this.feed.state.turns.length === 0) this.#scope.ports.repository?.prepare();
    this.#sessions[goesToSidekickFirst(this.#scope, { text: "" }) ? "sidekick" : "lead"].warm();
  }

  send(message: Message): void {
    if (goesToSidekickFirst(this.#scope, message)) return this.#assign(message.text, message.attachments ?? [], true);
    this.#admit(message.text, message.attachments ?? []);
    this.#lead.send(message);
  }

  withdraw(id: string): void {
    this.#lead.withdraw(id);
  }

  retry(): void {
    this.#refuseIfClosed();
    this.#lead.retry();
  }

  assign(text: string, attachments: Attachment[] = [], receipt?: Receipt): void {
    this.#assign(text, attachments, false, receipt);
  }

  #assign(text: string, attachments: Attachment[], first: boolean, receipt?: Receipt): void {
    const { recorder, tracker } = this.#scope;
    const parts = attachmentParts(recorder, attachments);
    const background = first ? leadsLastWords(recorder.state) : [];
    this.followDefaults();
    this.#controller.check();
    this.#admit(text, attachments);
    const id = this.#controller.busy ? undefined : newId();
    if (id) {
      const stored = attachments.map((attachment) => storeAttachment(recorder, attachment));
      recorder.emit({ type: "user", id, text, attachments: stored, to: "sidekick" });
      void tracker.beginTurn(id);
    }
    const words = wordsFor(recorder, text, attachments);
    const shown = text.length > LONGEST_TOLD ? `${head(text, LONGEST_TOLD)}…` : text;
    const told = words === text ? shown : oneLine(`${text}, which stands for: ${words}`, TOLD_LENGTH);
    const labels = attachedByUser(attachments).map(({ label }) => label);
    const attached = labels.length > 0 ? `\nAttached to it: ${oneLine(labels.join(", "), TOLD_LENGTH)}` : "";
    this.#controller.dispatch({ text: words, by: "user", attachments: parts, background, first, messageId: id }).then(
      (did) => {
        this.#mail.note(
          `The user ${did === "started" ? "gave the sidekick this task" : "sent the sidekick this update"}: ${told}${attached}`,
        );
        receipt?.resolve();
      },
      receipt?.reject ?? ((error) => this.notify("warning", `${messageOf(error)} Your message was: ${text}`)),
    );
  }

  answer(questionId: string, answer: Answer | undefined): void {
    this.#scope.inquiries.answer(questionId, answer);
  }

  stop(): Promise<void> {
    return this.#stop("stopped", "The user stopped it.");
  }

  stopSidekick(): Promise<void> {
    this.#sessions.sidekick.stopCompacting();
    return this.#controller.stop("stopped", "The user stopped it.");
  }

  async reset(): Promise<void> {
    this.#refuseIfBusy("sidekick");
    const closing = this.#sessions.sidekick.vacate();
    startSidekickFresh(this.#scope, this.#mail);
    await closing;
  }

  async compact(role: Role): Promise<void> {
    this.#refuseIfBusy(role);
    if (!hasContext(this.feed.state, role)) throw new Error(`The ${role} has no context to compact yet.`);
    this.notify("info", `Compacting the ${role}'s context…`);
    if (!(await this.#sessions[role].compact())) this.notify("info", "Stopped.");
  }

  async change(key: SettingKey, value: unknown, scope?: { only: true }): Promise<void> {
    await this.#preferences.change(key, value, scope !== undefined);
    if (!this.settings.enabled) await this.#controller.stop("stopped", "The user switched the sidekick off.");
  }

  async listModels(role: Role): Promise<void> {
    await this.#preferences.modelsOf(role);
  }

  async pick(role: Role, id: string, value: string): Promise<void> {
    const wanted = this.#sessions[role].wanted();
    await this.#sessions[role].configure({ ...wanted, options: { ...wanted.options, [id]: value } });
    this.#scope.recorder.emit({ type: "option-picked", role, id, value });
  }

  rename(title: string): void {
    this.#scope.recorder.emit({ type: "title", title: oneLine(title, TITLE_LENGTH) });
  }

  notify(level: "info" | "warning" | "error", text: string): void {
    this.#scope.recorder.emit({ type: "notice", level, text });
  }

  restored(label: string, changes: ChangeSet): void {
    const paths = changes.files.map(({ path }) => path);
    this.#scope.recorder.emit({ type: "restored", id: newId(), label, changes });
    this.#tellOfRevert(`The user changed files back (${label}): ${oneLine(paths.join(", "), 2000)}`);
  }

  changesSoFar(id: string): Promise<ChangeSet | undefined> {
    return this.#scope.tracker.soFar(id);
  }

  readBody(ref: string): Promise<string> {
    return this.#scope.recorder.readBody(ref);
  }

  async lend(role: Role): Promise<{ release(): void }> {
    this.#refuseIfBusy(role);
    const session = this.#sessions[role];
    if (session.barred) throw new Error(session.barred);
    if (this.feed.state[role].forkedFrom) throw new Error(`The ${role} of this fork has no session of its own yet.`);
    session.barred = `The ${role}'s session is open in a terminal. Close that terminal to go on here.`;
    await session.vacate();
    return {
      release: () => {
        session.barred = this.#closed && CLOSED;
      },
    };
  }

  async idle(): Promise<void> {
    do {
      if (this.#busy) await new Promise<void>((resolve) => this.#idleWaiters.push(resolve));
      await this.#scope.tracker.recorded();
      if (this.worktree) await this.worktree.refreshed();
    } while (this.#busy);
  }

  close(): Promise<void> {
    if (this.#closed === undefined) {
      this.#closed = this.#close();
      this.#scope.ports.onClosing(this.#closed);
    }
    return this.#closed;
  }

  get #busy(): boolean {
    return this.#lead.busy || this.#controller.busy;
  }

  async #close(): Promise<void> {
    const { ports, tracker } = this.#scope;
    const sessions = Object.values(this.#sessions);
    for (const session of sessions) session.barred = CLOSED;
    this.#rest.close();
    this.jobs.close();
    const stopping = this.#stop("interrupted", "The chat was closed while it ran.");
    await Promise.allSettled([stopping, ...sessions.map((session) => session.vacate())]);
    await tracker.recorded();
    if (this.worktree) await this.worktree.refreshed();
    await ports.journal.close();
  }

  async #stop(status: "stopped" | "interrupted" | "failed", reason: string): Promise<void> {
    this.#cancelWarming?.();
    this.#mail.cancelWakes();
    this.slash.stop();
    for (const session of Object.values(this.#sessions)) session.stopCompacting();
    const outcome = status === "failed" ? { type: status, message: reason } : { type: LEAD_ENDINGS[status] };
    await Promise.all([this.#lead.stop(outcome), this.#controller.stop(status, reason), this.jobs.stopStarted()]);
  }

  #settle(): void {
    this.#lead.resume();
    if (this.#busy) return;
    this.#scope.tracker.endTurn();
    this.jobs.endTurn();
    void this.worktree?.refresh();
    for (const resolve of this.#idleWaiters.splice(0)) resolve();
  }

  #tellOfRevert(news: string): void {
    const updateHandoff = (text: string): boolean => this.#controller.inform(text);
    tellOfRevert({ recorder: this.#scope.recorder, lead: this.#sessions.lead, updateHandoff }, news);
  }

  #warmSidekick(): void {
    this.#cancelWarming?.();
    if (!this.settings.enabled) return;
    this.#cancelWarming = this.#scope.ports.clock.after(SIDEKICK_WARM_DELAY_MS, () => this.#sessions.sidekick.warm());
  }

  #admit(text: string, attachments: Attachment[]): void {
    this.#refuseIfClosed();
    const problem = this.#scope.ports.worktree?.problem();
    if (problem) throw new Error(problem);
    checkMessage(text, attachments);
    this.followDefaults();
    this.#preferences.checkPair();
    if (!this.feed.state.title) this.rename(text.trim() || (attachments[0]?.label ?? ""));
  }

  #refuseIfClosed(): void {
    if (this.#closed !== undefined) throw new Error(CLOSED);
  }

  #refuseIfBusy(role: Role): void {
    this.#refuseIfClosed();
    const busy = this.#sessions[role].busy || (role === "sidekick" && this.#controller.busy);
    if (busy) throw new Error(`The ${role} is working. Stop it first, or wait until it is done.`);
  }
}
