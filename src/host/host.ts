import type { AcpProvider } from "../acp/provider.ts";
import { snapshotsOf } from "../fusion/model/events.ts";
import { chatSettingsOf } from "../fusion/model/settings.ts";
import type { Chat } from "../fusion/pair/chat.ts";
import { PairChat } from "../fusion/pair/pair-chat.ts";
import { checkCanLeadWorktree } from "../fusion/pair/preferences.ts";
import { originAt } from "../fusion/pair/recovery.ts";
import { AgentFailure } from "../fusion/ports/agent-failure.ts";
import type { ChatPorts, Prompts } from "../fusion/ports/chat-ports.ts";
import type { Journal } from "../fusion/ports/journal.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { newId } from "../fusion/util/ids.ts";
import { askJev } from "../jev/client.ts";
import { ChatStore } from "../store/chat-store.ts";
import { forkTitle } from "../store/fork-title.ts";
import { memoryJournal } from "../store/memory-journal.ts";
import type { PermissionPolicy } from "../workspace/permissions/policy.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { systemClock } from "./clock.ts";
import type { Host, HostOptions, NewChat } from "./contract.ts";
import { SiteCommands } from "./custom-commands.ts";
import { readPrompts } from "./prompts.ts";
import { setUpOf } from "./set-up.ts";
import type { Site } from "./site.ts";
import { Sites } from "./sites.ts";
import { warnOnce } from "./warn-once.ts";
import { WorktreeKeeper } from "./worktree-keeper.ts";
import { Worktrees } from "./worktrees.ts";

export function createHost(options: HostOptions): Host {
  return new SharedHost(options);
}

class SharedHost implements Host {
  readonly options: HostOptions;
  readonly agents: AcpProvider;
  readonly store: ChatStore;
  readonly workspace: Workspace;
  readonly permissions: PermissionPolicy;
  readonly worktrees: Worktrees;
  readonly chats = new Map<string, Chat>();
  readonly #prompts: Prompts;
  readonly #sites: Sites;
  readonly #keeper: WorktreeKeeper;
  readonly #opening = new Map<string, Promise<Chat>>();
  readonly #making = new Set<Promise<Chat>>();
  readonly #closing = new Map<string, Promise<void>>();
  /** Chats that are not stored. Their snapshots serve review until the host closes. */
  readonly #unstored = new Set<string>();

  constructor(options: HostOptions) {
    const { roots, stateDir, globalDir } = options;
    this.options = options;
    this.store = new ChatStore({ stateDir, globalDir, root: roots[0] });
    this.#sites = new Sites(options);
    this.workspace = this.#sites.home.workspace;
    this.agents = this.#sites.home.agents;
    this.permissions = this.#sites.home.permissions;
    this.#prompts = readPrompts(options.home);
    this.#keeper = new WorktreeKeeper(this.#sites, this.store);
    this.worktrees = new Worktrees(this, this.#sites, this.#keeper);
  }

  siteOf(chatId: string): Site {
    return this.#sites.of(chatId);
  }

  siteAt(path: string): Site {
    return this.#sites.at(path);
  }

  newChat({ settings, readonly = false, inMemory = false }: NewChat = {}): Chat {
    const id = newId();
    if (inMemory) this.#unstored.add(id);
    const journal = inMemory ? memoryJournal() : this.store.create(id);
    return this.#register(PairChat.create({ ...this.#ports(id, journal), readonly }, settings));
  }

  async newWorktreeChat(): Promise<Chat> {
    const id = newId();
    checkCanLeadWorktree(this.agents, this.options.config()["lead.agent"]);
    const unsaved = await this.options.beforeTurn?.(this.options.roots).catch(messageOf);
    return this.#inNewWorktree(id, undefined, () => {
      const chat = PairChat.create(this.#ports(id, this.store.create(id)));
      if (unsaved) chat.notify("warning", `The worktree lacks the unsaved changes in ${unsaved}`);
      return this.#register(chat);
    });
  }

