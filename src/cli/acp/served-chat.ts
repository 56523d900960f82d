import {
  type PromptResponse,
  RequestError,
  type SessionModeState,
  type SessionUpdate,
} from "@agentclientprotocol/sdk/unstable";
import { COMMANDS } from "../../fusion/model/command-list.ts";
import { proposedPlan } from "../../fusion/model/plan-mode.ts";
import type { QuestionEntry } from "../../fusion/model/state.ts";
import { addSpend, type Tokens, tokenCount } from "../../fusion/model/usage.ts";
import type { Chat, Message } from "../../fusion/pair/chat.ts";
import { submit } from "../../fusion/pair/commands.ts";
import { unlessAborted } from "../../fusion/util/promises.ts";
import type { Host } from "../../host/contract.ts";
import { exchange } from "../exchange.ts";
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
      for (const update of this.#updates.of(event)) {
        // The client has already drawn what the user just wrote.
        if (update.sessionUpdate !== "user_message_chunk") this.#send(update);
      }
      if (event.type === "answer") this.#asked.get(event.id)?.abort();
      const entry = event.type === "question" && chat.feed.state.questions.find(({ id }) => id === event.id);
      if (entry) void this.#ask(entry);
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
    const availableCommands = COMMANDS.map(({ name, description, takesRole, argument }) => {
      const hint = [takesRole && "[lead|sidekick]", argument?.hint].filter(Boolean).join(" ");
      return { name, description, input: hint ? { hint } : undefined };
    });
    this.#send({ sessionUpdate: "available_commands_update", availableCommands });
    this.#chat.prepare();
  }

  /** A prompt that comes while another runs steers it, and both end together. */
  async prompt(message: Message): Promise<PromptResponse> {
    const cancels = this.#cancels;
    const before = this.#spent();
    const { state } = this.#chat.feed;
    const lastTurn = state.leadTurnKey;
    const ending = await exchange(this.#chat, () => submit(this.#chat, message));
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

  cancel(): Promise<void> {
    this.#cancels++;
    return this.#chat.stop();
  }

  #spent(): Tokens {
    const { lead, sidekick } = this.#chat.feed.state;
    return addSpend(lead.spend, sidekick.spend);
  }

  async #ask(entry: QuestionEntry): Promise<void> {
    const withdrawal = new AbortController();
    this.#asked.set(entry.id, withdrawal);
    const asking = askClient(this.#asker, entry.question, this.#updates.questionCall(entry), withdrawal.signal);
    // If the client fails to put the question to the user, the answer is no.
    const answer = await unlessAborted(asking, withdrawal.signal).catch(() => undefined);
    this.#asked.delete(entry.id);
    this.#chat.answer(entry.id, answer);
  }

  #send(update: SessionUpdate): void {
    const { client, sessionId } = this.#asker;
    // This fails only when the connection has closed, which ends the program.
    client.notify("session/update", { sessionId, update }).catch(() => {});
  }
}
