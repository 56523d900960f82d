import { randomUUID } from "node:crypto";
import { client, type NewSessionRequest } from "@agentclientprotocol/sdk/unstable";
import type { BuiltinSession, Inherited } from "../../builtin/protocol.ts";
import type { AgentSettings, PromptPart, Steering, Turn } from "../../fusion/ports/agent.ts";
import { environmentOf } from "../../system/process/environment.ts";
import { AcpAgent, type Launch } from "../acp-agent.ts";
import { sessionRequest } from "../session-request.ts";
import { translate } from "../updates.ts";
import { paramsOf, serveActions } from "./actions.ts";
import { serveRules } from "./rules.ts";

/** Fusion's own agent. It tells of its work in the core's own words, so little is left to translate. */
export class BuiltinAgent extends AcpAgent {
  /** How to say of each steering message, by its id, whether it has entered the context. */
  readonly #steered = new Map<string, (delivered: boolean) => void>();
  #access = "";
  #serversKey = "";

  start(settings: AgentSettings): Promise<boolean> {
    const create = async (): Promise<string> =>
      (await this.connection.promptly("session/new", await this.#opening(settings))).sessionId;
    return this.#explained(this.openSession(() => this.#resume(settings), create));
  }

  async prompt(parts: PromptPart[], turn: Turn): Promise<"done" | "cancelled"> {
    const params = { sessionId: this.sessionId, prompt: this.blocksOf(parts) ?? [] };
    const prompting = this.during(turn, () => this.connection.request("session/prompt", params)).finally(() => {
      for (const settle of this.#steered.values()) settle(false);
    });
    const { stopReason } = await this.#explained(prompting);
    // It stores a prompt at once, and takes it back only if the model refuses it.
    turn.accept();
    return this.endingOf(stopReason, turn);
  }

  steer(parts: PromptPart[]): Steering | undefined {
    if (!this.turn) return undefined;
    const id = randomUUID();
    const entered = new Promise<boolean>((settle) => this.#steered.set(id, settle));
    const queued = this.sendSteering(this.blocksOf(parts) ?? [], id);
    const delivered = Promise.race([entered, queued.then((held) => held && entered)]);
    return { queued, delivered: delivered.finally(() => this.#steered.delete(id)) };
  }

  /** Keys, providers and servers may change at any time, so they are compared on every call. */
  async configure({ options: _, ...changes }: Partial<AgentSettings>): Promise<void> {
    if (this.#serversKey !== this.servers.key) {
      const { mcpServers } = this.#sessionRequest();
      await this.#explained(this.connection.promptly("_fusion/servers", { sessionId: this.sessionId, mcpServers }));
    }
    const access = await this.setup.workbench.modelAccess();
    const fresh = JSON.stringify(access) !== this.#access;
    if (!fresh && Object.keys(changes).length === 0) return;
    const params = { sessionId: this.sessionId, ...(fresh && access), ...changes };
    await this.#explained(this.connection.promptly("_fusion/configure", params));
    this.#access = JSON.stringify(access);
  }

  async compact(turn: Turn): Promise<void> {
    const params = { sessionId: this.sessionId };
    await this.#explained(this.during(turn, () => this.connection.request("_fusion/compact", params)));
  }

  protected launch(): Launch {
    const { agent, spec, workbench } = this.setup;
    const app = client({ name: "fusion" })
      .onNotification("session/update", ({ params }) => {
        const update = translate(params.update);
        if (update) spec.client.update(update);
      })
      .onNotification("_fusion/update", paramsOf("_fusion/update"), ({ params: { update } }) =>
        update.type === "checkpoint" ? this.reachCheckpoint(update.checkpoint) : spec.client.update(update),
      )
      .onNotification("_fusion/accepted", paramsOf("_fusion/accepted"), () => this.turn?.accept())
      .onNotification("_fusion/steered", paramsOf("_fusion/steered"), ({ params }) =>
        this.#steered.get(params.id)?.(true),
      )
      .onRequest("_fusion/caught_up", paramsOf("_fusion/caught_up"), () => ({}))
      .onRequest("_fusion/access", paramsOf("_fusion/access"), () => workbench.modelAccess());
    this.servers.serve(app, () => this.turn?.signal);
    serveActions(app, this.machine, this.setup);
    serveRules(app, this.setup, spec.tools !== undefined, this.servers);
    return { program: agent.program, app, capabilities: {} };
  }

  async #resume(settings: AgentSettings): Promise<string | undefined> {
    const { resume, contextDir } = this.setup.spec;
    if (!resume || !(resume.fork || contextDir)) return undefined;
    const { sessionId, at } = resume.checkpoint;
    const request = { ...(await this.#opening(settings, resume.fork && { ...resume.fork, at })), sessionId };
    if (resume.fork) return (await this.connection.promptly("session/fork", request)).sessionId;
    await this.connection.promptly("session/load", request);
    return sessionId;
  }

  async #opening(
    { options: _, ...settings }: AgentSettings,
    from?: BuiltinSession["from"],
  ): Promise<NewSessionRequest> {
    const { agent, spec, workbench } = this.setup;
    const [access] = await Promise.all([workbench.modelAccess(), this.servers.ready()]);
    this.#access = JSON.stringify(access);
    for (const key of Object.values(access.keys)) this.connection.log.hide(key);
    const { role, instructions, contextDir } = spec;
    const fusion: BuiltinSession = { ...access, ...settings, role, instructions, contextDir, from };
    const inherited: Inherited = {
      env: environmentOf(workbench.env, agent.program.env),
      proxy: workbench.editor.proxy?.(),
    };
    return {
      ...this.#sessionRequest(),
      _meta: { fusion, inherited },
    };
  }

  #sessionRequest(): ReturnType<typeof sessionRequest> {
    this.#serversKey = this.servers.key;
    return sessionRequest(this.setup, this.toolServer, this.servers.selection.servers, this.connection.capabilities);
  }

  #explained<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((error: unknown) => Promise.reject(this.failureOf(error)));
  }
}
