import { readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { Feed } from "../../fusion/model/feed.ts";
import type { Answer } from "../../fusion/model/questions.ts";
import { isBusy } from "../../fusion/model/state.ts";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { SerialQueue } from "../../fusion/util/promises.ts";
import { JournalReader } from "../../store/journal-reader.ts";
import type { ChatFolder } from "../../store/layout.ts";
import type { Presence } from "../../store/presence.ts";

const FOLLOW_MS = 200;
const RUNS_ELSEWHERE =
  "This chat is running in another window, or in one that was closed. You can follow, answer and stop it here.";

/** A chat that another window writes, as its journal tells it. Stops and answers are passed on to that window. */
export class WatchedChat implements Conversation {
  readonly id: string;
  readonly feed = new Feed();
  readonly elsewhere = true;
  readonly #folder: ChatFolder;
  readonly #presence: Presence;
  readonly #journal: JournalReader;
  readonly #reads = new SerialQueue();
  #writer: string | undefined;
  #wasBusy = false;
  #isClosed = false;

  constructor(folder: ChatFolder, presence: Presence) {
    this.id = folder.id;
    this.#folder = folder;
    this.#presence = presence;
    this.#journal = new JournalReader(folder);
  }

  /** Takes in what has been written since the last time. */
  catchUp(): Promise<void> {
    return this.#reads.run(async () => {
      this.#writer = this.#presence.elsewhere().find(({ id }) => id === this.id)?.window ?? this.#writer;
      for (const event of await this.#journal.next()) {
        try {
          this.feed.push(event);
        } catch {
          // A damaged line. The window that writes the chat reports those.
        }
      }
      const busy = isBusy(this.feed.state);
      if (busy && !this.#wasBusy) this.notify("info", RUNS_ELSEWHERE);
      this.#wasBusy = busy;
    });
  }

  /** Keeps up until it is closed, or until the window that wrote the chat has ended, which gives true. */
  async follow(): Promise<boolean> {
    while (!this.#isClosed) {
      await this.catchUp();
      if (this.#writer && !this.#presence.isOpen(this.#writer)) return !this.#isClosed;
      await setTimeout(FOLLOW_MS, undefined, { ref: false });
    }
    return false;
  }

  /** Only this window sees it. */
  notify(level: "info" | "warning" | "error", text: string): void {
    this.feed.push({ type: "notice", level, text, at: Date.now() });
  }

  answer(question: string, answer: Answer | undefined): void {
    this.#presence
      .ask({ type: "answer", id: this.id, question, answer: answer && { ...answer } })
      .catch((error) => this.notify("warning", messageOf(error)));
  }

  async stop(): Promise<void> {
    await this.#presence.ask({ type: "stop", id: this.id });
    await this.catchUp();
  }

  async idle(): Promise<void> {
    while (!this.#isClosed && isBusy(this.feed.state)) await setTimeout(FOLLOW_MS, undefined, { ref: false });
  }

  async readBody(ref: string): Promise<string> {
    return readFile(this.#folder.body(ref), "utf8");
  }

  /** Only the writer knows who changed what so far. A running turn is reviewed by its finished handoffs. */
  async changesSoFar(id: string): Promise<undefined> {
    if (id === this.feed.state.handoff?.id)
      throw new Error("This handoff is running in another window. Review it there, or once it has ended.");
  }

  restored(): never {
    throw new Error("Another window has taken this chat. Open the review again to go on here.");
  }

  /** Leaves the work in the other window alone. */
  async close(): Promise<void> {
    this.#isClosed = true;
  }
}