  async openChat(id: string): Promise<Chat> {
    const known = this.chats.get(id) ?? this.#opening.get(id);
    if (known) return known;
    const opening = Promise.resolve(this.#closing.get(id))
      .then(() => this.store.open(id))
      .then(async ({ events, journal }) => {
        try {
          if (!this.#sites.worktreeOf(id) && events.some(({ type }) => type === "worktree"))
            throw new Error("This chat worked in a worktree, and the record of that is missing.");
          return this.#register(await PairChat.open(this.#ports(id, journal), events));
        } catch (error) {
          await this.#tryAll([journal.close()]);
          throw error;
        }
      })
      .finally(() => this.#opening.delete(id));
    this.#opening.set(id, opening);
    return opening;
  }

  async forkChat(chat: Chat, userMessageId: string): Promise<Chat> {
    const origin = originAt(chat, userMessageId);
    const id = newId();
    // A fork at the first message is a new chat, which may yet be given a durable lead.
    const isNew = !origin.events.some(({ type }) => type === "user");
    const stored = !this.#unstored.has(chat.id) && (isNew || !chat.feed.state.ephemeral);
    if (stored) await this.store.copyBodies(chat.id, id, origin.events);
    else this.#unstored.add(id);
    await this.workspace.retain(id, origin.events.flatMap(snapshotsOf));
    const journal = stored
      ? this.store.create(id)
      : { ...memoryJournal(), readBody: (ref: string) => chat.readBody(ref) };
    const titles = (stored ? await this.store.list() : []).map(({ title }) => title);
    titles.push(...[...this.chats.values()].map(({ feed }) => feed.state.title));
    const begin = (): Chat => {
      const fork = PairChat.fork(this.#ports(id, journal), origin);
      if (fork.feed.state.turns.length > 0) fork.rename(forkTitle(chat.feed.state.title, titles));
      return this.#register(fork);
    };
    return this.#sites.worktreeOf(chat.id) ? this.#inNewWorktree(id, chat.id, begin) : begin();
  }

  async deleteChat(id: string, { force = false } = {}): Promise<void> {
    const worktree = this.#sites.worktreeOf(id);
    if (worktree && !force) await this.#keeper.refuseLoss(worktree);
    await this.chats.get(id)?.close();
    await this.#closing.get(id);
    await (this.#unstored.delete(id) ? this.workspace.release(id) : this.#keeper.deleteChat(id, force));
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#opening.values(), ...this.#making]);
    await this.#tryAll([
      ...[...this.chats.values()].map((chat) => chat.close()),
      ...this.#closing.values(),
      ...this.#sites.all.map(({ agents }) => agents.close()),
      this.#keeper.close(),
    ]);
    await this.#tryAll([...this.#unstored].map((id) => this.workspace.release(id)));
    await this.#tryAll(this.#sites.close());
  }

  #inNewWorktree(id: string, originId: string | undefined, begin: () => Chat): Promise<Chat> {
    const making = this.#keeper.make(id, originId, begin);
    this.#making.add(making);
    return making.finally(() => this.#making.delete(making));
  }

  async #tryAll(closes: Promise<unknown>[]): Promise<void> {
    for (const result of await Promise.allSettled(closes)) {
      if (result.status === "rejected") this.options.log.info(`Closing failed: ${messageOf(result.reason)}`);
    }
  }

  #register(chat: Chat): Chat {
    this.chats.set(chat.id, chat);
    return chat;
  }

  #ports(id: string, journal: Journal): ChatPorts {
    const { options } = this.siteOf(id);
    const errors = options.editor?.errors;
    const { agents, workspace, permissions, sandboxes, repository } = this.siteOf(id);
    const sandbox = sandboxes.add(id, (text) => this.chats.get(id)?.notify("warning", text));
    const warn = warnOnce(() => this.chats.get(id));
    const worktree = this.#keeper.portOf(id);
    const stopWatching = worktree && workspace.onUserChange(() => void this.chats.get(id)?.worktree?.refresh());
    const open: ChatPorts["agents"]["open"] = (spec) => {
      const problem = worktree?.problem();
      if (problem) throw new AgentFailure(problem);
      return agents.open(spec, sandbox, warn);
    };
    return {
      id,
      journal,
      clock: options.clock ?? systemClock,
      rest: sandbox.rest,
      agents: { traits: (agent) => agents.traits(agent), open },
      files: workspace.filesFor(id),
      permissions: permissions.forChat(id),
      secrets: workspace.secrets,
      commands: new SiteCommands(this.siteOf(id), warn),
      setUp: setUpOf(this.siteOf(id)),
      touches: workspace.touches,
      prompts: this.#prompts,
      attended: options.attended,
      readonly: false,
      defaults: () => chatSettingsOf(options.config()),
      live: () => options.config(),
      saveDefault: (key, value) => options.saveDefault(key, value),
      checkModel: (agent, model) => agents.checkModel(agent, model),
      advise: (request, signal) =>
        askJev(request, { log: options.log, signal, env: options.env, fetch: options.fetch }),
      beforeTurn: async () => options.beforeTurn?.(options.roots),
      watchErrors: errors && (() => errors.watch()),
      repository,
      worktree,
      onClosing: (closed) => {
        const state = this.chats.get(id)?.feed.state;
        if (state?.ephemeral) this.#unstored.add(id);
        this.chats.delete(id);
        stopWatching?.();
        const isUnused = worktree && state?.turns.length === 0 && state.applies.length === 0;
        const ended = closed
          .finally(() => sandbox.close())
          .then(() => (isUnused ? this.#keeper.deleteUnused(id) : undefined));
        this.#closing.set(
          id,
          this.#tryAll([ended]).then(() => void this.#closing.delete(id)),
        );
      },
    };
  }
}
