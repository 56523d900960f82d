import { randomUUID } from "node:crypto";
import type { ClientApp, ContentBlock, NewSessionRequest, PromptResponse } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { BuiltinExtensions, BuiltinSession, Inherited } from "../../builtin/protocol.ts";
import type { SessionSettings, Steering } from "../../fusion/ports/agent.ts";
import { unlessAborted } from "../../fusion/util/promises.ts";
import { environmentOf, type Program } from "../../system/process/tree.ts";
import type { Connection } from "../connection/connection.ts";
import { reachCheckpoint, type SessionContext } from "../context.ts";
import { type Dialect, type Live, sendSteering } from "../dialect.ts";
import type { Turn } from "../turn.ts";
import { workplaceFor } from "../workplace.ts";

/** Both ends are built together, so the types are the whole check. */
const paramsOf = <Method extends keyof BuiltinExtensions>(_: Method) => z.custom<BuiltinExtensions[Method]["params"]>();

export class BuiltinDialect implements Dialect {
  readonly program: Program;
  readonly capabilities = {};
  readonly stale = false;
  readonly #context: SessionContext;
  readonly #steered = new Map<string, (delivered: true) => void>();
  #access = "";

  constructor(context: SessionContext) {
    this.#context = context;
    this.program = context.agent.program;
  }

  listen(app: ClientApp): void {
    const context = this.#context;
    const { client } = context.spec;
    app
      .onRequest("_fusion/may_call_model", z.unknown(), async () => ({ proceed: await client.mayCallModel() }))
      .onRequest("_fusion/caught_up", z.unknown(), () => ({}))
      .onRequest("_fusion/access", z.unknown(), () => context.workbench.modelAccess())
      .onNotification("_fusion/steered", paramsOf("_fusion/steered"), ({ params }) =>
        this.#steered.get(params.id)?.(true),
      )
      .onNotification("_fusion/update", paramsOf("_fusion/update"), ({ params: { update } }) => {
        if (update.type !== "checkpoint") return client.update(update);
        if (context.turn) context.turn.accepted = true;
        reachCheckpoint(context, update.checkpoint);
      });
  }

  async resume(connection: Connection): Promise<string | undefined> {
    const { resume, spec } = this.#context;
    if (!resume) return undefined;
    const { sessionId, at } = resume.checkpoint;
    if (resume.fork) {
      const request = await this.#opening(connection, { contextDir: resume.fork.contextDir, at });
      return (await connection.promptly("session/fork", { ...request, sessionId })).sessionId;
    }
    if (!spec.contextDir) return undefined;
    await connection.promptly("session/load", { ...(await this.#opening(connection)), sessionId });
    return sessionId;
  }

  async create(connection: Connection): Promise<string> {
    return (await connection.promptly("session/new", await this.#opening(connection))).sessionId;
  }

  async opened(): Promise<void> {}

  observe(): void {}

  accepted(): void {}

  async prompt(live: Live, prompt: ContentBlock[]): Promise<PromptResponse> {
    return live.connection.request("session/prompt", { sessionId: live.sessionId, prompt });
  }

  steer(live: Live, blocks: ContentBlock[], turn: Turn): Steering {
    const id = randomUUID();
    const entered = new Promise<boolean>((resolve) => this.#steered.set(id, resolve));
    const queued = sendSteering(live, blocks, id);
    const refused = queued.then((held) => (held ? entered : false));
    const delivered = unlessAborted(Promise.race([entered, refused]), turn.over).then(Boolean);
    return { queued, delivered: delivered.finally(() => this.#steered.delete(id)) };
  }

  /** Keys and providers may change at any time, so they are compared on every call. */
  async configure(
    { connection, sessionId }: Live,
    { options: _, ...settings }: Partial<SessionSettings>,
  ): Promise<void> {
    const access = await this.#context.workbench.modelAccess();
    const fresh = JSON.stringify(access) !== this.#access;
    if (!fresh && Object.keys(settings).length === 0) return;
    await connection.promptly("_fusion/configure", { sessionId, ...(fresh && access), ...settings });
    this.#access = JSON.stringify(access);
  }

  async compact({ connection, sessionId }: Live): Promise<void> {
    await connection.request("_fusion/compact", { sessionId });
  }

  async #opening(connection: Connection, from?: BuiltinSession["from"]): Promise<NewSessionRequest> {
    const { spec, settings, workbench, agent } = this.#context;
    const { model, thinking, readonly } = settings;
    const access = await workbench.modelAccess();
    this.#access = JSON.stringify(access);
    for (const key of Object.values(access.keys)) connection.log.hide(key);
    const contextDir = agent.lifetime === "durable" ? spec.contextDir : undefined;
    const { role, instructions } = spec;
    const fusion: BuiltinSession = { ...access, model, thinking, readonly, role, instructions, contextDir, from };
    const inherited: Inherited = {
      env: environmentOf(workbench.env, this.program.env),
      proxy: workbench.editor.proxy?.(),
    };
    return { ...workplaceFor(this.#context, connection.capabilities), _meta: { fusion, inherited } };
  }
}
