import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import type { Tool } from "@earendil-works/pi-ai";
import { createMcpToolName, McpTimeoutError, type Tool as McpTool } from "@earendil-works/pi-mcp";
import { restartNews, type ServerStatus } from "../../fusion/model/servers.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { McpLink, SignInNeeded } from "./mcp-link.ts";
import type { McpOffer } from "./mcp-offer.ts";
import type { AskAboutServers } from "./mcp-protocol.ts";
import { declarableSchema } from "./mcp-schema.ts";
import { type ServerTool, serverTool } from "./mcp-tool.ts";
import { type AgentTool, PAIR_SERVER, type Workplace } from "./tool.ts";

/** How long a prompt waits for one of the user's servers. */
const PATIENCE_MS = 5000;
const MOST_LISTINGS = 3;
/** How providers point at a tool by its place in the request. */
const TOOL_PLACE = /function_?declarations\[(\d+)\]|\btools(?:\.|\[)(\d+)(?!\d|\]\.function_?declarations)/i;

/** One of the user's servers. */
interface Member {
  link: McpLink;
  /** Absent until it has answered. */
  listed?: McpTool[];
  failedListings?: number;
  failure?: unknown;
  /** A sign-in has been offered during this prompt. */
  offered?: boolean;
}

const byName = (a: AgentTool, b: AgentTool): number => (a.declaration.name < b.declaration.name ? -1 : 1);

/** The tools of a session's MCP servers. None of the user's servers can hold up or end a turn. */
export class McpTools {
  /** What the user has yet to be told, as sentences. */
  readonly problems: string[] = [];
  private readonly workplace: Workplace;
  private readonly ask: AskAboutServers;
  private readonly members = new Map<string, Member>();
  /** The names of tools that providers do not take. */
  private readonly leftOut = new Set<string>();
  private pairTools: AgentTool[] = [];
  /** Absent while the user has no server. */
  private offer: McpOffer | undefined;
  private waits: Promise<unknown>[] = [];
  private hasChanged = false;
  private reported = "";

  constructor(workplace: Workplace, ask: AskAboutServers) {
    this.workplace = workplace;
    this.ask = ask;
  }

  /** In the same order on every start. */
  get declared(): AgentTool[] {
    return [...this.pairTools, ...(this.offer?.declared ?? [])];
  }

  find(name: string): AgentTool | undefined {
    return this.pairTools.find(({ declaration }) => declaration.name === name) ?? this.offer?.find(name);
  }

  /** Starts the servers that are new or changed, and ends the rest. Rejects only if the lead's own tools cannot be reached. */
  async connect(servers: McpServer[]): Promise<void> {
    const users = servers.filter(({ name }) => name !== PAIR_SERVER);
    for (const [name, { link }] of this.members) {
      if (users.some((server) => isDeepStrictEqual(server, link.server))) continue;
      this.members.delete(name);
      this.hasChanged = true;
      void link.close();
    }
    for (const server of users.filter(({ name }) => !this.members.has(name))) {
      const member = { link: new McpLink(server, this.workplace, this.ask) };
      this.members.set(server.name, member);
      this.waitBriefly(member, this.attempt(member));
    }
    const pair = servers.find(({ name }) => name === PAIR_SERVER);
    if (pair && this.pairTools.length === 0) {
      const link = new McpLink(pair, this.workplace, this.ask);
      const listed = await link.listTools().catch((error) => {
        throw new Error(`The MCP server "${PAIR_SERVER}" could not be used: ${messageOf(error)}`);
      });
      this.pairTools = this.toolsOf([{ link, listed }]);
    }
    if (users.length > 0 && !this.offer) {
      const { McpOffer } = await import("./mcp-offer.ts");
      this.offer ??= new McpOffer();
    }
  }

  /** A server at an address may have been started since it failed. One that hung is not waited for again. */
  retry(): void {
    for (const member of this.members.values()) {
      const { link, failure } = member;
      if (!failure || !("url" in link.server)) continue;
      member.offered = false;
      const attempt = this.attempt(member, true);
      if (!(failure instanceof McpTimeoutError)) this.waitBriefly(member, attempt);
    }
  }

  /** Takes in the tools of the servers that have answered by now, after the user has had the chance to sign in. */
  async settle(): Promise<void> {
    await this.waited();
    for (const member of this.members.values()) {
      if (!(member.failure instanceof SignInNeeded) || member.offered) continue;
      member.offered = true;
      if (await member.link.signIn()) this.waitBriefly(member, this.attempt(member));
    }
    await this.takeInChanges();
  }

  /** The connections that have had a call, by server. */
  get usedConnections(): Record<string, string> {
    return Object.fromEntries(
      [...this.members].flatMap(([name, { link }]) => (link.usedConnection ? [[name, link.usedConnection]] : [])),
    );
  }

  /** What the model has yet to hear, as sentences. `known` is `usedConnections` as of its last request. */
  takeNews(known: Record<string, string>): string[] {
    const restarted = [...this.members].flatMap(([name, { link }]) =>
      Object.hasOwn(known, name) && known[name] !== link.usedConnection ? name : [],
    );
    return [...(restarted.length > 0 ? [restartNews(restarted)] : []), ...(this.offer?.takeNews() ?? [])];
  }

