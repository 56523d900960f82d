import { RequestError, type StopReason } from "@agentclientprotocol/sdk/unstable";
import type { TurnOutcome } from "../fusion/model/agent-state.ts";
import type { AgentSession, PromptPart, SessionSettings, SessionSpec, Steering } from "../fusion/ports/agent.ts";
import { cannotEnforceReadonly } from "../fusion/util/errors.ts";
import { unlessAborted } from "../fusion/util/promises.ts";
import { AgentFailure, causeOf, needsSignIn, verdictOf } from "./connection/failure.ts";
import type { SessionContext } from "./context.ts";
import type { Live } from "./dialect.ts";
import { Link } from "./link.ts";
import { lacksConsent, obtainConsent } from "./outside/consent.ts";
import { signIn } from "./outside/sign-in.ts";
import { identityOf, type ResolvedAgent, resolveAgent } from "./resolve.ts";
import { Turn } from "./turn.ts";
import type { Workbench } from "./workbench.ts";

const CUT_SHORT: Partial<Record<StopReason, string>> = {
  max_tokens: "reached its model's limit on output",
  max_turn_requests: "reached its own limit on model calls",
  refusal: "refused to go on",
};

type Work<Result> = (link: Link, live: Live) => Promise<Result>;

/** One conversation, across as many processes as it takes. */
export class AcpSession implements AgentSession {
  readonly #context: SessionContext;
  readonly #closing = new AbortController();
  readonly #onClosed: () => void;
  #link: Link | undefined;
  /** Starts and ends pass one at a time, since some agents allow a session only one process. */
  #linking: Promise<unknown> = Promise.resolve();
  /** Resolves to the link once the running turn's prompt has been sent. */
  #sent: Promise<Link | undefined> = Promise.resolve(undefined);
  #running: Promise<unknown> = Promise.resolve();
  #hasHistory: boolean;
  #closed: Promise<void> | undefined;

