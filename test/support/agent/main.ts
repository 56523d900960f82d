/** The scripted agent's program. It is started by the module that `scriptedAgent` writes. */
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type Json, textOf } from "./messages.ts";
import type { Script } from "./script.ts";
import { type Session, Turn } from "./turn.ts";
import { Wire } from "./wire.ts";

type Handlers = Record<string, ((params: Json) => unknown) | false | undefined>;

export async function runAgent(dir: string, script: Script): Promise<void> {
  const wire = new Wire(dir, script.bytewise === true);
  const handlers = new Agent(wire, script).handlers();
  wire.record({ type: "start", args: process.argv.slice(2), cwd: process.cwd(), env: process.env });
  process.stdout.on("error", () => {});
  if (script.stubborn) {
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});
    setTimeout(() => process.exit(), 600_000);
  }
  await script.start?.(wire);

  async function receive({ id, method, params }: Json): Promise<void> {
    wire.record({ type: "received", method, params });
    if (script.silent) return;
    const usual = async () => (handlers[method] || fail(-32601, `Method not found: ${method}`))(params);
    const response = await (async () =>
      script.on?.[method] ? script.on[method](params, { wire, data: script.data, usual }) : usual())().then(
      (result) => ({ result: result ?? {} }),
      ({ code, message, data }) => ({ error: { code: Number.isInteger(code) ? code : -32603, message, data } }),
    );
    if (id !== undefined) await wire.send({ id, ...response });
  }

  createInterface({ input: process.stdin })
    .on("line", (line) => {
      const message = JSON.parse(line);
      if (message.method) void receive(message);
      else wire.takeAnswer(message);
    })
    .on("close", () => script.stubborn || process.exit());
}

function fail(code: number, message: string): never {
  throw Object.assign(new Error(message), { code });
}

class Agent {
  readonly #wire: Wire;
  readonly #script: Script;
  readonly #sessions = new Map<string, Session>();
  readonly #running = new Map<string, { turn: Turn; response: Promise<Json> }>();
  #authenticated = false;

  constructor(wire: Wire, script: Script) {
    this.#wire = wire;
    this.#script = script;
  }

