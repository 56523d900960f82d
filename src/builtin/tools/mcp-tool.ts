import { contentText, type Tool } from "@earendil-works/pi-ai";
import { toLlmContent } from "@earendil-works/pi-mcp";
import type { McpLink } from "./mcp-link.ts";
import { type AgentTool, PAIR_SERVER } from "./tool.ts";

/** Progress from the server starts this time anew. */
const CALL_MS = 600_000;

export interface ServerTool extends AgentTool {
  server: string;
  /** What the server calls it. */
  ownName: string;
  /** A paragraph on all the tools of its server. Empty if the server gives none. */
  about: string;
}

export function serverTool(link: McpLink, ownName: string, declaration: Tool): ServerTool {
  const server = link.server.name;
  const ours = server === PAIR_SERVER;
  return {
    declaration,
    server,
    ownName,
    about: link.instructions && `The server ${server} says of its tools: ${link.instructions}`,
    ofPair: ours,
    plan(call) {
      if (call.argumentsError) throw new Error(call.argumentsError);
      return {
        title: `${server}: ${ownName} ${JSON.stringify(call.arguments)}`.slice(0, 1000),
        kind: "other",
        serverTool: { server, name: ownName },
        async run(signal, act) {
          // Asking for progress keeps bytes flowing, so that no idle limit on the connection cuts a long call.
          const options = { signal, timeoutMs: ours ? Number.POSITIVE_INFINITY : CALL_MS, onProgress: () => undefined };
          const masked = async (text: string): Promise<string> =>
            ours ? text : (await act("_fusion/mask", { text })).text;
          const result = await link.callTool(ownName, call.arguments, options).catch(async (error: Error) => {
            throw new Error(await masked(error.message));
          });
          const content = toLlmContent(result);
          const text = await masked(contentText(content));
          const images = content.filter((block) => block.type === "image");
          return { text: text || "(no output)", isOutput: true, images, failed: result.isError };
        },
      };
    },
  };
}
