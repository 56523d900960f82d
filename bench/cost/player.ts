import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Role } from "../../src/fusion/model/roles.ts";
import type { ModelRequest, Reply } from "../../test/support/model/server.ts";
import type { ToolCall } from "../../test/support/model/types.ts";
import { type Action, decisionOf, type Need, type Tool, thoughtBefore } from "./actions.ts";
import type { Clock } from "./clock.ts";
import type { Repair } from "./flaws.ts";
import { type Dialect, type Harness, WAIT } from "./harness.ts";
import { CHECK, git, SLOW_COMMAND_DONE } from "./repository.ts";
import { Speaker } from "./speaker.ts";
import { tokensIn } from "./tokens.ts";
import { type Closing, type Handoff, isHandoff, reviewOf, type Turn } from "./workloads.ts";

/** A model call and its tool take this long, beyond the time that its output takes. */
const CALL_SECONDS = 3;
const TOKENS_A_SECOND = 80;

const RUN_CHECK: Tool = { name: "run", command: CHECK };

type Sidekick = NonNullable<Harness["sidekick"]>;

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
    const { lead: dialect, sidekick } = harness;
    const lead: Part = { role: "lead", dialect, orders: turn.request };
    if (sidekick?.first) this.#beginDiff();
    const playing = sidekick?.first ? this.#sidekickFirst(lead, sidekick, turn) : this.#lead(lead, sidekick, turn);
    const ended = harness.send(turn.request);
    await Promise.all([ended, playing.then(() => this.speakers.lead.acknowledgeUntil(ended))]);
  }

  async #lead(lead: Part, sidekick: Sidekick | undefined, turn: Turn): Promise<void> {
    for (const step of turn.steps) {
      if (!isHandoff(step)) await this.#act(lead, step);
      else if (sidekick) await this.#handOff(lead, sidekick, step);
      else await this.#alone(lead, step);
    }
    await this.#close(lead, turn.answer);
  }

  /** The check goes with the last step of each attempt, so it takes no call of its own. */
  async #alone(lead: Part, { actions, repair }: Handoff): Promise<void> {
    const attempt = async (steps: Action[]): Promise<void> => {
      for (const action of steps) await this.#act(lead, action, action === steps.at(-1) ? [RUN_CHECK] : []);
    };
    await attempt(actions);
    if (!repair) return;
    await this.#rely(lead, [repair.failure]);
    await attempt(repair.actions);
  }

  async #handOff(lead: Part, sidekick: Sidekick, { brief, actions, summary, repair }: Handoff): Promise<void> {
    const { dialect, handOff, sendBack } = sidekick;
    const part: Part = { role: "sidekick", dialect, orders: brief };
    const review = reviewOf(actions);
    const mended = repair ? `${repair.words} ${summary.text}` : summary.text;
    const request = await this.#rely(lead, []);
    this.#current = [lead.orders, brief, summary.text, mended];
    this.#beginDiff();
    await this.#say("lead", "", [handOff(brief, request)], brief);

    const work = async (): Promise<void> => {
      for (const action of actions) await this.#act(part, action);
      await this.#close(part, summary);
      if (repair && !sendBack) await this.#mend(part, [repair], mended);
    };
    await Promise.all([work(), this.#waitFor(sendBack ? summary.text : mended)]);
    // The lead fetches the diff anyway, so its check takes no call of its own.
    if (sendBack && review.length > 0)
      await this.#say("lead", "", [review[0]?.recover[0] ?? RUN_CHECK, RUN_CHECK].map(lead.dialect));
    const reviewed = await this.#rely(lead, review);
    if (!repair || !sendBack) return;
    await this.#rely(lead, [repair.failure]);
    await this.#say("lead", "", [sendBack(repair.brief, reviewed)], repair.brief);
    await Promise.all([this.#mend(part, [repair], mended), this.#waitFor(mended)]);
    await this.#say("lead", "", [lead.dialect(RUN_CHECK)]);
  }

  /** The sidekick takes every step of the turn, the lead's too. If any changed a file, the lead reviews and answers. */
  async #sidekickFirst(lead: Part, { dialect }: Sidekick, { steps, answer }: Turn): Promise<void> {
    const part: Part = { ...lead, role: "sidekick", dialect };
    const actions = steps.flatMap((step) => (isHandoff(step) ? step.actions : step));
    const repairs = steps.flatMap((step) => (isHandoff(step) && step.repair) || []);
    for (const action of actions) await this.#act(part, action);
    await this.#close(part, answer);
    if (repairs[0]) await this.#mend(part, repairs, `${repairs[0].words} ${answer.text}`);
    const review = reviewOf(actions);
    if (review.length > 0) await this.#close(lead, { text: answer.text, needs: review });
  }

  async #mend(part: Part, repairs: Repair[], report: string): Promise<void> {
    await this.#rely(
      part,
      repairs.map(({ failure }) => failure),
    );
    for (const action of repairs.flatMap(({ actions }) => actions)) await this.#act(part, action);
    await this.#close(part, { text: report, needs: [] });
  }

  async #waitFor(report: string): Promise<void> {
    while (!(await this.speakers.lead.request()).text.includes(report)) {
      this.polls++;
      await this.speakers.lead.answer(WAIT);
    }
  }

  /** So that `git diff` shows only what follows. */
  #beginDiff(): void {
    git(this.#root, "add", "--all");
  }

  async #act(part: Part, action: Action, more: Tool[] = []): Promise<void> {
    const { needs, text, tool, seconds } = action;
    await this.#rely(part, needs);
    await this.#say(part.role, text, [tool, ...more].map(part.dialect), decisionOf(action));
    if (seconds) {
      await this.#clock.pass(seconds);
      writeFileSync(join(this.#root, SLOW_COMMAND_DONE), "");
    }
  }

  async #close(part: Part, { needs, text }: Closing): Promise<void> {
    await this.#rely(part, needs);
    await this.#say(part.role, text, [], text);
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

  /** Resolves when the reply has been streamed, which takes simulated time. Only a `decision` takes thinking. */
  async #say(role: Role, text: string, calls: ToolCall[], decision?: string): Promise<void> {
    const thinking = decision === undefined ? "" : thoughtBefore(decision);
    const seconds =
      CALL_SECONDS + tokensIn(thinking + text + JSON.stringify(calls.map(({ args }) => args))) / TOKENS_A_SECOND;
    const said = Promise.withResolvers<void>();
    const clock = this.#clock;
    async function* stream(): AsyncIterable<string> {
      await clock.pass(seconds);
      said.resolve();
      yield text;
    }
    const reply: Reply = { text: stream(), thinking, calls };
    await this.speakers[role].answer(reply);
    await said.promise;
  }
}