  /** For when nothing is cached, so that declaring the tools as they are now costs nothing extra. */
  declareAfresh(): void {
    this.offer?.declareAfresh();
    this.report();
  }

  /** Leaves out the user's tool that a provider's refusal names. `declared` is all that the request offered. */
  dropRefused(refusal: string, declared: Tool[]): boolean {
    if (!/schema|parameters|description|\bname\b/i.test(refusal)) return false;
    const [, inGoogles, inOthers] = TOOL_PLACE.exec(refusal) ?? [];
    const named: (string | undefined)[] = refusal.match(/\w+/g) ?? [];
    named.push(declared[Number(inGoogles ?? inOthers)]?.name);
    const tool = this.offer?.declared.find((each) => "server" in each && named.includes(each.declaration.name));
    if (!tool) return false;
    this.leaveOut(tool.declaration.name, `the provider refused it: ${refusal}`);
    this.updateOffer();
    this.declareAfresh();
    return true;
  }

  private async waited(): Promise<void> {
    const { waits } = this;
    await Promise.all(waits);
    this.waits = this.waits.filter((wait) => !waits.includes(wait));
  }

  private async takeInChanges(): Promise<void> {
    await this.waited();
    for (const member of this.members.values()) {
      if (member.listed && member.link.isStale)
        this.waits.push(Promise.race([this.relist(member), sleep(PATIENCE_MS)]));
    }
    await this.waited();
    if (this.hasChanged) this.updateOffer();
  }

  private updateOffer(): void {
    if (!this.offer) return;
    const members = [...this.members.values()];
    const mayChange = members.some(({ link }) => link.mayChangeTools);
    this.hasChanged = false;
    this.offer.update(this.toolsOf(members), mayChange);
    this.report();
  }

  private report(): void {
    const { offer } = this;
    if (!offer) return;
    const answered = [...this.members].filter(([, { listed, failure }]) => listed || failure);
    const statuses = answered.map(([name, { listed, failure }]): [string, ServerStatus] => [
      name,
      {
        tools: listed?.length ?? 0,
        tokens: offer.tokensFor(name),
        onDemand: offer.onDemand,
        failed: !listed,
        needsSignIn: failure instanceof SignInNeeded,
      },
    ]);
    if (JSON.stringify(statuses) === this.reported) return;
    this.reported = JSON.stringify(statuses);
    this.ask("_fusion/server_status", { statuses: Object.fromEntries(statuses) }).catch(() => undefined);
  }

  private attempt(member: Member, quietly = false): Promise<void> {
    const { name } = member.link.server;
    member.failure = undefined;
    return this.list(member).catch((error) => {
      member.failure = error;
      this.hasChanged = true;
      // The client tells of a missing sign-in.
      if (quietly || error instanceof SignInNeeded || this.members.get(name) !== member) return;
      this.problems.push(`The MCP server "${name}" could not be used: ${messageOf(error)}`);
    });
  }

  private waitBriefly({ link }: Member, attempt: Promise<void>): void {
    const problem = `The MCP server "${link.server.name}" has not answered, so the work goes on without its tools until it does.`;
    const wait = Promise.race([attempt, sleep(PATIENCE_MS, "late")]).then((ending) => {
      if (ending !== "late") return;
      this.problems.push(problem);
      // It may answer before any prompt has had to do without it.
      void attempt.then(
        () => this.problems.includes(problem) && this.problems.splice(this.problems.indexOf(problem), 1),
      );
    });
    this.waits.push(wait);
  }

  private async list(member: Member): Promise<void> {
    member.listed = await member.link.listTools();
    this.hasChanged = true;
  }

  /** If it cannot be listed now, its last list stands, and the next few requests try again. */
  private async relist(member: Member): Promise<void> {
    try {
      await this.list(member);
      member.failedListings = 0;
    } catch {
      member.failedListings = (member.failedListings ?? 0) + 1;
      member.link.isStale ||= member.failedListings < MOST_LISTINGS;
    }
  }

  private leaveOut(name: string, reason: string): void {
    if (!this.leftOut.has(name)) this.problems.push(`The MCP tool ${name} is left out, since ${reason}.`);
    this.leftOut.add(name);
  }

  private toolsOf(members: Member[]): ServerTool[] {
    const taken = new Set(this.pairTools.map(({ declaration }) => declaration.name));
    const tools = members.flatMap(({ link, listed = [] }) =>
      listed.flatMap(({ name: ownName, description = "", inputSchema }) => {
        const name = createMcpToolName(link.server.name, ownName, (name) => taken.has(name));
        const parameters = declarableSchema(inputSchema);
        taken.add(name);
        if (!parameters) this.leaveOut(name, "providers refuse the name of one of its arguments");
        return parameters && !this.leftOut.has(name)
          ? serverTool(link, ownName, { name, description, parameters })
          : [];
      }),
    );
    return tools.sort(byName);
  }
}
