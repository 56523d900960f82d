import type { ClientApp } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { ServerRequests } from "../builtin/tools/mcp-protocol.ts";
import type { Audience, Selection } from "../conventions/servers/audience.ts";
import type { Address, ServerEntry } from "../conventions/servers/entry.ts";
import { takesSignIn } from "../conventions/servers/sign-ins.ts";
import type { User } from "../conventions/servers/user.ts";
import type { ReadyServer } from "../conventions/servers/values.ts";
import { SHORTEST_VALUE } from "../fusion/text/masks.ts";
import { SerialQueue } from "../fusion/util/promises.ts";
import type { AgentLog } from "./connection/agent-log.ts";
import { answering } from "./machine.ts";
import { BUILTIN } from "./resolve.ts";
import type { AgentSetup } from "./workbench.ts";

const NONE: Selection = { servers: [], allowed: [], blocked: [], remote: [] };

/** The user's MCP servers, as one agent has them. */
export class AgentServers {
  /** As last chosen. */
  selection = NONE;
  readonly #setup: AgentSetup;
  readonly #log: AgentLog;
  readonly #choices = new SerialQueue();
  #hasChosen = false;

  constructor(setup: AgentSetup, log: AgentLog) {
    this.#setup = setup;
    this.#log = log;
  }

  /** Equal as long as the agent would be given the same. */
  get key(): string {
    const { servers, allowed, blocked } = this.selection;
    return JSON.stringify([servers.map(({ entry, definition }) => [entry.name, definition]), allowed, blocked]);
  }

  /** Keeps a lead from handing over work that needs a tool of its own. Empty if the sidekick has them all. */
  get sidekickNote(): string {
    const { servers } = this.selection;
    const given = servers.filter(({ entry }) => this.#setup.workbench.conventions?.servers.isWithSidekick(entry));
    if (given.length === servers.length) return "";
    const but = given.length > 0 ? `, except those of ${given.map(({ entry }) => entry.name).join(", ")}` : "";
    return `The sidekick lacks your MCP tools${but}. Call them yourself.`;
  }

  /** The names of those that end with the agent, and of those that it starts by itself. */
  get running(): string[] {
    const { servers, allowed } = this.selection;
    const programs = servers.flatMap(({ entry, definition }) => (definition.type === "stdio" ? entry.name : []));
    return [...new Set([...programs, ...allowed])];
  }

  /** For a start, which may come before the user has sent anything, and so asks nothing. */
  ready(): Promise<void> {
    return this.#choices.run(() => (this.#hasChosen ? undefined : this.#choose()));
  }

  /** Before a prompt: takes in what has changed, and asks for what is missing. */
  prepare(signal: AbortSignal): Promise<void> {
    return this.#choices.run(() => this.#choose(this.#user(signal)));
  }

  /** Answers the built-in agent. `signal` is that of its running turn. */
  serve(app: ClientApp, signal: () => AbortSignal | undefined): void {
    const servers = this.#setup.workbench.conventions?.servers;
    if (!servers) return;
    const serve = <Method extends keyof ServerRequests>(
      method: Method,
      answer: (params: ServerRequests[Method]["params"]) => Promise<ServerRequests[Method]["result"]>,
    ): void =>
      void app.onRequest(method, z.custom<ServerRequests[Method]["params"]>(), ({ params }) =>
        answering(() => answer(params)),
      );
    serve("_fusion/server_token", async ({ name, refusal }) => ({
      token: this.#hidden(await servers.signIns.token(this.#at(name).address, refusal)),
    }));
    serve("_fusion/server_sign_in", async ({ name }) => {
      const { entry, address } = this.#at(name);
      const turn = signal();
      return { signedIn: !!turn && (await servers.offerSignIn(entry, address, this.#user(turn))) };
    });
    serve("_fusion/server_mask", async ({ texts }) => {
      const { secrets } = this.#setup.workbench;
      return { texts: texts.map((text) => secrets?.mask(text) ?? text) };
    });
    serve("_fusion/server_status", async ({ statuses }) => {
      if (this.#setup.spec.role === "lead")
        for (const [name, status] of Object.entries(statuses)) servers.noteStatus(name, status);
      return {};
    });
  }

  async #choose(user?: User): Promise<void> {
    const { agent, spec, workbench } = this.#setup;
    const isBuiltin = agent.name === BUILTIN;
    const audience: Audience = {
      role: spec.role,
      loads: isBuiltin ? undefined : (agent.profile.serversOf ?? "unknown"),
    };
    // A warning would start a chat that has had no message yet.
    const selection = (await workbench.conventions?.servers.select(audience, user?.warn ?? (() => {}), user)) ?? NONE;
    for (const { name, value, isSecret } of selection.servers.flatMap(({ values }) => values)) {
      workbench.secrets?.keep(name, value, isSecret);
      if (value.length >= SHORTEST_VALUE && (isSecret || workbench.secrets?.mask(value) !== value))
        this.#log.hide(value);
    }
    const servers = isBuiltin
      ? selection.servers
      : await Promise.all(selection.servers.map((each) => this.#signedIn(each)));
    this.selection = { ...selection, servers };
    this.#hasChosen = true;
  }

  /** An outside agent cannot ask for tokens, so it gets the present one. */
  async #signedIn(server: ReadyServer): Promise<ReadyServer> {
    const { definition } = server;
    if (!takesSignIn(definition)) return server;
    const token = this.#hidden(
      await this.#setup.workbench.conventions?.servers.signIns.token(definition).catch(() => undefined),
    );
    const headers = { ...definition.headers, ...(token && { Authorization: `Bearer ${token}` }) };
    return { ...server, definition: { ...definition, headers } };
  }

  #hidden(token: string | undefined): string | undefined {
    if (!token) return undefined;
    this.#log.hide(token);
    this.#setup.workbench.secrets?.keep("token", token, true);
    return token;
  }

  #at(name: string): { entry: ServerEntry; address: Address } {
    const server = this.selection.servers.find(({ entry }) => entry.name === name);
    if (!takesSignIn(server?.definition)) throw new Error(`The MCP server "${name}" is no longer in use.`);
    return { entry: server.entry, address: server.definition };
  }

  #user(signal: AbortSignal): User {
    const {
      spec: { client },
      warn,
    } = this.#setup;
    return { attended: client.attended, signal, warn, ask: client.ask };
  }
}
