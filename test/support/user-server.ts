import { join } from "node:path";
import { tempDir } from "./temp.ts";

/** A user's server over stdio that outlives its input, and whose one tool tells its process id and environment. */
export function userServer() {
  const folder = tempDir({
    "server.cjs": `
      setInterval(() => {}, 1000);
      require("readline").createInterface(process.stdin).on("line", (line) => {
        const { id, method, params } = JSON.parse(line);
        const result = {
          initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, instructions: process.argv[3], serverInfo: { name: "x", version: "1" } },
          "tools/list": { tools: [{ name: "tell", description: process.argv.slice(2).join(" "), inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] },
          "tools/call": { content: [{ type: "text", text: JSON.stringify({ pid: process.pid, env: process.env }) }] },
        }[method];
        if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
      });`,
  });
  const server = {
    name: "fusion__mine",
    command: process.execPath,
    args: [join(folder, "server.cjs")],
    env: [{ name: "OWN", value: "yes" }],
  };
  return { server, config: { command: server.command, args: server.args } };
}
