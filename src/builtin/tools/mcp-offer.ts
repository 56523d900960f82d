import { estimateTokens } from "../../fusion/model/conventions.ts";
import { CALL, FIND, searchTools } from "./mcp-search.ts";
import type { ServerTool } from "./mcp-tool.ts";
import type { AgentTool } from "./tool.ts";

/** Up to both limits a list is declared tool by tool, which saves the model a search. */
const MOST_DECLARED = 30;
const MOST_DECLARED_TOKENS = 3000;
const MOST_NAMES_IN_NEWS = 20;

const textOf = ({ declaration }: AgentTool): string => JSON.stringify(declaration);
const tokensOf = (tools: AgentTool[]): number => estimateTokens(tools.map(textOf).join(""));
const textsOf = (tools: ServerTool[]): Map<string, string> =>
  new Map(tools.map((tool) => [tool.declaration.name, textOf(tool)]));
const serversOf = (tools: ServerTool[]): string => JSON.stringify([...new Set(tools.map(({ server }) => server))]);

/** The first tool of each server carries what that says of them all. */
function withAbout(tools: ServerTool[]): ServerTool[] {
  return tools.map((tool) => {
    if (!tool.about || tool !== tools.find(({ server }) => server === tool.server)) return tool;
    const description = `${tool.declaration.description}\n\n${tool.about}`.trim();
    return { ...tool, declaration: { ...tool.declaration, description } };
  });
}

/** How the user's tools reach the model. New declarations void the cache, so changes are told as news where they can be. */
export class McpOffer {
  /** What requests declare. */
  declared: AgentTool[] = [];
  /** True if no tool is declared by itself. */
  onDemand = false;
  private current: ServerTool[] = [];
  private mayChange = false;
  private direct: ServerTool[] = [];
  private search: AgentTool[] = [];
  /** The declarations as the model knows of them, by name. */
  private told = new Map<string, string>();

  /** `mayChange`: a server has said that it changes its list. */
  update(tools: ServerTool[], mayChange: boolean): void {
    this.current = tools;
    this.mayChange = mayChange;
    const isReachable = this.onDemand || (this.search.length > 0 && serversOf(tools) === serversOf(this.direct));
    if (!isReachable) this.declareAfresh();
  }

  declareAfresh(): void {
    const { current } = this;
    this.onDemand = current.length > MOST_DECLARED || tokensOf(withAbout(current)) > MOST_DECLARED_TOKENS;
    this.direct = this.onDemand ? [] : withAbout(current);
    const undeclared = this.onDemand ? current : [];
    this.search = this.onDemand || this.mayChange ? searchTools(() => this.current, undeclared) : [];
    this.declared = [...this.direct, ...this.search];
    this.told = textsOf(current);
  }

  /** A tool can be called by its name, whether or not it is declared. Users' files spell it with its hyphens. */
  find(name: string): AgentTool | undefined {
    const hasName = ({ declaration }: AgentTool): boolean => declaration.name === name.replaceAll("-", "_");
    const gone = (): never => {
      throw new Error(`${name} is no longer offered.`);
    };
    const declared = this.declared.find(hasName);
    // The search's description gives names without their server's prefix.
    const bare = this.current.filter(({ ownName }) => this.onDemand && ownName === name);
    const tool = this.search.find(hasName) ?? this.current.find(hasName) ?? (bare.length === 1 ? bare[0] : undefined);
    return tool ?? (declared && { ...declared, plan: gone });
  }

  /** One server's part of what each request pays. */
  tokensFor(server: string): number {
    const share = this.current.filter((tool) => tool.server === server).length / (this.current.length || 1);
    return tokensOf(this.direct.filter((tool) => tool.server === server)) + Math.ceil(tokensOf(this.search) * share);
  }

  /** What has changed since the model last heard. */
  takeNews(): string[] {
    const before = this.told;
    const now = textsOf(this.current);
    this.told = now;
    const sentence = (label: string, names: string[]): string[] => {
      const more = names.length > MOST_NAMES_IN_NEWS ? ` and ${names.length - MOST_NAMES_IN_NEWS} more` : "";
      return names.length > 0 ? [`${label}: ${names.slice(0, MOST_NAMES_IN_NEWS).join(", ")}${more}.`] : [];
    };
    const fresh = [...now.keys()].filter((name) => before.get(name) !== now.get(name));
    const gone = [...before.keys()].filter((name) => !now.has(name));
    return [
      ...sentence(`New or changed MCP tools, which ${FIND} describes and ${CALL} runs`, fresh),
      ...sentence("MCP tools that are gone", gone),
    ];
  }
}