  handlers(): Handlers {
    const { load = true, http = true, resume, fork, steering, auth } = this.#script;
    return {
      initialize: () => ({
        protocolVersion: 1,
        agentInfo: { name: "scripted-agent", version: "1.0.0" },
        agentCapabilities: {
          loadSession: load,
          promptCapabilities: { image: true, embeddedContext: true },
          mcpCapabilities: { http },
          sessionCapabilities: { ...(resume && { resume: {} }), ...(fork && { fork: {} }) },
        },
        authMethods: auth ? (auth.methods ?? [{ id: "scripted", name: "Scripted sign-in" }]) : [],
        ...(steering && { _meta: { steering: { supported: true } } }),
      }),
      authenticate: () => {
        this.#authenticated = true;
      },
      "session/new": (params) => this.#open(randomUUID(), params, []),
      "session/load": load && ((params) => this.#load(params)),
      "session/resume": resume && ((params) => this.#open(params.sessionId, params, this.#stored(params.sessionId))),
      "session/fork": fork && ((params) => this.#open(randomUUID(), params, this.#stored(params.sessionId))),
      "session/set_mode": ({ sessionId, modeId }) => {
        if (!this.#script.modes?.availableModes.some(({ id }) => id === modeId)) fail(-32602, `No mode ${modeId}`);
        this.#session(sessionId).mode = modeId;
      },
      "session/set_config_option": (params) => this.#setOption(params),
      "session/prompt": (params) => this.#prompt(params),
      "session/cancel": ({ sessionId }) => this.#running.get(sessionId)?.turn.cancel(),
      "_session/steering":
        steering &&
        (({ sessionId, prompt }) => {
          const running = this.#running.get(sessionId) ?? fail(-32600, "No turn is running");
          running.turn.steering.push(textOf(prompt));
          return { outcome: "injected" };
        }),
    };
  }

  #requireSignIn(step: "session" | "prompt"): void {
    const signedIn = this.#authenticated || this.#wire.isOpen("signed-in");
    if (this.#script.auth?.at === step && !signedIn) fail(-32000, "Authentication required");
  }

  #session(id: string): Session {
    return this.#sessions.get(id) ?? fail(-32002, `Session ${id} is not open`);
  }

  #fileOf(id: string): string {
    return join(this.#wire.dir, `session-${id}.jsonl`);
  }

  #stored(id: string): Session["history"] {
    if (!existsSync(this.#fileOf(id))) fail(-32002, `Session ${id} was not found`);
    return readFileSync(this.#fileOf(id), "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  #open(id: string, { cwd, mcpServers = [] }: Json, history: Session["history"]): Json {
    this.#requireSignIn("session");
    const { modes, configOptions, commands } = this.#script;
    const options = Object.fromEntries((configOptions ?? []).map((option) => [option.id, option.currentValue]));
    this.#sessions.set(id, { id, cwd, mcpServers, history, mode: modes?.currentModeId, options, mcp: new Map() });
    this.#wire.record({ type: "session", sessionId: id });
    writeFileSync(this.#fileOf(id), history.map((turn) => `${JSON.stringify(turn)}\n`).join(""));
    if (commands) {
      const update = { sessionUpdate: "available_commands_update", availableCommands: commands };
      setImmediate(() => void this.#wire.notify("session/update", { sessionId: id, update }));
    }
    return { sessionId: id, modes, configOptions };
  }

  async #load(params: Json): Promise<Json> {
    this.#requireSignIn("session");
    const { sessionId } = params;
    const history = this.#stored(sessionId);
    const replay = (sessionUpdate: string, text: string) =>
      this.#wire.notify("session/update", { sessionId, update: { sessionUpdate, content: { type: "text", text } } });
    for (const { prompt, reply } of history) {
      await replay("user_message_chunk", prompt);
      await replay("agent_message_chunk", reply);
    }
    return this.#open(sessionId, params, history);
  }

  #setOption({ sessionId, configId, value }: Json): Json {
    const { options } = this.#session(sessionId);
    const all: Json[] = this.#script.configOptions ?? [];
    const option = all.find(({ id }) => id === configId) ?? fail(-32602, `No option ${configId}`);
    const choices = option.options?.flatMap((entry: Json) => entry.options ?? entry);
    if (choices?.every((choice: Json) => choice.value !== value)) fail(-32602, `No value ${value} for ${configId}`);
    options[configId] = value;
    return { configOptions: all.map((each) => ({ ...each, currentValue: options[each.id] })) };
  }

  async #prompt({ sessionId, prompt }: Json): Promise<Json> {
    this.#requireSignIn("prompt");
    const session = this.#session(sessionId);
    const { secondPrompt = "cancels" } = this.#script;
    for (let other = this.#running.get(sessionId); other; other = this.#running.get(sessionId)) {
      if (secondPrompt === "joins") {
        other.turn.steering.push(textOf(prompt));
        return other.response;
      }
      if (secondPrompt === "cancels") other.turn.cancel();
      await Promise.allSettled([other.response]);
    }
    const counter = join(this.#wire.dir, "prompt-count");
    appendFileSync(counter, ".");
    const turn = new Turn(this.#wire, this.#script, session, prompt, statSync(counter).size - 1);
    const cancelled = new Promise((resolve) => {
      turn.signal.addEventListener("abort", () => resolve({ ...turn.response, stopReason: "cancelled" }));
    });
    const response = Promise.race([cancelled, this.#play(turn)]).finally(() => {
      this.#running.delete(sessionId);
      const record = { prompt: turn.text, reply: turn.reply };
      session.history.push(record);
      appendFileSync(this.#fileOf(sessionId), `${JSON.stringify(record)}\n`);
    });
    this.#running.set(sessionId, { turn, response });
    return response;
  }

  async #play(turn: Turn): Promise<Json> {
    const turns = [this.#script.turns ?? "Done."].flat();
    const step = turns[Math.min(turn.index, turns.length - 1)];
    await this.#script.beforeTurn?.(turn);
    const result = typeof step === "function" ? await step(turn) : step;
    if (typeof result === "string") await turn.say(result);
    return { stopReason: "end_turn", ...turn.response, ...(typeof result === "object" && result) };
  }
}
