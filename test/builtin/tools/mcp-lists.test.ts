import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { everythingAt } from "../../support/mcp-servers.ts";
import { afterTest, assertExtends, closeAll, start, useTools } from "../client.ts";

const VERBS = "create list update delete get search archive export assign merge".split(" ");
const THINGS =
  "issue invoice customer branch ticket label report order webhook user team page file comment alert deploy secret board note tag".split(
    " ",
  );
const tool = (name, description = "") => ({
  name,
  description,
  inputSchema: { type: "object", properties: { id: { type: "string", description: "Which one." } }, required: ["id"] },
});
const MANY = THINGS.flatMap((thing) =>
  VERBS.map((verb) => tool(`${verb}_${thing}`, `Lets you ${verb} the ${thing}. `.repeat(8))),
);

/** A server for each list, by name. A call of `change` gives it the list `next`, and says so before it answers. */
async function serve(lists, next = undefined, instructions = undefined, failures = 0) {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return void response.writeHead(202).end();
    const name = request.url.slice(1);
    if (method === "tools/list" && lists[name] === next && failures-- > 0) return void response.writeHead(503).end();
    const send = (message) => response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (params?.name === "change") {
      lists[name] = next;
      send({ method: "notifications/tools/list_changed" });
    }
    const capabilities = { tools: { listChanged: true } };
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities,
        serverInfo: { name, version: "1" },
        instructions,
      },
      "tools/list": { tools: lists[name] },
      "tools/call": { content: [{ type: "text", text: `Ran ${params?.name} on ${params?.arguments?.id}.` }] },
    }[method];
    send({ id, result });
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  const base = `http://127.0.0.1:${server.address().port}`;
  return Object.keys(lists).map((name) => ({ type: "http", name, url: `${base}/${name}`, headers: [] }));
}

describe("a long list of MCP tools", () => {
  afterEach(closeAll);

  it("adds under 2,000 characters to a request, over however many servers", async () => {
    const { agent, model } = await start(() => "Hi.");
    const long = MANY.map(({ name, description }) => tool(`${name}_${'"é\\'.repeat(30)}`, description.repeat(9)));
    const spread = (count) =>
      Object.groupBy(count === 3 ? long : MANY, (_, index) => `a-server-with-a-long-name-${index % count}`);
    await agent.prompt("Go");
    const bare = JSON.stringify(model.requests[0].body.tools).length;
    for (const count of [1, 3, 100]) {
      const run = await start(() => "Hi.", { mcpServers: await serve(spread(count)) });
      await run.agent.prompt("Go");
      const { body, tools } = run.model.requests[0];
      assert.ok(JSON.stringify(body.tools).length - bare < 2000);
      assert.deepEqual(tools.slice(-2), ["mcp_find", "mcp_call"]);
      assert.deepEqual(run.agent.notices, []);
    }
  });

  it("is searched in plain words, and called however the model spells it, under the tool's own name", async () => {
    const run = await start([], { mcpServers: await serve({ shop: MANY, other: [tool("get_tag")] }) });
    const [found, ...results] = await useTools(
      run,
      ["mcp_find", { query: "exporting invoices" }],
      ["mcp_call", { name: "mcp__shop__export_invoice", arguments: { id: "a" } }],
      ["mcp_call", { name: "export_invoice", arguments: '{"id": "a"}' }],
      ["mcp_call", { tool: "shop.exportInvoice", id: "a" }],
      ["mcp__shop__export-invoice", { id: "a" }],
    );
    assert.match(
      found,
      /^Run one with mcp_call\.\n\nmcp__shop__export_invoice\nLets you export.*\nArguments: .*"required":\["id"\]/,
    );
    assert.deepEqual(results, Array(4).fill("Ran export_invoice on a."));
    assert.deepEqual(
      run.agent.permissions.map(({ title }) => title),
      Array(4).fill('shop: export_invoice {"id":"a"}'),
    );

    const [lacking, misspelt, unclear] = await useTools(
      run,
      ["mcp_call", { name: "export_invoice" }],
      ["mcp_call", { name: "invoice_export" }],
      ["mcp_call", { name: "get_tag", arguments: { id: "a" } }],
    );
    assert.match(lacking, /^Not run: it needs id\.[\s\S]*Which one/);
    assert.match(misspelt, /^Not run: no tool is named.*\n\nmcp__shop__export_invoice\n/);
    assert.match(unclear, /several tools[\s\S]*mcp__other__get_tag[\s\S]*mcp__shop__get_tag/);
    assert.equal(run.agent.permissions.length, 4);
  });
});

