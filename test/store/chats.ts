import { join } from "node:path";
import type { ChatEvent } from "../../src/fusion/model/events.ts";
import { ChatStore, type ChatStoreOptions } from "../../src/store/chat-store.ts";
import { tempDir } from "../support/temp.ts";

export const said = (text: string): ChatEvent => ({ type: "user", id: text, text, attachments: [], to: "lead", at: 1 });
export const chunk = (text: string): ChatEvent => ({ type: "text", role: "lead", text, at: 2 });

/** A store on temporary folders. */
export class TestStore extends ChatStore {
  readonly options: ChatStoreOptions;

  constructor(given: Partial<ChatStoreOptions> = {}) {
    const options = { stateDir: tempDir(), globalDir: tempDir(), root: tempDir(), ...given };
    super(options);
    this.options = options;
  }

  path(id: string, name = "journal.jsonl"): string {
    return join(this.options.stateDir, "chats", id, name);
  }

  async save(id: string, ...events: ChatEvent[]): Promise<void> {
    const journal = this.create(id);
    for (const event of events) journal.append(event);
    await journal.close();
  }

  async titles(): Promise<string[]> {
    return (await this.list()).map(({ title }) => title).sort();
  }
}