  constructor(agent: ResolvedAgent, spec: SessionSpec, workbench: Workbench, onClosed: () => void) {
    const { model, thinking, readonly, options, resume } = spec;
    const settings = { model, thinking, readonly, options };
    this.#context = {
      agent,
      spec,
      workbench,
      settings,
      resume,
      planning: false,
      turn: undefined,
      toolServer: undefined,
    };
    this.#hasHistory = resume !== undefined;
    this.#onClosed = onClosed;
  }

  warm(): void {
    const context = this.#context;
    if (context.agent.lifetime === "invocation" || context.turn || lacksConsent(context)) return;
    // Whatever goes wrong will go wrong again, visibly, at the first prompt.
    this.#usableLink(this.#closing.signal)
      .then((link) => link.open())
      .catch(() => {});
  }

  async prompt(parts: PromptPart[], signal: AbortSignal): Promise<TurnOutcome> {
    const { agent, spec } = this.#context;
    const turn = new Turn(this.#context, AbortSignal.any([signal, this.#closing.signal]));
    const cancelled = (): boolean => signal.aborted || this.#closing.signal.aborted;
    try {
      const { stopReason } = await this.#run(turn, async (link, live) => {
        const recap = this.#hasHistory && !link.remembers ? spec.client.recap() : "";
        try {
          const response = await link.prompt(live, recap ? [{ type: "text", text: recap }, ...parts] : parts, turn);
          // An outside agent may forget a prompt that was cancelled before it answered, and a recap with it.
          turn.accepted ||= response.stopReason !== "cancelled" || agent.gated;
          this.#hasHistory = true;
          return response;
        } catch (error) {
          turn.accepted ||= verdictOf(error).accepted === true;
          throw error;
        } finally {
          link.remembers ||= turn.accepted;
          this.#hasHistory ||= turn.accepted;
        }
      });
      if (cancelled() || stopReason === "cancelled") return { type: "cancelled", accepted: true };
      const why = CUT_SHORT[stopReason];
      return why ? { type: "failed", message: `${agent.label} ${why}.`, accepted: true } : { type: "done" };
    } catch (error) {
      if (cancelled()) return { type: "cancelled", accepted: turn.accepted };
      const { remedy } = verdictOf(error);
      return { type: "failed", message: this.#describe(error), accepted: turn.accepted, ...(remedy && { remedy }) };
    }
  }

  steer(parts: PromptPart[]): Steering {
    const { turn } = this.#context;
    const steering = this.#sent.then((link) => (turn && !turn.signal.aborted ? link?.steer(parts, turn) : undefined));
    return {
      queued: steering.then((made) => made?.queued ?? false),
      delivered: steering.then((made) => made?.delivered ?? false),
    };
  }

  async configure(changes: Partial<SessionSettings>): Promise<void> {
    const context = this.#context;
    const before = context.settings;
    const settings = { ...before, ...changes };
    this.#checkReadonly(settings);
    context.settings = settings;
    try {
      if (this.#link?.isOpen) await this.#link.apply(settings);
    } catch (error) {
      context.settings = before;
      throw new Error(this.#describe(error));
    }
  }

  async compact(signal: AbortSignal): Promise<void> {
    if (!this.#hasHistory) throw new Error("There is nothing to compact yet.");
    const turn = new Turn(this.#context, AbortSignal.any([signal, this.#closing.signal]));
    await this.#run(turn, (link, live) => link.compact(live, turn)).catch((error: unknown) => {
      throw new Error(this.#describe(error));
    });
  }

  close(): Promise<void> {
    this.#closed ??= this.#close().finally(this.#onClosed);
    return this.#closed;
  }

  async #close(): Promise<void> {
    this.#closing.abort();
    try {
      await this.#endLink();
      await this.#running;
    } finally {
      await this.#context.toolServer?.close();
    }
  }

  async #run<Result>(turn: Turn, work: Work<Result>): Promise<Result> {
    const context = this.#context;
    if (context.turn) throw new AgentFailure(`${context.agent.label} is still busy with another prompt.`);
    context.turn = turn;
    const sent = Promise.withResolvers<Link | undefined>();
    const over = Promise.withResolvers<void>();
    this.#sent = sent.promise;
    this.#running = over.promise;
    try {
      if (lacksConsent(context)) await obtainConsent(context, turn.signal);
      return await this.#signedIn(turn, (link, live) => {
        sent.resolve(link);
        return work(link, live);
      });
    } catch (error) {
      // A start that was cancelled or has failed leaves nothing worth keeping.
      if (this.#link && !this.#link.isOpen) await this.#endLink();
      throw error;
    } finally {
      sent.resolve(undefined);
      turn.end();
      context.turn = undefined;
      over.resolve();
    }
  }

  /** An agent may demand a sign-in at any step. The work is tried once more, unless it has already had effects. */
  async #signedIn<Result>(turn: Turn, work: Work<Result>): Promise<Result> {
    try {
      return await this.#attempt(turn, work);
    } catch (error) {
      if (!needsSignIn(error) || !this.#link || turn.signal.aborted) throw error;
      turn.sent = false;
      await signIn(this.#context, this.#link.connection, error, turn.signal);
      if (turn.calls.any) throw new AgentFailure("You are signed in again. Send a message to go on.");
      return this.#attempt(turn, work);
    }
  }

  async #attempt<Result>(turn: Turn, work: Work<Result>): Promise<Result> {
    const ready = async (): Promise<[Link, Live]> => {
      const link = await this.#usableLink(turn.signal);
      await link.apply(this.#context.settings);
      return [link, await link.open()];
    };
    const [link, live] = (await unlessAborted(ready(), turn.signal)) ?? [];
    if (!link || !live) throw turn.signal.reason;
    return work(link, live);
  }

  #usableLink(signal: AbortSignal): Promise<Link> {
    return this.#inOrder(async () => {
      const context = this.#context;
      if (this.#link?.usable) return this.#link;
      await this.#link?.end();
      this.#link = undefined;
      this.#resolveAgain();
      if (context.spec.tools && !context.toolServer) {
        const { serveTools } = await import("../mcp/server.ts");
        context.toolServer = await serveTools(context.spec.tools);
      }
      signal.throwIfAborted();
      this.#link = new Link(context);
      return this.#link;
    });
  }

  #endLink(): Promise<void> {
    return this.#inOrder(async () => this.#link?.end());
  }

  #inOrder<Result>(run: () => Promise<Result>): Promise<Result> {
    const result = this.#linking.then(run);
    this.#linking = result.catch(() => {});
    return result;
  }

  /** The user may have mended the command since the last start. A session never passes from one lifetime to the other. */
  #resolveAgain(): void {
    const context = this.#context;
    const { workbench, spec, resume } = context;
    const agent = resolveAgent(spec.agent, workbench.config(), workbench.home);
    const owner = resume && resolveAgent(resume.checkpoint.agent, workbench.config(), workbench.home);
    if (
      agent.lifetime !== context.agent.lifetime ||
      (owner && [owner, agent].some(({ lifetime }) => lifetime !== "durable"))
    ) {
      const message = `This session cannot go on under "${agent.name}": sessions never pass between durable and invocation agents.`;
      throw new AgentFailure(message, "choose-agent");
    }
    if (owner && identityOf(owner) !== identityOf(agent)) context.resume = undefined;
    context.agent = agent;
    this.#checkReadonly(context.settings);
  }

  #checkReadonly({ readonly }: SessionSettings): void {
    const { label, enforcesReadonly } = this.#context.agent;
    if (readonly && !enforcesReadonly) throw new AgentFailure(cannotEnforceReadonly(label), "choose-agent");
  }

  #describe(error: unknown): string {
    const { agent, spec } = this.#context;
    const inItsWords = error instanceof RequestError && !agent.gated;
    const message = inItsWords ? `${agent.label} (the ${spec.role}) failed: ${causeOf(error)}` : causeOf(error);
    return this.#link?.connection.log.redact(message) ?? message;
  }
}
