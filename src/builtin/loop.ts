import type { StopReason } from "@agentclientprotocol/sdk/unstable";
import type { AssistantMessage, AssistantMessageEvent, ToolCall, UserMessage } from "@earendil-works/pi-ai";
import { raceWithAbortSignal } from "@earendil-works/pi-ai/utils/abort";
import { SerialQueue } from "../fusion/util/promises.ts";
import { unfitFor } from "./context/fit.ts";
import { resultOf, toolCallsOf } from "./context/history.ts";
import type { Exchange, ModelChoice, RequestBuilder } from "./context/requests.ts";
import { getAnswer } from "./models/answers.ts";
import { ContextOverflow, Halted, passGate, RequestRefused } from "./models/call.ts";
import type { Endpoint } from "./models/directory.ts";
import { RuleKeeper } from "./rule-keeper.ts";
import { onlyLooks } from "./tools/toolbox.ts";

const MOST_AT_ONCE = 8;
const CUT_OFF = "Not run: the answer reached the output limit, so the arguments may be cut off. Send less at a time.";

interface Steer {
  id: string;
  content: UserMessage["content"];
}

/** One prompt, from the user's message to the model's last answer. */
export class AgentLoop {
  latest: Exchange | undefined;
  private readonly requests: RequestBuilder;
  private readonly rules: RuleKeeper;
  private readonly choose: () => Promise<ModelChoice>;
  private readonly signal: AbortSignal;
  /** Absent once the turn takes no more. What is left in it is never delivered. */
  private steers: Steer[] | undefined = [];
  /** A prompt that fails before the model has begun to answer is taken back. */
  private retractable = true;
  private endpoint: Endpoint | undefined;
  private readonly refreshes = new SerialQueue();

  constructor(requests: RequestBuilder, choose: () => Promise<ModelChoice>, signal: AbortSignal) {
    this.requests = requests;
    this.rules = new RuleKeeper(requests);
    this.choose = choose;
    this.signal = signal;
  }

  /** Returns false if it is too late, or if the message may not fit: as a prompt of its own it can be refused. */
  steer(steer: Steer): boolean {
    if (this.endpoint && unfitFor(this.endpoint, steer.content)) return false;
    return !this.signal.aborted && this.steers?.push(steer) !== undefined;
  }

  async run(prompt: UserMessage["content"]): Promise<StopReason> {
    const { requests } = this;
    requests.addPrompt(prompt);
    try {
      this.endpoint = (await this.choose()).endpoint;
      const unfit = unfitFor(this.endpoint, prompt);
      if (unfit) throw unfit;
      await this.rules.notice(prompt);
      return await this.untilDone();
    } catch (error) {
      if (this.signal.aborted || error instanceof Halted) {
        requests.checkpoint();
        return "cancelled";
      }
      if (this.retractable) requests.parts.store.append({ type: "retracted" });
      else requests.checkpoint();
      throw error;
    } finally {
      this.steers = undefined;
      await this.refreshes.drained;
    }
  }

  private async untilDone(): Promise<StopReason> {
    const { requests, signal } = this;
    const { peer, toolbox } = requests.parts;
    for (;;) {
      await raceWithAbortSignal(toolbox.connect(), signal);
      toolbox.reportProblems();
      const choice = await this.choose();
      await requests.tidy(choice, signal);
      this.latest = await this.ask(choice);
      const { answer } = this.latest;
      if (signal.aborted) this.keepText(answer);
      signal.throwIfAborted();
      this.keepPrompt();
      requests.add(answer);
      requests.reportSize(choice);
      const usedTools = toolCallsOf(answer).length > 0;
      if (usedTools) await this.runTools(this.latest, choice);
      signal.throwIfAborted();
      requests.checkpoint();
      if (usedTools) peer.tell({ type: "round" });
      if (usedTools || this.steers?.length) continue;
      this.steers = undefined;
      if (answer.stopReason !== "length") return "end_turn";
      peer.tell({ type: "notice", level: "warning", text: "The answer was cut off at the model's output limit." });
      return "end_turn";
    }
  }

  private async ask(choice: ModelChoice): Promise<Exchange> {
    const { requests, signal } = this;
    const { peer } = requests.parts;
    for (let compacted = false; ; ) {
      await passGate(peer, signal);
      await this.deliverSteers();
      this.rules.deliver(choice);
      requests.addServerNews();
      const request = requests.request(choice);
      try {
        return { request, answer: await getAnswer({ ...request, onEvent: (event) => this.show(event) }, peer, signal) };
      } catch (error) {
        if (error instanceof RequestRefused && requests.repair(error.reason)) continue;
        if (!(error instanceof ContextOverflow) || compacted) throw error;
        compacted = true;
        if (!(await requests.compact(choice, "overflow", signal))) throw error;
        peer.tell({ type: "notice", level: "info", text: "The context overflowed, so it was compacted. Retrying." });
      }
    }
  }

  private keepPrompt(): void {
    if (this.retractable) this.requests.parts.peer.accepted();
    this.retractable = false;
  }

  private async deliverSteers(): Promise<void> {
    const steers = this.steers?.splice(0) ?? [];
    for (const { id, content } of steers) {
      this.requests.addPrompt(content);
      this.keepPrompt();
      this.requests.parts.peer.steered(id);
    }
    for (const { content } of steers) await this.rules.notice(content);
  }

  private show(event: AssistantMessageEvent): void {
    if (!event.type.endsWith("_delta") && event.type !== "toolcall_end") return;
    const { peer, store } = this.requests.parts;
    // From its first output on, a new session can be found again after a crash.
    if (this.retractable && store.history.prompts.length === 1) this.requests.checkpoint();
    this.keepPrompt();
    if (event.type !== "text_delta" && event.type !== "thinking_delta") return;
    const sessionUpdate = event.type === "text_delta" ? "agent_message_chunk" : "agent_thought_chunk";
    peer.show({ sessionUpdate, content: { type: "text", text: event.delta } });
  }

  /** The user has read what was said before the cancel, so the model should know of it. */
  private keepText(answer: AssistantMessage): void {
    const content = answer.content.flatMap((block) =>
      block.type === "text" && block.text.trim() ? [{ type: "text" as const, text: block.text }] : [],
    );
    if (content.length > 0) this.requests.add({ ...answer, content, stopReason: "stop" });
  }

  private async runTools(exchange: Exchange, choice: ModelChoice): Promise<void> {
    const { requests, signal } = this;
    const calls = toolCallsOf(exchange.answer);
    if (exchange.answer.stopReason === "length") {
      for (const call of calls) requests.add(resultOf(call, [{ type: "text", text: CUT_OFF }], true));
      return;
    }
    const room = requests.roomForResults(choice, calls.length);
    for (const batch of inBatches(calls)) {
      const done = new AbortController();
      void this.refreshes.run(() => requests.keepAlive(exchange, done.signal, signal));
      const running = batch.map((call) =>
        this.rules.guard(call, exchange.request.context, () => requests.parts.toolbox.call(call, room, signal)),
      );
      for (const result of running) requests.add(await result);
      done.abort();
    }
  }
}

/** Neighbours that only look run together. Any other call runs alone, since the next may rely on what it changes. */
function inBatches(calls: ToolCall[]): ToolCall[][] {
  const batches: ToolCall[][] = [];
  for (const call of calls) {
    const last = batches.at(-1);
    if (last && last.length < MOST_AT_ONCE && [...last, call].every(onlyLooks)) last.push(call);
    else batches.push([call]);
  }
  return batches;
}
