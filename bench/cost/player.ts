import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Role } from "../../src/fusion/model/roles.ts";
import type { ModelRequest, Reply } from "../../test/support/model/server.ts";
import type { ToolCall } from "../../test/support/model/types.ts";
import type { Action, Need } from "./actions.ts";
import type { Clock } from "./clock.ts";
import { type Dialect, type Harness, WAIT } from "./harness.ts";
import { git, SLOW_COMMAND_DONE } from "./repository.ts";
import { Speaker } from "./speaker.ts";
import { tokensIn } from "./tokens.ts";
import { type Closing, type Handoff, isHandoff, type Turn } from "./workloads.ts";

/** A model call and its tool take this long, beyond the time that its output takes. */
const CALL_SECONDS = 3;
const TOKENS_A_SECOND = 80;

/** Who is speaking, and the words that it works from, which no tool can bring back. */
interface Part {
  role: Role;
  dialect: Dialect;
  orders: string;
}

/** Plays the model's side of a workload. It decides the same in every arm, from what each request really holds. */
export class Player {
  readonly speakers: Record<Role, Speaker> = { lead: new Speaker(), sidekick: new Speaker() };
  /** Lead requests that came before the report and could only wait again. */
  polls = 0;
  /** Model calls that fetched text which the request lacked, reviews included. */
  readonly fetches: Record<Role, number> = { lead: 0, sidekick: 0 };
  readonly #clock: Clock;
  readonly #root: string;
  #current: string[] = [];

  constructor(clock: Clock, root: string) {
    this.#clock = clock;
    this.#root = root;
  }

  /** A summary keeps the request, brief and report in hand, as far as its writer can see them. */
  summarise(request: ModelRequest, filler: string): string {
    return [filler, ...this.#current.filter((text) => request.text.includes(text))].join("\n");
  }

  async play(harness: Harness, turn: Turn): Promise<void> {
    await this.#clock.pass(turn.pauseSeconds);
    this.#current = [turn.request];
    await Promise.all([harness.send(turn.request), this.#lead(harness, turn)]);
  }

  async #lead({ lead: dialect, sidekick }: Harness, turn: Turn): Promise<void> {
    const lead: Part = { role: "lead", dialect, orders: turn.request };
    for (const step of turn.steps) {
      if (!isHandoff(step)) await this.#act(lead, step);
      else if (sidekick) await this.#handOff(lead, sidekick, step);
      else for (const action of step.actions) await this.#act(lead, action);
    }
    await this.#close(lead, turn.answer);
  }

  async #handOff(lead: Part, sidekick: NonNullable<Harness["sidekick"]>, handoff: Handoff): Promise<void> {
    const { brief, actions, summary, review } = handoff;
    const request = await this.#rely(lead, []);
    this.#current = [lead.orders, brief, summary.text];
    // So that `git diff` shows this handoff alone.
    git(this.#root, "add", "--all");
    await this.#say("lead", "", [sidekick.handOff(brief, request)]);

    const work = async (): Promise<void> => {
      const part: Part = { role: "sidekick", dialect: sidekick.dialect, orders: brief };
      for (const action of actions) await this.#act(part, action);
      await this.#close(part, summary);
    };
    const wait = async (): Promise<void> => {
      while (!(await this.speakers.lead.request()).text.includes(summary.text)) {
        this.polls++;
        await this.speakers.lead.answer(WAIT);
      }
    };
    await Promise.all([work(), wait()]);
    await this.#rely(lead, review);
  }

  async #act(part: Part, { needs, text, tool, seconds }: Action): Promise<void> {
    await this.#rely(part, needs);
    await this.#say(part.role, text, [part.dialect(tool)]);
    if (seconds) {
      await this.#clock.pass(seconds);
      writeFileSync(join(this.#root, SLOW_COMMAND_DONE), "");
    }
  }

  async #close(part: Part, { needs, text }: Closing): Promise<void> {
    await this.#rely(part, needs);
    await this.#say(part.role, text, []);
  }

  /** Fetches, at the arm's expense, whatever the next decision needs and the request lacks. */
  async #rely({ role, dialect, orders }: Part, needs: Need[]): Promise<ModelRequest> {
    for (let attempt = 0; ; attempt++) {
      const request = await this.speakers[role].request();
      const missing = [{ text: orders, recover: [] }, ...needs].filter(({ text }) => !request.text.includes(text));
      if (missing.length === 0) return request;
      const tools = missing.map(({ text, recover }) => {
        const tool = recover[attempt];
        if (!tool) throw new Error(`The ${role}'s request lacks: ${text}\nIt ends with: ${request.latest.slice(-600)}`);
        return [JSON.stringify(tool), dialect(tool)] as const;
      });
      this.fetches[role]++;
      await this.#say(role, "", [...new Map(tools).values()]);
    }
  }

  /** Resolves when the reply has been streamed, which takes simulated time. */
  async #say(role: Role, text: string, calls: ToolCall[]): Promise<void> {
    const seconds = CALL_SECONDS + tokensIn(text + JSON.stringify(calls.map(({ args }) => args))) / TOKENS_A_SECOND;
    const said = Promise.withResolvers<void>();
    const clock = this.#clock;
    async function* stream(): AsyncIterable<string> {
      await clock.pass(seconds);
      said.resolve();
      yield text;
    }
    const reply: Reply = { text: stream(), calls };
    await this.speakers[role].answer(reply);
    await said.promise;
  }
}
