/** A stdio MCP server that relays to Fusion's HTTP one, for a lead that takes no HTTP servers. */
import { createInterface } from "node:readline";
import { messageOf } from "../fusion/util/errors.ts";
import { postMessage } from "./post.ts";

const { FUSION_MCP_URL: url, FUSION_MCP_TOKEN: token } = process.env;
if (!url || !token) {
  console.error("Fusion starts this bridge itself, with FUSION_MCP_URL and FUSION_MCP_TOKEN set.");
  process.exit(2);
}
const server = { url, headers: { authorization: `Bearer ${token}` } };

function fail(id: unknown, code: number, message: string): void {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, error: { code, message } })}\n`);
}

async function relay(line: string): Promise<void> {
  let message: { id?: unknown; method?: unknown };
  try {
    message = { ...JSON.parse(line) };
  } catch (error) {
    return fail(null, -32700, messageOf(error));
  }
  // Newer protocol revisions need HTTP headers that stdio does not carry; this makes the client use `initialize`.
  if (message.method === "server/discover") return fail(message.id, -32601, "Method not found");
  try {
    for await (const answer of postMessage(server, line)) process.stdout.write(`${answer}\n`);
  } catch (error) {
    if (message.id !== undefined) fail(message.id, -32603, `Fusion did not answer: ${messageOf(error)}`);
  }
}

process.stdout.on("error", () => process.exit());
createInterface({ input: process.stdin })
  .on("line", (line) => void (line.trim() && relay(line)))
  .on("close", () => process.exit());
