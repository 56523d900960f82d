import { spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { cleanEnv, projectRoot } from "./process.ts";
import { tempDir } from "./temp.ts";
import { userServer } from "./user-server.ts";

/** The entry for one of the protocol's reference servers, as npm has it. */
export function npmServer(name: "everything" | "filesystem" | "memory", ...args: string[]) {
  const main = join(projectRoot, "node_modules", "@modelcontextprotocol", `server-${name}`, "dist", "index.js");
  return { command: process.execPath, args: [main, ...args] };
}

/** server-everything at an address. It would listen on every interface, so it is held to loopback. */
export async function everythingAt(transport: "sse" | "streamableHttp") {
  const folder = tempDir({
    "loopback.cjs": `
      const { Server } = require("net"), { listen } = Server.prototype;
      Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => process.send(this.address().port)); };`,
  });
  const { command, args } = npmServer("everything", transport);
  const child = spawn(command, ["--require", join(folder, "loopback.cjs"), ...args], {
    env: cleanEnv(),
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const [port] = await once(child, "message");
  return {
    url: `http://127.0.0.1:${port}/${transport === "sse" ? "sse" : "mcp"}`,
    close: () => void child.kill("SIGKILL"),
  };
}

/** The entry for a server with the tool `tell`, which adds a character to `file` each time that it starts. */
export function markingServer(file: string) {
  const script = `require("fs").appendFileSync(process.argv[1], "x"); require(process.argv[2])`;
  return { command: process.execPath, args: ["-e", script, file, userServer().config.args[0]] };
}

/** An MCP server with the tool `whoami`, behind an authorization server whose refresh tokens work once. */
export async function protectedServer() {
  const state = { grants: [], issued: [], valid: new Set(), refreshes: new Set() };
  const codes = new Map();
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, base);
    const body = await text(request);
    const reply = (status, value, headers = {}) =>
      void response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    if (pathname === "/about") return reply(200, { resource: url, authorization_servers: [`${base}/auth`] });
    if (pathname === "/.well-known/oauth-authorization-server/auth") {
      return reply(200, {
        issuer: `${base}/auth`,
        authorization_endpoint: `${base}/auth/authorize`,
        token_endpoint: `${base}/auth/token`,
        registration_endpoint: `${base}/auth/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      });
    }
    if (pathname === "/auth/register") return reply(201, { ...JSON.parse(body), client_id: "registered" });
    if (pathname === "/auth/authorize") {
      const code = randomUUID();
      codes.set(code, searchParams.get("code_challenge"));
      const back = new URLSearchParams({ code, state: searchParams.get("state") });
      return reply(302, {}, { location: `${searchParams.get("redirect_uri")}?${back}` });
    }
    if (pathname === "/auth/token") {
      const form = new URLSearchParams(body);
      const proof = createHash("sha256")
        .update(form.get("code_verifier") ?? "")
        .digest("base64url");
      if (codes.get(form.get("code")) !== proof && !state.refreshes.delete(form.get("refresh_token")))
        return reply(400, { error: "invalid_grant" });
      const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
      state.grants.push(form.get("grant_type"));
      state.issued.push(access_token, refresh_token);
      state.valid.add(access_token);
      state.refreshes.add(refresh_token);
      return reply(200, { access_token, refresh_token, token_type: "Bearer", expires_in: 3600 });
    }
    if (pathname !== "/mcp") return reply(404, {});
    if (!state.valid.has(request.headers.authorization?.replace("Bearer ", "")))
      return reply(401, {}, { "www-authenticate": `Bearer resource_metadata="${base}/about"` });
    if (request.method !== "POST") return reply(405, {});
    const { id, method, params } = JSON.parse(body);
    const serverInfo = { name: "x", version: "1" };
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
      "tools/list": { tools: [{ name: "whoami", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: `You are Ada, with ${request.headers.authorization}.` }] },
    }[method];
    return reply(id === undefined ? 202 : 200, { jsonrpc: "2.0", id, result: result ?? {} });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const base = `http://127.0.0.1:${server.address().port}`;
  const url = `${base}/mcp`;
  return Object.assign(state, { url, close: () => server.close().closeAllConnections() });
}
