import assert from "node:assert/strict";
import {
  discoverServers,
  inspectServer,
  isFree,
  loadModel,
  usualPorts,
  windowProblem,
} from "../../../src/builtin/models/local-servers.ts";
import { asLocalServer } from "../../support/model/local-server.ts";
import { closeAll, startModel } from "../client.ts";

const portOf = ({ url }) => Number(new URL(url).port);
const serve = (setUp) => startModel([], { route: asLocalServer(setUp) });

describe("the discovery of local servers", () => {
  afterEach(closeAll);

  it("finds each kind with its chat models, loads none, and passes over other servers and closed ports", async () => {
    const kinds = ["Ollama", "LM Studio", "llama.cpp", "vLLM"];
    const servers = await Promise.all(kinds.map((kind) => serve({ kind, model: "coder", window: 32_768 })));
    const [other, closed] = [await startModel([]), await startModel([])];
    await closed.close();
    const found = await discoverServers([other, closed, ...servers].map(portOf));
    assert.deepEqual(
      found.map(({ kind, baseUrl, models }) => [kind.name, baseUrl, models.map(({ id, window }) => [id, window])]),
      [
        [
          "Ollama",
          `${servers[0].url}/v1`,
          [
            ["coder:latest", undefined],
            ["big:cloud", undefined],
          ],
        ],
        ["LM Studio", `${servers[1].url}/v1`, [["coder", undefined]]],
        ["llama.cpp", `${servers[2].url}/v1`, [["coder", undefined]]],
        ["vLLM", `${servers[3].url}/v1`, [["coder", 32_768]]],
      ],
    );
  });

  for (const [kind, fix] of [
    ["Ollama", /OLLAMA_CONTEXT_LENGTH=64000/],
    ["LM Studio", /--context-length/],
    ["llama.cpp", /--ctx-size/],
    ["vLLM", /--max-model-len/],
  ]) {
    it(`reads the loaded window, and says how to raise a small one (${kind})`, async () => {
      const { url } = await serve({ kind, model: "a/coder", window: 4096, loaded: kind === "LM Studio" });
      const server = await inspectServer(`${url}/v1/`);
      const model = await loadModel(server, "a/coder");
      assert.equal(model.window, 4096);
      assert.match(windowProblem(server, model), /4,096 tokens/);
      assert.match(windowProblem(server, model), fix);
      assert.equal(windowProblem(server, { ...model, window: 8192 }), undefined);
    });
  }

  it("takes the ports to try from the environment", () => {
    assert.deepEqual(usualPorts({}), [11434, 1234, 8080, 8000]);
    assert.deepEqual(usualPorts({ FUSION_LOCAL_PORTS: "5001, 5002" }), [5001, 5002]);
    assert.deepEqual(usualPorts({ FUSION_LOCAL_PORTS: "none" }), []);
  });

  it("calls a model free only on the user's own machine or network", () => {
    const free = (host, model = {}) => isFree({ baseUrl: `http://${host}:8000/v1` }, model);
    for (const host of ["localhost", "127.0.0.1", "[::1]", "192.168.1.7", "gpu-box", "mini.local"])
      assert.ok(free(host), host);
    for (const host of ["api.example.com", "203.0.113.7", "[2001:db8::1]", "10.example.com"])
      assert.ok(!free(host), host);
    assert.ok(!free("localhost", { remote: true }));
  });
});
