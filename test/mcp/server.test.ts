import assert from "node:assert/strict";
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { postMessage } from "../../src/mcp/post.ts";
import { serveTools, type ToolServer } from "../../src/mcp/server.ts";
import { projectRoot } from "../support/process.ts";
import { waitFor } from "../support/wait.ts";

const descriptions = { sidekick: "Hand off.", read_sidekick: "Read.", stop_sidekick: "Stop." };
const callOf = (id, name, input, _meta?) => ({ id, method: "tools/call", params: { name, arguments: input, _meta } });
const waitingCall = (id, _meta?) => callOf(id, "sidekick", { message: "wait" }, _meta);
const cancelOf = (requestId) => ({ method: "notifications/cancelled", params: { requestId } });
const framed = (message) => JSON.stringify({ jsonrpc: "2.0", ...message });

describe("the lead's MCP server", () => {
  let server: ToolServer;
  /** The calls that reached the tools. One whose message is "wait" ends on `finish` or an abort. */
  let calls: { input: { message?: string }; signal: AbortSignal; finish(): void }[];

  async function serve(progressMs?) {
    const take = (input, signal?) =>
      new Promise((resolve, reject) => {
        const finish = () => resolve({ text: JSON.stringify(input) });
        calls.push({ input, signal, finish });
        if (input.message === "throw") reject(new Error("The sidekick is off."));
        if (input.message !== "wait") finish();
        signal?.addEventListener("abort", finish);
      });
    return serveTools({ descriptions, sidekick: take, read: take, stop: () => take({}) }, progressMs);
  }

  beforeEach(async () => {
    calls = [];
    server = await serve();
  });
  afterEach(() => server.close());

  const address = () => ({ url: server.url, headers: { authorization: `Bearer ${server.token}` } });
  const send = async (message) =>
    (await Array.fromAsync(postMessage(address(), framed(message)), (line) => JSON.parse(line))).at(-1);

  /** Resolves when the headers have arrived. */
  async function open(message, extra = {}) {
    const accept = "application/json, text/event-stream";
    const headers = { ...address().headers, "content-type": "application/json", accept, ...extra };
    const [response] = await once(request(server.url, { method: "POST", headers }).end(framed(message)), "response");
    return response.on("error", () => {});
  }

  it("is named fusion and lists three small tools that agents load at once", async () => {
    const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
    assert.equal((await send({ id: 1, method: "initialize", params })).result.serverInfo.name, "fusion");
    const { tools } = (await send({ id: 2, method: "tools/list" })).result;
    assert.deepEqual(Object.fromEntries(tools.map((tool) => [tool.name, tool.description])), descriptions);
    assert.ok(tools.every((tool) => tool._meta["anthropic/alwaysLoad"] && tool.annotations.readOnlyHint));
    assert.ok(JSON.stringify(tools.map((tool) => tool.inputSchema)).length < 320);
  });

  it("serves a client of the newer protocol revision too", async () => {
    const version = "2026-07-28";
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": version,
      "io.modelcontextprotocol/clientCapabilities": {},
      "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
    };
    const headers = { "mcp-protocol-version": version, "mcp-method": "tools/call", "mcp-name": "sidekick" };
    const response = await open(waitingCall(1, _meta), headers);
    assert.equal(response.headers["content-type"], "text/event-stream");
    const { signal } = await waitFor(() => calls[0]);
    response.destroy();
    await waitFor(() => signal.aborted);
  });

  it("blocks by default, and takes arguments as models write them", async () => {
    await send(callOf(1, "sidekick", { message: "猫" }));
    await send(callOf(2, "sidekick", { message: "a", block: "false" }));
    await send(callOf(3, "read_sidekick", { block: null, timeoutSeconds: null }));
    await send(callOf(4, "read_sidekick", { block: false, timeoutSeconds: "30" }));
    await send(callOf(5, "stop_sidekick", undefined));
    assert.deepEqual(
      calls.map(({ input }) => input),
      [
        { message: "猫", block: true },
        { message: "a", block: false },
        { block: true, timeoutSeconds: undefined },
        { block: false, timeoutSeconds: 30 },
        {},
      ],
    );
  });

  it("answers a wrong call in words that name the fault", async () => {
    for (const [name, input, fault] of [
      ["sidekick", {}, /message/],
      ["sidekick", { message: " \n" }, /must not be empty/],
      ["read_sidekick", { timeoutSeconds: -1 }, /timeoutSeconds/],
      ["constructor", {}, /no tool constructor/],
      ["sidekick", { message: "Look.", read_only: true }, /no argument "read_only"/],
      ["sidekick", { message: "throw" }, /The sidekick is off/],
    ]) {
      const { result } = await send(callOf(1, name, input));
      assert.equal(result.isError, true);
      assert.match(result.content[0].text, fault);
    }
    assert.equal(calls.length, 1);
  });

  it("listens on loopback, and refuses a wrong token, Host or Origin", async () => {
    assert.equal(new URL(server.url).hostname, "127.0.0.1");
    const other = await serve();
    await other.close();
    for (const [headers, status] of [
      [{ authorization: "" }, 401],
      [{ authorization: `Bearer ${other.token}` }, 401],
      [{ host: "rebound.invalid" }, 403],
      [{ origin: "https://page.invalid" }, 403],
      [{ origin: "null" }, 403],
    ]) {
      assert.equal((await open(callOf(1, "stop_sidekick", {}), headers)).resume().statusCode, status);
    }
    assert.deepEqual(calls, []);
  });

  it("sends the headers before there is anything else to send", async () => {
    await server.close();
    server = await serve(600_000);
    const response = await open(waitingCall(1));
    assert.equal(response.headers["content-type"], "text/event-stream");
    (await waitFor(() => calls[0])).finish();
    assert.match(await text(response), /"result"/);
  });

  it("reports rising progress while a call waits", async () => {
    await server.close();
    server = await serve(10);
    const seen = [];
    for await (const line of postMessage(address(), framed(waitingCall(1, { progressToken: "p" })))) {
      if (seen.push(JSON.parse(line)) === 2) calls[0].finish();
    }
    assert.deepEqual(seen[1].params, { progressToken: "p", progress: 2 });
    assert.ok(seen.at(-1).result);
  });

  it("aborts only the call that is dropped or cancelled, and the rest on closing", async () => {
    const dropped = await open(waitingCall(1));
    await open(waitingCall(2));
    await open(waitingCall(3));
    await waitFor(() => calls.length === 3);
    const aborted = () => calls.map(({ signal }) => signal.aborted);
    dropped.destroy();
    await waitFor(() => calls[0].signal.aborted);
    assert.deepEqual(aborted(), [true, false, false]);
    await send(cancelOf(2));
    await waitFor(() => calls[1].signal.aborted);
    assert.deepEqual(aborted(), [true, true, false]);
    await server.close();
    assert.deepEqual(aborted(), [true, true, true]);
  });

  describe("through the stdio bridge", () => {
    const program = join(projectRoot, "dist", "bridge.js");
    let child: ChildProcess;
    let answers: { id: unknown }[];
    const write = (message) => child.stdin.write(`${framed(message)}\n`);
    const answerTo = (id) => waitFor(() => answers.find((answer) => answer.id === id));

    beforeEach(() => {
      answers = [];
      child = spawn(process.execPath, [program], {
        env: { FUSION_MCP_URL: server.url, FUSION_MCP_TOKEN: server.token },
      });
      createInterface({ input: child.stdout }).on("line", (line) => answers.push(JSON.parse(line)));
    });
    afterEach(() => child.kill());

    it("relays calls side by side, long text intact, and a cancellation", async () => {
      const message = "猫😀\u2028\r\n".repeat(100_000);
      write(waitingCall(1));
      write(callOf(2, "sidekick", { message }));
      await waitFor(() => calls.length === 2);
      assert.equal(JSON.parse((await answerTo(2)).result.content[0].text).message, message);
      write(cancelOf(1));
      await waitFor(() => calls.find(({ input }) => input.message === "wait").signal.aborted);
    });

    it("ends with its input, which aborts a waiting call", async () => {
      write(waitingCall(1));
      const { signal } = await waitFor(() => calls[0]);
      child.stdin.end();
      assert.deepEqual(await once(child, "exit"), [0, null]);
      await waitFor(() => signal.aborted);
    });

    it("answers every request: a broken one, one that is cut off, and one after the server has gone", async () => {
      child.stdin.write("{broken\n");
      assert.equal((await answerTo(null)).error.code, -32700);
      write(waitingCall(1));
      await waitFor(() => calls[0]);
      await server.close();
      assert.match((await answerTo(1)).error.message, /Fusion did not answer/);
      write(waitingCall(2));
      assert.match((await answerTo(2)).error.message, /Fusion did not answer/);
    });

    it("says what it needs when it is started by hand", () => {
      const { status, stderr } = spawnSync(process.execPath, [program], { env: {}, encoding: "utf8" });
      assert.equal(status, 2);
      assert.match(stderr, /FUSION_MCP_URL/);
    });
  });
});
