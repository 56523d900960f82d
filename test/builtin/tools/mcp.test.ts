import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { declarableSchema } from "../../../src/builtin/tools/mcp-schema.ts";
import { waitFor } from "../../support/wait.ts";
import { afterTest, closeAll, start, useTools } from "../client.ts";

const TEXT = { type: "string" };
const tool = (name, inputSchema = { type: "object" }) => ({ name, inputSchema });

/** A server with sessions. Change the result's fields to restart it, take it down or hold its answers. */
async function httpServer(tools, state = {}) {
  const served = { session: randomUUID(), calls: [], unknown: [404, "Not found"], isDown: false, ...state };
  const server = createServer(async (request, response) => {
    if (served.isDown) return void request.socket.destroy();
    if (request.method !== "POST") return void response.end();
    const { id, method, params } = await json(request);
    await served.hold;
    if (method !== "initialize" && request.headers["mcp-session-id"] !== served.session)
      return void response.writeHead(served.unknown[0]).end(served.unknown[1]);
    if (id === undefined) return void response.writeHead(202).end();
    if (method === "tools/call") served.calls.push([params.name, params.arguments]);
    const serverInfo = { name: "x", version: "1" };
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
      "tools/list": { tools },
      "tools/call": { content: [{ type: "text", text: "Served." }] },
    }[method];
    response.writeHead(200, { "content-type": "application/json", "mcp-session-id": served.session });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  const mcpServers = [{ type: "http", name: "web", url: `http://127.0.0.1:${server.address().port}`, headers: [] }];
  return Object.assign(served, { mcpServers });
}

const offered = ({ tools }) => tools.filter((name) => name.startsWith("mcp__"));

describe("a user's MCP server that misbehaves", () => {
  afterEach(closeAll);

  it("is initialised again after a restart, however it words that, and each call runs once", async () => {
    const server = await httpServer([tool("tell")]);
    const run = await start([], { mcpServers: server.mcpServers });
    await useTools(run, ["tell", { n: 0 }]);
    const refusals = [
      [404, ""],
      [400, "Bad Request: No valid session ID provided"],
      [400, "Bad Request: Server not initialized"],
    ];
    for (const [place, unknown] of refusals.entries()) {
      Object.assign(server, { session: randomUUID(), unknown });
      const [result] = await useTools(run, ["tell", { n: place + 1 }]);
      assert.match(result, /^Served\.\n\[Fusion\] MCP servers that were restarted.*: "web"\.$/);
    }
    assert.deepEqual(
      server.calls.map(([, { n }]) => n),
      [0, 1, 2, 3],
    );
  });

  it("is named with its program if that is missing", async () => {
    const { agent } = await start(["Hi."], { mcpServers: [{ name: "db", command: "no-such-uvx", args: [], env: [] }] });
    assert.equal(await agent.prompt("Go"), "end_turn");
    assert.match(JSON.stringify(agent.notices), /db.*its program no-such-uvx is not installed/);
  });

  it("is tried again at the next prompt if it was down", async () => {
    const server = await httpServer([tool("tell")], { isDown: true });
    const run = await start(() => "Hi.", { mcpServers: server.mcpServers });
    for (const text of ["One", "Two"]) await run.agent.prompt(text);
    assert.match(run.agent.notices.join("|"), /^The MCP server "web" could not be used: [^|]*$/);
    server.isDown = false;
    assert.deepEqual(await useTools(run, ["tell", {}]), ["Served."]);
  });

  it("does not hold up the turn while it is silent, and joins once it answers", async () => {
    const held = Promise.withResolvers();
    const { mcpServers } = await httpServer([tool("tell")], { hold: held.promise });
    const { agent, model } = await start(() => "Hi.", { mcpServers });
    assert.equal(await agent.prompt("Go"), "end_turn");
    assert.match(agent.notices.join("|"), /^The MCP server "web" has not answered, so the work goes on[^|]*$/);
    assert.deepEqual(offered(model.requests[0]), []);
    held.resolve();
    await waitFor(async () => (await agent.prompt("Again")) && offered(model.requests.at(-1)).length === 1);
  });

  it("has its schemas mended, or the tool left out, and keeps tools whose names look alike", async () => {
    const branch = (name) => ({ type: "object", properties: { [name]: TEXT }, required: [name] });
    const server = await httpServer([
      tool("either", { anyOf: [branch("id"), branch("url")] }),
      tool("odd", { type: "object", properties: { "$filter<": TEXT } }),
      tool("a-b"),
      tool("a_b"),
    ]);
    const run = await start([], { mcpServers: server.mcpServers });
    assert.deepEqual(await useTools(run, ["either", { url: "x" }]), ["Served."]);
    const [first] = run.model.requests;
    const { type, properties, anyOf } = first.body.tools.find(({ name }) => name.endsWith("either")).input_schema;
    assert.deepEqual([type, properties, anyOf], ["object", { id: TEXT, url: TEXT }, undefined]);
    assert.equal(offered(first).length, 3);
    assert.match(run.agent.notices.join("|"), /^The MCP tool mcp__web__odd is left out[^|]*$/);
  });

  it("loses only the tool that a provider refuses, by its name or by its place", async () => {
    const { mcpServers } = await httpServer(["a", "b", "c", "fine"].map((name) => tool(name)));
    const wordings = {
      mcp__web__a: (place) => `tools.${place}.custom.input_schema: JSON schema is invalid`,
      mcp__web__b: () => "Invalid schema for function 'mcp__web__b': 'x' is not valid",
      mcp__web__c: (place) => `GenerateContentRequest.tools[0].function_declarations[${place}].parameters: bad`,
    };
    const script = ({ tools }) => {
      const place = tools.findIndex((name) => name in wordings);
      return place === -1 ? "Hi." : { fault: { kind: "status", status: 400, message: wordings[tools[place]](place) } };
    };
    const { agent, model } = await start(script, { mcpServers });
    for (const text of ["One", "Two"]) assert.equal(await agent.prompt(text), "end_turn");
    assert.deepEqual([model.requests.length, offered(model.requests[4])], [5, ["mcp__web__fine"]]);
    assert.equal(agent.notices.filter((text) => text.includes("the provider refused it")).length, 3);
  });
});

describe("an MCP tool's schema", () => {
  it("becomes one object, through references that run in a ring too", () => {
    const kind = (name) => ({ properties: { kind: { const: name } }, required: ["kind", name] });
    const $defs = { base: { properties: { tags: { type: "array" } }, required: ["tags"], $ref: "#/$defs/base" } };
    const { $defs: _, ...flat } = declarableSchema({
      $defs,
      allOf: [{ $ref: "#/$defs/base" }],
      oneOf: [kind("a"), kind("b")],
    });
    assert.deepEqual(flat, {
      type: "object",
      properties: { tags: { type: "array", items: {} }, kind: { anyOf: [{ const: "a" }, { const: "b" }] } },
      required: ["tags", "kind"],
    });
  });

  it("stays as it is when providers take it", () => {
    const schema = { type: "object", properties: { a: { anyOf: [TEXT, { type: "null" }] } }, required: ["a"] };
    assert.deepEqual(declarableSchema(schema), schema);
  });
});
