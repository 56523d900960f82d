import type { Chat, Conversation } from "../fusion/pair/chat.ts";
import { messageOf } from "../fusion/util/errors.ts";
import type { Host } from "../host/contract.ts";
import { ChatFolder } from "../store/layout.ts";
import { Presence, type WindowRequest, type WorkElsewhere } from "../store/presence.ts";
import { isChat, isRun, isRunning, isWatched, type Placement } from "./context.ts";
import { losesByClosing } from "./loses-by-closing.ts";
import { type Place, Places, SIDEBAR } from "./places.ts";
import { openWorkOf, type RunningWork, runningWork } from "./windows/open-work.ts";
import { WatchedChat } from "./windows/watched-chat.ts";

export interface ConversationListener {
  shown(conversation: Conversation): void;
  activity(): void;
}

/** Remembers which chat to bring back after a reload. */
export interface Bookmark {
  read(): string | undefined;
  write(id: string | undefined): void;
}

/** Decides which conversations stay open: those that are shown, and those that would lose something by closing. */
export class Conversations implements Placement {
  readonly host: Host;
  readonly places = new Places();
  readonly #bookmark: Bookmark;
  readonly #listener: ConversationListener;
  readonly #open = new Map<string, Conversation>();
  readonly #held = new Set<{ chat: Chat }>();
  readonly #presence: Presence;
  /** The side bar's chat, which the run of a document may hide. */
  #lastChat: Conversation | undefined;
  #announced: Conversation | undefined;
  #restoring: Promise<Conversation> | undefined;

