import type { McpServer, StopReason } from "@agentclientprotocol/sdk/unstable";
import type { ModelThinkingLevel, UserMessage } from "@earendil-works/pi-ai";
import { type ModelChoice, RequestBuilder } from "./context/requests.ts";
import type { ContextStore } from "./context/store.ts";
import { childEnvironment } from "./environment.ts";
import { AgentLoop } from "./loop.ts";
import { type Endpoint, ModelDirectory } from "./models/directory.ts";
import { preloadApi } from "./models/providers.ts";
import { WindowReader } from "./models/window.ts";
import type { Peer } from "./peer.ts";
import type { BuiltinExtensions, BuiltinSession } from "./protocol.ts";
import { Toolbox } from "./tools/toolbox.ts";

export interface SessionPlace {
  roots: [string, ...string[]];
  mcpServers: McpServer[];
}

/** One ACP session: its settings, and the one piece of work that may be running in it. */
export class HostedSession {
  private settings: BuiltinSession;
  private readonly requests: RequestBuilder;
  private endpoint: Promise<Endpoint>;
  private readonly windows = new WindowReader();
  private announced: Endpoint | undefined;
  private tierNotice: string | undefined;
  private work: AbortController | undefined;
  private loop: AgentLoop | undefined;
  private rest: AbortController | undefined;

  constructor(settings: BuiltinSession, { roots, mcpServers }: SessionPlace, store: ContextStore, peer: Peer) {
    this.settings = settings;
    const workplace = {
      cwd: roots[0],
      roots,
      outputs: store.outputs,
      environment: () => childEnvironment(this.settings),
    };
    const toolbox = new Toolbox(settings.role, workplace, peer);
    this.requests = new RequestBuilder({ ...settings, roots, store, toolbox, peer });
    this.endpoint = this.findModel(settings);
    toolbox.useServers(mcpServers);
  }

  useServers(servers: McpServer[]): void {
    this.requests.parts.toolbox.useServers(servers);
  }

  /** A model that cannot be used is refused, and nothing changes. New access is always taken. */
  async configure(change: BuiltinExtensions["_fusion/configure"]["params"]): Promise<void> {
    const named = change.model && change.model !== this.settings.model;
    if (named) await this.findModel({ ...this.settings, ...change });
    if (named || change.keys) this.rest?.abort();
    this.settings = { ...this.settings, ...change };
    this.endpoint = this.findModel(this.settings);
    await this.endpoint.then((endpoint) => this.announce(endpoint)).catch(() => undefined);
  }

  prompt(content: UserMessage["content"]): Promise<StopReason> {
    return this.exclusively(async (signal) => {
      this.loop = new AgentLoop(this.requests, () => this.choose(signal), signal);
      const reason = await this.loop.run(content);
      if (reason === "end_turn" && this.loop.latest && this.requests.hasSidekick) {
        // The lead may be waiting to be woken. Between turns, the client allows a call only while a handoff runs.
        this.rest = new AbortController();
        void this.requests.keepAlive(this.loop.latest, this.rest.signal, signal);
      }
      return reason;
    });
  }

  steer(id: string, content: UserMessage["content"]): boolean {
    return this.loop?.steer({ id, content }) ?? false;
  }

  compact(): Promise<void> {
    return this.exclusively(async (signal) => {
      await this.requests.parts.toolbox.connect();
      if (await this.requests.compact(await this.choose(signal), "asked", signal)) this.requests.checkpoint();
    });
  }

  cancel(): void {
    this.work?.abort(new Error("Cancelled."));
  }

  private async exclusively<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    if (this.work) throw new Error("The agent is still busy.");
    this.rest?.abort();
    this.work = new AbortController();
    try {
      this.windows.expire();
      this.requests.parts.toolbox.retryServers();
      return await work(this.work.signal);
    } catch (error) {
      this.windows.forget();
      throw error;
    } finally {
      this.work = undefined;
    }
  }

  private findModel(settings: BuiltinSession): Promise<Endpoint> {
    const directory = new ModelDirectory(settings, () => this.requests.parts.peer.freshAccess());
    const endpoint = directory.find(settings.model, settings.role);
    endpoint.then(({ model }) => preloadApi(model)).catch(() => undefined);
    return endpoint;
  }

  private async choose(signal: AbortSignal): Promise<ModelChoice> {
    const endpoint = await this.windows.measure(await this.endpoint, signal);
    this.announce(endpoint);
    return { endpoint: this.onTier(endpoint), thinking: this.settings.thinking as ModelThinkingLevel };
  }

  private onTier(endpoint: Endpoint): Endpoint {
    if (!this.settings.slowTier) return endpoint;
    // Of Pi's clients that take an API key, this one alone prices a reply by the tier that served it.
    if (endpoint.model.api === "openai-responses") return { ...endpoint, slow: true };
    const text = `${endpoint.name} has no slow tier, so it runs at its usual price.`;
    if (text !== this.tierNotice) this.requests.parts.peer.tell({ type: "notice", level: "info", text });
    this.tierNotice = text;
    return endpoint;
  }

  private announce(endpoint: Endpoint): void {
    const { name, rates } = endpoint;
    if (JSON.stringify([name, rates]) !== JSON.stringify([this.announced?.name, this.announced?.rates])) {
      this.requests.parts.peer.tell({ type: "model", model: name, ...(rates && { rates }) });
    }
    this.announced = endpoint;
  }
}
