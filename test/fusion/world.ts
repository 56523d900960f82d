import assert from "node:assert/strict";
import { Touches } from "../../src/fusion/changes/touches.ts";
import type { ChatEvent } from "../../src/fusion/model/events.ts";
import { type ChatSettings, type Config, chatSettingsOf } from "../../src/fusion/model/settings.ts";
import type { PermissionRequest } from "../../src/fusion/model/tool-call.ts";
import { PairChat } from "../../src/fusion/pair/pair-chat.ts";
import type {
  Agent,
  AgentSettings,
  AgentSpec,
  AgentTraits,
  OwnCommand,
  PromptPart,
  Turn,
} from "../../src/fusion/ports/agent.ts";
import { AgentFailure } from "../../src/fusion/ports/agent-failure.ts";
import { type ChatPorts, PROMPT_NAMES, type Prompts } from "../../src/fusion/ports/chat-ports.ts";
// Loaded up front, since a fake clock does not wait for the disk.
import "../../src/fusion/shell/parse.ts";
import { memoryJournal } from "../../src/store/memory-journal.ts";

export const settle = () => new Promise(setImmediate);

const textOf = (parts: PromptPart[]) => parts.map((part) => (part.type === "text" ? part.text : "[image]")).join("\n");

export class FakeClock {
  time = 0;
  readonly timers = new Set<{ due: number; run(): void }>();

  now = () => this.time;

  after = (ms: number, run: () => void) => {
    const timer = { due: this.time + ms, run };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  };

  async advance(ms: number) {
    const end = this.time + ms;
    const earliest = () => [...this.timers].sort((a, b) => a.due - b.due).find(({ due }) => due <= end);
    for (;;) {
      // A timer that is due may overtake work in flight; idle time may not.
      const next = earliest() ?? (await settle().then(earliest));
      if (!next) break;
      this.timers.delete(next);
      this.time = Math.max(this.time, next.due);
      next.run();
      await settle();
    }
    this.time = end;
  }
}

type Ending = "done" | "cancelled" | Error;

/** An agent that does nothing until the test moves it, and keeps to the contract of `Agent`. */
export class Puppet implements Agent {
  /** Every text that has reached its context, over all of its sessions. */
  readonly context: string[] = [];
  readonly prompts: string[] = [];
  readonly specs: AgentSpec[] = [];
  readonly configured: object[] = [];
  overlaps = 0;
  steerable = true;
  turn?: { text: string; signal: AbortSignal; accepted: boolean; end(ending: Ending): void };
  /** The check that is running. `printed` is its output if it is killed. */
  check?: { command: string; printed?: string; end(exitCode: number, output?: string): void };
  readonly usable = true;
  /** What it was last started with. */
  settings?: AgentSettings;
  #core?: Turn;
  #held: { text: string; settle(delivered: boolean): void }[] = [];
  #calls = 0;
  readonly #clock: FakeClock;

  constructor(clock: FakeClock) {
    this.#clock = clock;
  }

  get spec() {
    const spec = this.specs.at(-1);
    assert.ok(spec, "no session was opened");
    return spec;
  }

  async start(settings: AgentSettings) {
    this.settings = settings;
    return this.spec.resume !== undefined;
  }

  permit(request: PermissionRequest) {
    return this.#core!.permit(request, new AbortController().signal);
  }