  constructor(host: Host, bookmark: Bookmark, listener: ConversationListener) {
    this.host = host;
    this.#bookmark = bookmark;
    this.#listener = listener;
    this.#presence = new Presence({
      stateDir: host.options.stateDir,
      open: () => this.open.flatMap((conversation) => openWorkOf(host, conversation)),
      serve: (request) => this.#serve(request),
      log: (message) => host.options.log.info(message),
    });
  }

  /** What the page that was last focused shows. */
  get current(): Conversation | undefined {
    return this.places.at(this.places.focused);
  }

  get open(): Conversation[] {
    return [...this.#open.values()];
  }

  /** What the folder's other windows have open, also those whose page has gone. */
  get elsewhere(): WorkElsewhere[] {
    return this.#presence.elsewhere();
  }

  /** All that is at work on this folder, in any window. */
  get running(): RunningWork[] {
    return runningWork(this.open, this.elsewhere);
  }

  async conversation(): Promise<Conversation> {
    return this.current ?? this.inSidebar();
  }

  async inSidebar(): Promise<Conversation> {
    if (this.places.sidebar) return this.places.sidebar;
    this.#restoring ??= this.#restore();
    const restored = await this.#restoring;
    // Something else may have been shown while the last chat was being read.
    if (!this.places.sidebar) this.showInSidebar(restored);
    return this.places.sidebar ?? restored;
  }

  async chat(): Promise<Chat> {
    let chat = this.current;
    if (!chat || isRun(chat)) {
      if (!this.#lastChat) await this.inSidebar();
      chat = this.#lastChat ?? (await this.#restore());
      this.show(chat);
    }
    return isChat(chat) ? chat : this.take(chat.id);
  }

  show(conversation: Conversation): void {
    const place = this.places.of(conversation.id) ?? SIDEBAR;
    this.places.focus(place);
    if (place.tab === undefined) this.showInSidebar(conversation);
    this.#noteActivity();
  }

  showInSidebar(conversation: Conversation): void {
    if (conversation === this.places.sidebar) return;
    this.places.sidebar = this.#follow(conversation);
    if (!isRun(conversation)) this.#lastChat = conversation;
    this.#remember();
    this.#noteActivity();
    for (const other of this.open) this.#closeWhenIdle(other);
  }

  pin(conversation: Conversation): void {
    this.places.tabs.set(conversation.id, this.#follow(conversation));
  }

  unpin(id: string): void {
    const conversation = this.places.tabs.get(id);
    this.places.tabs.delete(id);
    this.#noteActivity();
    if (conversation) this.#closeWhenIdle(conversation);
  }

  focus(place: Place): void {
    this.places.focus(place);
    this.#noteActivity();
  }

  async find(id: string): Promise<Conversation> {
    const open = this.#open.get(id);
    if (open) return open;
    if (!this.elsewhere.some((work) => work.id === id)) return this.#follow(await this.host.openChat(id));
    const watched = await this.#watch(id);
    return this.#open.get(id) ?? this.#replace(watched);
  }

  async take(id: string): Promise<Chat> {
    if (isRun(this.#open.get(id))) throw new Error("The run of a document takes no messages. Start a new chat.");
    if (!this.host.chats.has(id)) await this.release(id);
    return this.#replace(await this.host.openChat(id));
  }

  /** Has the window that holds this chat, if another does, let go of it. */
  async release(id: string): Promise<void> {
    if (this.elsewhere.some((work) => work.id === id && work.running))
      throw new Error("This chat is running in another window. Stop it, or wait until it is done.");
    await this.#presence.ask({ type: "release", id });
  }

  /** Stops it wherever it runs. */
  async stop(id: string): Promise<void> {
    await (this.holderOf(id)?.stop() ?? this.#presence.ask({ type: "stop", id }));
  }

  /** The open conversation of this id, or the running workflow that has this chat as one of its sessions. */
  holderOf(id: string): Conversation | undefined {
    return this.open.find((each) => isRun(each) && each.holds(id)) ?? this.#open.get(id);
  }

  async delete(id: string, options?: { force: boolean }): Promise<void> {
    await this.#presence.ask({ type: "stop", id });
    await this.release(id);
    const open = this.#open.get(id);
    if (isWatched(open)) await this.take(id);
    await this.host.deleteChat(id, options);
    this.#forget(id);
  }

  /** Keeps the chat open, and so keeps other windows from writing to it, until `work` ends. */
  async hold(chat: Chat, work: () => Promise<unknown>): Promise<void> {
    const hold = { chat };
    this.#held.add(hold);
    try {
      await work();
    } finally {
      this.#held.delete(hold);
      this.#closeWhenIdle(chat);
    }
  }

  async close(): Promise<void> {
    // Another window may have moved the bookmark, and a reload should bring this one's chat back.
    this.#remember();
    const others = this.open.filter((conversation) => !isChat(conversation));
    await Promise.allSettled([...others.map((other) => other.close()), this.host.close()]);
    this.#presence.close();
  }

  async #serve(request: WindowRequest): Promise<void> {
    const holder = this.holderOf(request.id);
    if (!holder || isWatched(holder)) return;
    if (request.type === "answer") return holder.answer(request.question, request.answer);
    if (request.type === "stop") return holder.stop();
    if (!isChat(holder) || isRunning(holder) || this.#isHeld(holder)) return;
    await holder.close();
    this.#replace(await this.#watch(holder.id));
  }

  async #watch(id: string): Promise<WatchedChat> {
    const watched = new WatchedChat(new ChatFolder(this.host.options.stateDir, id), this.#presence);
    await watched.catchUp();
    return watched;
  }

  /** Takes over a chat whose window has ended, and leaves one that was deleted there. */
  async #keepUp(watched: WatchedChat): Promise<void> {
    try {
      // Of several windows that watch, one takes it, and the others watch on.
      if (await watched.follow())
        await this.take(watched.id).catch(async () => this.#replace(await this.#watch(watched.id)));
    } catch (error) {
      this.host.options.log.info(messageOf(error));
      if (this.#open.get(watched.id) === watched) this.#forget(watched.id);
    }
  }

  /** Puts a chat in the place of its other form, as it passes between this window and another. */
  #replace<Kind extends Conversation>(next: Kind): Kind {
    const previous = this.#open.get(next.id);
    if (previous === next) return next;
    this.#follow(next);
    if (isWatched(previous)) void previous.close();
    if (previous && previous === this.#lastChat) this.#lastChat = next;
    if (this.places.tabs.has(next.id)) this.pin(next);
    if (previous && previous === this.places.sidebar) this.showInSidebar(next);
    this.#noteActivity();
    if (isWatched(next)) void this.#keepUp(next);
    return next;
  }

  #forget(id: string): void {
    this.#open.delete(id);
    this.places.tabs.delete(id);
    if (this.#lastChat?.id === id) this.showInSidebar(this.host.newChat());
    this.#noteActivity();
  }

  #noteActivity(): void {
    const { current } = this;
    this.#presence.publish();
    if (current && current !== this.#announced) {
      this.#announced = current;
      this.#listener.shown(current);
    }
    this.#listener.activity();
  }

  async #restore(): Promise<Conversation> {
    const id = this.#bookmark.read();
    try {
      return id ? await this.find(id) : this.#follow(this.host.newChat());
    } catch (error) {
      const chat = this.host.newChat();
      chat.notify("warning", `The last chat was not reopened. ${messageOf(error)}`);
      return this.#follow(chat);
    }
  }

  #follow<Kind extends Conversation>(conversation: Kind): Kind {
    if (this.#open.get(conversation.id) === conversation) return conversation;
    this.#open.set(conversation.id, conversation);
    conversation.feed.subscribe(({ type }) => {
      if (type === "text" || type === "thought") return;
      if (type === "user" || type === "settings") this.#remember();
      this.#noteActivity();
    });
    return conversation;
  }

  #remember(): void {
    const chat = this.#lastChat;
    if (!chat) return;
    const stored = chat.feed.state.turns.length > 0 && !chat.feed.state.ephemeral;
    this.#bookmark.write(stored ? chat.id : undefined);
  }

  #closeWhenIdle(conversation: Conversation): void {
    if (this.#mustStayOpen(conversation)) return;
    void (isWatched(conversation) ? Promise.resolve() : conversation.idle()).then(() => {
      if (this.#open.get(conversation.id) !== conversation || this.#mustStayOpen(conversation)) return;
      if (isChat(conversation) && isRunning(conversation)) return this.#closeWhenIdle(conversation);
      this.#open.delete(conversation.id);
      conversation.close().catch((error) => this.host.options.log.info(messageOf(error)));
      this.#noteActivity();
    });
  }

  #mustStayOpen(conversation: Conversation): boolean {
    if (this.places.of(conversation.id) || conversation === this.#lastChat) return true;
    return losesByClosing(conversation) || (isChat(conversation) && this.#isHeld(conversation));
  }

  #isHeld(chat: Chat): boolean {
    return [...this.#held].some((hold) => hold.chat === chat);
  }
}
