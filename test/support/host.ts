import { join } from "node:path";
import { readConfig } from "../../src/fusion/model/settings.ts";
import { lastAnswer, type QuestionEntry } from "../../src/fusion/model/state.ts";
import type { Chat } from "../../src/fusion/pair/chat.ts";
import type { Host, HostOptions } from "../../src/host/contract.ts";
import { createHost } from "../../src/host/host.ts";
import { cleanEnv, projectRoot } from "./process.ts";
import { tempDir } from "./temp.ts";
import { waitFor } from "./wait.ts";

/** The real host in this process, on temporary folders, with a clean environment for its agents. */
export class TestHost {
  /** Keys without the `fusion.` prefix. It is read live, and changed defaults are written to it. */
  readonly config: Record<string, unknown>;
  readonly root: string;
  readonly stateDir: string;
  readonly log: string[] = [];
  readonly options: HostOptions;
  host: Host;

  constructor(config: Record<string, unknown> = {}, options: Partial<HostOptions> = {}) {
    const record = (line: string) => void this.log.push(line);
    this.config = { ...config };
    this.root = options.roots?.[0] ?? tempDir();
    this.stateDir = options.stateDir ?? tempDir();
    this.options = {
      home: projectRoot,
      roots: [this.root],
      stateDir: this.stateDir,
      globalDir: join(this.stateDir, "global"),
      config: () => readConfig((key) => this.config[key], record),
      saveDefault: async (key, value) => {
        this.config[key] = value;
      },
      attended: true,
      env: cleanEnv(),
      log: { info: record, trace: record },
      ...options,
    };
    this.host = createHost(this.options);
  }

  /** Closes the host and starts another on the same storage, as reloading a window does. */
  async reload(): Promise<void> {
    await this.host.close();
    this.host = createHost(this.options);
  }

  close(): Promise<void> {
    return this.host.close();
  }
}

/** Sends a message and returns the lead's answer once the chat is idle. */
export async function converse(chat: Chat, text: string): Promise<string> {
  chat.send({ text });
  await chat.idle();
  return lastAnswer(chat.feed.state);
}

export async function nextQuestion(chat: Chat): Promise<QuestionEntry> {
  await waitFor(() => chat.feed.state.questions.length > 0, "a question");
  return chat.feed.state.questions[0] as QuestionEntry;
}

export function noticesOf(chat: Chat): string[] {
  return chat.feed.events.flatMap((event) => (event.type === "notice" ? [event.text] : []));
}