describe("finding an MCP tool", () => {
  afterEach(closeAll);

  it("starts from words of all the names, and never ends at a wrong match", async () => {
    const run = await start([], { mcpServers: await serve({ shop: MANY, notes: [tool("open_nodes")] }) });
    const [all, none, wrong, broad, bare] = await useTools(
      run,
      ["mcp_find", { query: "" }],
      ["mcp_find", { query: "zebra" }],
      ["mcp_find", { query: "open PRs" }],
      ["mcp_find", { query: "invoice get list create" }],
      ["update_webhook", { id: "a" }],
    );
    const { description } = run.model.requests[0].body.tools.at(-2);
    for (const word of [...VERBS, ...THINGS, "open_nodes"]) assert.ok(description.includes(word), word);
    for (const text of [all, none]) assert.ok(MANY.every(({ name }) => text.includes(name)) && text.length < 4000);
    assert.match(wrong, /open_nodes.*An empty query lists all 201\.$/s);
    assert.ok(broad.length < 3000);
    assert.equal(bare, "Ran update_webhook on a.");
  });

  it("brings what the server says of its tools, once", async () => {
    const count = ({ model }) => JSON.stringify(model.requests.at(-1).body).split("Ids start with S.").length - 1;
    const few = await start(() => "Hi.", {
      mcpServers: await serve({ shop: MANY.slice(0, 3) }, [], "Ids start with S."),
    });
    await few.agent.prompt("Go");
    const many = await start([], { mcpServers: await serve({ shop: MANY }, [], "Ids start with S.") });
    const [lacking] = await useTools(many, ["mcp_call", { name: "get_tag" }], ["mcp_find", { query: "invoices" }]);
    assert.match(lacking, /Ids start with S\.$/);
    assert.deepEqual([count(few), count(many)], [1, 1]);
  });
});

describe("a list of MCP tools that changes", () => {
  afterEach(closeAll);

  it("is told as news, and leaves the cached request as it is", async () => {
    const mcpServers = await serve({ web: [tool("change"), tool("old")] }, [tool("change"), tool("fresh")]);
    const run = await start([], { mcpServers });
    const [changed] = await useTools(run, ["mcp__web__change", { id: "a" }]);
    assert.match(changed, /\[Fusion\] New or changed .*: mcp__web__fresh\.\n\[Fusion\] .* gone: mcp__web__old\.$/);
    assert.deepEqual(
      await useTools(run, ["mcp_call", { name: "fresh", arguments: { id: "b" } }], ["mcp__web__old", { id: "b" }]),
      ["Ran fresh on b.", "mcp__web__old is no longer offered."],
    );
    const { requests } = run.model;
    for (const [index, request] of requests.slice(1).entries()) assertExtends(request, requests[index]);
  });

  it("is asked for again if the server fails to give it", async () => {
    const mcpServers = await serve({ web: [tool("change")] }, [tool("change"), tool("fresh")], undefined, 1);
    const run = await start([], { mcpServers });
    await useTools(run, ["mcp__web__change", { id: "a" }]);
    assert.deepEqual(await useTools(run, ["mcp_call", { name: "fresh", arguments: { id: "b" } }]), ["Ran fresh on b."]);
  });

  it("is told with the next prompt if it changes between turns", async () => {
    const [shop, late] = await serve({ shop: MANY, late: [tool("fresh")] });
    const { agent, model } = await start(() => "Hi.", { mcpServers: [shop] });
    await agent.prompt("Go");
    await agent.request("_fusion/servers", { mcpServers: [shop, late] });
    await agent.prompt("Go on");
    assert.match(model.requests[1].latest, /^Go on\s+\[Fusion\] New or changed .*: mcp__late__fresh\.$/);
    assertExtends(model.requests[1], model.requests[0]);
  });
});

describe("server-everything", () => {
  afterEach(closeAll);

  it("is reached over HTTP and over SSE", async () => {
    const [http, sse] = await Promise.all([everythingAt("streamableHttp"), everythingAt("sse")]);
    afterTest(() => [http.close(), sse.close()]);
    const mcpServers = Object.entries({ http, sse }).map(([type, { url }]) => ({ type, name: type, url, headers: [] }));
    const run = await start([], { mcpServers });
    const echoes = await useTools(run, ["mcp__http__echo", { message: "a" }], ["mcp__sse__echo", { message: "b" }]);
    assert.deepEqual([echoes, run.agent.notices], [["Echo: a", "Echo: b"], []]);
  });
});
