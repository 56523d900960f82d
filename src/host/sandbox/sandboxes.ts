import type { CommandSandbox, Launch } from "../../acp/command-sandbox.ts";
import type { Watch } from "../../fusion/changes/touches.ts";
import type { Grant } from "../../fusion/model/sandbox.ts";
import { ChatFolder } from "../../store/layout.ts";
import type { Program } from "../../system/process/tree.ts";
import type { Survey } from "../../workspace/guard/survey.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { HostOptions } from "../options.ts";
import type { ChatSandbox } from "./chat-sandbox.ts";

interface OfChat {
  id: string;
  watch: Watch;
  warn(text: string): void;
  loaded?: Promise<ChatSandbox>;
}

const NO_SNAPSHOT = "It relies on restore, and this workspace has no snapshot to restore from.";

/** The sandboxes of a host's chats. Nothing of them is loaded before a chat's first command. */
export class Sandboxes {
  readonly #options: HostOptions;
  readonly #workspace: Workspace;
  readonly #skillFolders: () => string[];
  readonly #chats = new Map<string, OfChat>();
  readonly #told = new Set<string>();
  #survey: Survey | undefined;

  constructor(options: HostOptions, workspace: Workspace, skillFolders: () => string[]) {
    this.#options = options;
    this.#workspace = workspace;
    this.#skillFolders = skillFolders;
  }

  add(id: string, warn: (text: string) => void): CommandSandbox & Record<"rest" | "close", () => Promise<void>> {
    const chat: OfChat = { id, watch: this.#workspace.touches.watch(), warn };
    this.#chats.set(id, chat);
    return {
      launch: (program, cwd, grant) => this.#launch(chat, program, cwd, grant),
      rest: async () => (await chat.loaded)?.rest(),
      close: () => this.#close(id, chat),
    };
  }

  /** Whether this chat's commands can be confined. If not, the user is told why, once. */
  async canConfine(id: string): Promise<boolean> {
    const chat = this.#chats.get(id);
    if (!chat) return false;
    const problem = this.#workspace.lastSnapshotAt === 0 ? NO_SNAPSHOT : await (await this.#load(chat)).problem();
    if (problem && !this.#told.has(problem)) {
      this.#told.add(problem);
      chat.warn(
        `There is no sandbox, so commands that do more than read ask first, and then run unconfined. ${problem}`,
      );
    }
    return problem === undefined;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#chats].map(([id, chat]) => this.#close(id, chat)));
    await this.#survey?.close();
  }

  async #close(id: string, chat: OfChat): Promise<void> {
    this.#chats.delete(id);
    chat.watch.end();
    await (await chat.loaded)?.close();
  }

  async #launch(chat: OfChat, program: Program, cwd: string, grant: Grant | undefined): Promise<Launch> {
    if (grant) return (await this.#load(chat)).confine(program, cwd, grant);
    const sandbox = this.#workspace.lastSnapshotAt > 0 ? await chat.loaded : undefined;
    return sandbox ? sandbox.runOutside(program) : { program, finish: async () => undefined };
  }

  #load(chat: OfChat): Promise<ChatSandbox> {
    const { stateDir, home, configFile, env = process.env } = this.#options;
    const workspace = this.#workspace;
    const writerOf = (path: string): "user" | "agent" | undefined => {
      const { writes, strays } = chat.watch.trailOf(workspace.roots.nameOf(path));
      const last = writes.at(-1);
      if (!last || strays.some((at) => at > last.at)) return undefined;
      return last.writer === "user" ? "user" : "agent";
    };
    chat.loaded ??= import("./chat-sandbox.ts").then(async ({ ChatSandbox }) => {
      const { Survey } = await import("../../workspace/guard/survey.ts");
      this.#survey ??= new Survey(workspace);
      return new ChatSandbox({
        workspace,
        survey: this.#survey,
        stateDir,
        home,
        configFile,
        env,
        writerOf,
        skillFolders: this.#skillFolders,
        madeFile: new ChatFolder(stateDir, chat.id).made,
        warn: (text) => {
          // A chat that is closing shows no more notices.
          this.#options.log.info(text);
          chat.warn(text);
        },
      });
    });
    return chat.loaded;
  }
}