  prompt(parts: PromptPart[], core: Turn) {
    const { signal } = core;
    if (this.turn || this.check) this.overlaps++;
    signal.throwIfAborted();
    this.#core = core;
    const { promise, resolve, reject } = Promise.withResolvers<"done" | "cancelled">();
    let cancelKill = () => {};
    const onAbort = () => {
      cancelKill = this.#clock.after(5000, () => this.obeyCancel());
    };
    signal.addEventListener("abort", onAbort);
    const end = (ending: Ending) => {
      const accepted = this.turn?.accepted;
      if (accepted) core.accept();
      signal.removeEventListener("abort", onAbort);
      cancelKill();
      this.turn = undefined;
      for (const held of this.#held.splice(0)) held.settle(false);
      if (ending instanceof Error) reject(ending);
      else if (ending === "cancelled" && !accepted) reject(new AgentFailure("It was ended."));
      else resolve(ending);
    };
    this.prompts.push(textOf(parts));
    this.turn = { text: textOf(parts), signal, accepted: false, end };
    return promise;
  }

  steer(parts: PromptPart[]) {
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const queued = this.steerable && this.turn?.accepted === true;
    if (queued) this.#held.push({ text: textOf(parts), settle: resolve });
    else resolve(false);
    return { queued: Promise.resolve(queued), delivered: promise };
  }

  async configure(settings: { model?: string | null }) {
    if (settings.model === "refused") throw new Error("No such model.");
    if (Object.keys(settings).length > 0) this.configured.push(settings);
  }

  async runCommand(call: OwnCommand, turn: Turn) {
    const decision = await turn.permitAction(call, turn.signal);
    if (!decision.allowed) throw new Error(decision.reason);
    turn.signal.throwIfAborted();
    if (this.turn || this.check) this.overlaps++;
    const { promise, resolve } = Promise.withResolvers<{ exitCode: number; output: string }>();
    const kill = () => end(137, this.check?.printed);
    const end = (exitCode: number, output = "") => {
      turn.signal.removeEventListener("abort", kill);
      this.check = undefined;
      resolve({ exitCode, output });
    };
    turn.signal.addEventListener("abort", kill);
    this.check = { command: call.command, end };
    return promise;
  }

  async compact() {
    this.spec.client.update({ type: "compacted" });
  }

  async close() {
    this.turn?.end("cancelled");
  }

  accept() {
    if (!this.turn || this.turn.accepted) return;
    this.turn.accepted = true;
    this.context.push(this.turn.text);
  }

  say(text: string) {
    this.accept();
    if (this.turn) this.spec.client.update({ type: "text", text });
  }

  /** One finished tool call, and the boundary after it. */
  work(fields: object = {}) {
    if (!this.turn) return;
    this.accept();
    const call = { id: `call${this.#calls++}`, title: "Read", kind: "read", status: "done", locations: [] } as const;
    this.spec.client.update({ type: "tool", call: { ...call, locations: [], ...fields } });
    this.boundary();
    this.spec.client.update({ type: "round" });
  }

  boundary() {
    for (const held of this.#held.splice(0)) {
      this.context.push(held.text);
      held.settle(true);
    }
  }

  finish(text = "Done.") {
    this.say(text);
    this.turn?.end("done");
  }

  crash() {
    this.turn?.end(new AgentFailure("It crashed."));
  }

  obeyCancel() {
    if (this.turn?.signal.aborted) this.turn.end("cancelled");
  }
}

const BUILT_IN: AgentTraits = {
  label: "Puppet",
  lifetime: "durable",
  blockSeconds: 50,
  asksBeforeChanges: true,
  actsThroughFusion: true,
  forksMidPrompt: true,
  listsOwnModels: false,
};

const TRAITS: Record<string, AgentTraits> = {
  builtin: BUILT_IN,
  outside: { ...BUILT_IN, label: "Outside", actsThroughFusion: false, forksMidPrompt: false, asksBeforeChanges: false },
  passing: { ...BUILT_IN, label: "Passing", lifetime: "invocation", actsThroughFusion: false, forksMidPrompt: false },
};

/** A chat with a fake clock and puppets in both roles, for exact control over the order of things. */
export class World {
  readonly clock = new FakeClock();
  readonly lead = new Puppet(this.clock);
  readonly sidekick = new Puppet(this.clock);
  readonly stored: ChatEvent[] = [];
  readonly defaults: Partial<ChatSettings>;
  readonly ports: ChatPorts;
  readonly live: Pick<Config, "check" | "strategy"> = { check: null, strategy: "lead" };
  snapshotMs = 0;
  chat: PairChat;

  constructor(defaults: Partial<ChatSettings> = {}, ports: Partial<ChatPorts> = {}) {
    this.defaults = { ...defaults };
    this.ports = {
      id: "chat",
      clock: this.clock,
      agents: {
        traits: (name) => TRAITS[name] ?? assert.fail(`There is no agent named "${name}".`),
        open: (spec) => {
          this[spec.role].specs.push(spec);
          return this[spec.role];
        },
      },
      journal: {
        ...memoryJournal(),
        append: (event) => void this.stored.push(structuredClone(event)),
        contextDir: (role, chat = "chat") => `${chat}/${role}`,
      },
      files: {
        prepare() {},
        snapshot: async () => {
          if (this.snapshotMs > 0) await new Promise<void>((resolve) => this.clock.after(this.snapshotMs, resolve));
          return "snapshot";
        },
        compare: async () => [],
        amend: async (before) => before,
        texts: async () => undefined,
        patch: async () => undefined,
        name: (path) => path,
        contains: () => true,
      },
      permissions: {
        judge: async () => ({ type: "ask", reason: "Always." }),
        onlyReads: async () => false,
        remember: async () => {},
      },
      touches: new Touches(
        this.clock,
        { changedAt: () => 0, createdAt: () => 0, eventAt: () => 0, noteRemovals() {} },
        () => undefined,
      ),
      prompts: Object.fromEntries(PROMPT_NAMES.map((name) => [name, `<${name}>`])) as Prompts,
      attended: true,
      readonly: false,
      defaults: () => chatSettingsOf(this.defaults),
      live: () => this.live,
      saveDefault: async (key, value) => void Object.assign(this.defaults, { [key]: value }),
      checkModel: async () => {},
      advise: async () => false,
      beforeTurn: async () => {},
      onClosing() {},
      ...ports,
    };
    this.chat = PairChat.create(this.ports);
  }

  get state() {
    return this.chat.feed.state;
  }

  get tools() {
    const { tools } = this.lead.spec;
    assert.ok(tools, "the lead has no tools");
    return tools;
  }

  /** Sends a message and lets the lead start on it. */
  async start(text = "Go") {
    this.chat.send({ text });
    await settle();
    this.lead.accept();
  }

  /** The reply is in a box, since awaiting it would wait for the report. */
  async dispatch(message: string, block = true, signal = new AbortController().signal) {
    const reply = this.tools.sidekick({ message, block }, signal).then(({ text }) => text);
    await settle();
    return { reply };
  }

  /** Opens what was stored, as a host does after the last one was killed. */
  async reopen() {
    this.lead.turn = undefined;
    this.sidekick.turn = undefined;
    this.clock.timers.clear();
    this.chat = await PairChat.open(this.ports, structuredClone(this.stored));
  }
}
