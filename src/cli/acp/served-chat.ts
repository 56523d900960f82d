import {
  type PromptResponse,
  RequestError,
  type SessionModeState,
  type SessionUpdate,
} from "@agentclientprotocol/sdk/unstable";
import type { ChatEvent } from "../../fusion/model/events.ts";
import { proposedPlan } from "../../fusion/model/plan-mode.ts";
import type { QuestionEntry } from "../../fusion/model/state.ts";
import { addSpend, type Tokens, tokenCount } from "../../fusion/model/usage.ts";
import type { Chat, Conversation, DocumentCall, Message } from "../../fusion/pair/chat.ts";
import { submit } from "../../fusion/pair/commands.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { SerialQueue, unlessAborted } from "../../fusion/util/promises.ts";
import type { Host } from "../../host/contract.ts";
import { type Ending, exchange } from "../exchange.ts";
import { withGitMention } from "../mentions.ts";
import { GO_AHEAD, modesOf, setMode } from "./modes.ts";
import { type Asker, askClient } from "./questions.ts";
import { Updates } from "./updates.ts";

/** One chat, as the client sees it. It has a host of its own, since each session brings its folder and MCP servers. */
export class ServedChat {
  readonly host: Host;
  readonly #chat: Chat;
  readonly #asker: Asker;
  readonly #updates: Updates;
  readonly #asked = new Map<string, AbortController>();
  readonly #runs = new Set<Conversation>();
  readonly #announcing = new SerialQueue();
  #announced = "";
  #cancels = 0;

  /** Replays what the chat already holds, and then follows it. */
  constructor(host: Host, chat: Chat, asker: Asker) {
    this.host = host;
    this.#chat = chat;
    this.#asker = asker;
    this.#updates = new Updates((name) => host.workspace.absolute(name));
    for (const event of chat.feed.events) for (const update of this.#updates.of(event)) this.#send(update);
    let mode = this.modes.currentModeId;
    chat.feed.subscribe((event) => {
      const { currentModeId } = this.modes;
      if (currentModeId !== mode) this.#send({ sessionUpdate: "current_mode_update", currentModeId });
      mode = currentModeId;
      if (event.type === "options" && event.role === "lead" && this.#announced) this.#announce();
      this.#relay(chat, this.#updates, event);
    });
  }

  get modes(): SessionModeState {
    return modesOf(this.#chat.feed.state);
  }

  setMode(modeId: string): Promise<void> {
    return setMode(this.#chat, modeId);
  }

  /** Announces the commands and starts the agents. Call it only after the client has been told the session's id. */
  begin(): void {
    this.#announce({ documents: false });
    this.#announce();
    this.#chat.prepare();
  }

  /** A prompt that comes while another runs steers it, and both end together. */
  async prompt(message: Message): Promise<PromptResponse> {
    const cancels = this.#cancels;
    const before = this.#spent();
    const { state } = this.#chat.feed;
    const lastTurn = state.leadTurnKey;
    let ending = await exchange(this.#chat, async () => {
      const whole = await withGitMention(this.host, this.#chat, message);
      return this.#cancels > cancels ? undefined : submit(this.#chat, whole);
    });
    if (ending.type === "document") {
      ending = await this.#runDocument(ending.call, cancels).catch(
        (error): Ending => ({ type: "refused", message: messageOf(error) }),
      );
    }
    this.#announce();
    const cancelled = this.#cancels > cancels || ending.type === "stopped";
    if (!cancelled && "message" in ending) throw new RequestError(-32603, ending.message);
    // Not a permission request, which a client may grant without showing it to anyone.
    if (state.leadTurnKey !== lastTurn && proposedPlan(state))
      this.#send({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: `\n\n${GO_AHEAD}` } });
    const after = this.#spent();
    const usage = {
      inputTokens: after.input - before.input,
      outputTokens: after.output - before.output,
      cachedReadTokens: after.cacheRead - before.cacheRead,
      cachedWriteTokens: after.cacheWrite - before.cacheWrite,
      totalTokens: tokenCount(after) - tokenCount(before),
    };
    return { stopReason: cancelled ? "cancelled" : "end_turn", ...(usage.totalTokens > 0 && { usage }) };
  }

  async cancel(): Promise<void> {
    this.#cancels++;
    await Promise.all([this.#chat, ...this.#runs].map((conversation) => conversation.stop()));
  }

  /** Tells the client of the commands, if they have changed. */
  #announce(options?: { documents: boolean }): void {
    const announce = async (): Promise<void> => {
      const availableCommands = (await this.#chat.slash.list(options)).map(({ name, description, hint }) => ({
        name,
        description,
        input: hint ? { hint } : undefined,
      }));
      const announced = JSON.stringify(availableCommands);
      if (announced !== this.#announced) this.#send({ sessionUpdate: "available_commands_update", availableCommands });
      this.#announced = announced;
    };
    this.#announcing.run(announce).catch((error) => this.host.options.log.info(messageOf(error)));
  }

  /** The client sees the run's calls and questions, and then the rendered document. */
  async #runDocument(call: DocumentCall, cancels: number): Promise<Ending> {
    const [{ prepareCall }, { listProblems }] = await Promise.all([
      import("../doc.ts"),
      import("../../documents/problems.ts"),
    ]);
    const { run, start } = await prepareCall(async () => this.host, call);
    const updates = new Updates((name) => this.host.workspace.absolute(name), run.id);
    // The replies come with the document, and the session's title and usage stay the chat's.
    const isKept = ({ type }: ChatEvent): boolean => ["text", "title", "usage", "context"].includes(type);
    const unsubscribe = run.feed.subscribe((event) =>
      isKept(event) ? updates.of(event) : this.#relay(run, updates, event),
    );
    this.#runs.add(run);
    if (this.#cancels > cancels) await run.stop();
    const { status, text, failures } = await start().finally(() => {
      unsubscribe();
      this.#runs.delete(run);
    });
    this.#send({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: `\n\n${text}` } });
    if (status === "failed") return { type: status, message: listProblems(call.document, failures) };
    return { type: status === "stopped" ? status : "done" };
  }

  #relay(from: Conversation, updates: Updates, event: ChatEvent): void {
    for (const update of updates.of(event)) {
      // The client has already drawn what the user just wrote.
      if (update.sessionUpdate !== "user_message_chunk") this.#send(update);
    }
    if (event.type === "answer") this.#asked.get(event.id)?.abort();
    const entry = event.type === "question" && from.feed.state.questions.find(({ id }) => id === event.id);
    if (entry) void this.#ask(from, updates, entry);
  }

  #spent(): Tokens {
    const { lead, sidekick } = this.#chat.feed.state;
    return addSpend(lead.spend, sidekick.spend);
  }

  async #ask(from: Conversation, updates: Updates, entry: QuestionEntry): Promise<void> {
    const withdrawal = new AbortController();
    this.#asked.set(entry.id, withdrawal);
    const asking = askClient(this.#asker, entry.question, updates.questionCall(entry), withdrawal.signal);
    // If the client fails to put the question to the user, the answer is no.
    const answer = await unlessAborted(asking, withdrawal.signal).catch(() => undefined);
    this.#asked.delete(entry.id);
    from.answer(entry.id, answer);
  }

  #send(update: SessionUpdate): void {
    const { client, sessionId } = this.#asker;
    // This fails only when the connection has closed, which ends the program.
    client.notify("session/update", { sessionId, update }).catch(() => {});
  }
}
