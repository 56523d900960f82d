import assert from "node:assert/strict";
import { Credentials } from "../../../src/editor/models/credentials.ts";
import { listServerModels, toBaseUrl } from "../../../src/editor/models/server-models.ts";
import { closeAll, startModel } from "../../builtin/client.ts";
import { asLocalServer } from "../../support/model/local-server.ts";

function storage() {
  const stored = new Map();
  const logged = [];
  const secrets = {
    keys: async () => [...stored.keys()],
    get: async (name) => stored.get(name),
    store: async (name, value) => void stored.set(name, value),
    delete: async (name) => void stored.delete(name),
  };
  return { stored, logged, credentials: new Credentials(secrets, (message) => logged.push(message)) };
}

describe("stored sign-ins", () => {
  const realFetch = globalThis.fetch;
  const expiring = () => ({ type: "oauth", access: "old", refresh: "old-refresh", expires: Date.now() + 60_000 });
  let sent = [];

  /** Stands in for the provider's token service, so that nothing leaves the process. */
  function answerRenewals(status, body) {
    sent = [];
    globalThis.fetch = async (_, request) => {
      sent.push(String(request.body));
      return Response.json(body, { status });
    };
  }

  afterEach(() => {
    globalThis.fetch = realFetch;
  });

  it("are renewed once, stored again, and given to the agent without the refresh token", async () => {
    answerRenewals(200, { access_token: "new", refresh_token: "new-refresh", expires_in: 3600 });
    const { stored, credentials } = storage();
    await credentials.set("xai", expiring());
    await credentials.set("groq", { type: "api_key", key: "dummy" });
    for (const { keys, signIns } of await Promise.all([credentials.forAgent(), credentials.forAgent()])) {
      assert.deepEqual([keys, signIns.xai.access, signIns.xai.refresh], [{ groq: "dummy" }, "new", ""]);
    }
    assert.deepEqual(
      sent.map((body) => new URLSearchParams(body).get("refresh_token")),
      ["old-refresh"],
    );
    assert.equal(JSON.parse(stored.get("provider:xai")).refresh, "new-refresh");
  });

  it("are renewed for a ChatGPT plan under the client id that was issued to this user", async () => {
    const scope = "chatgpt.tokens.use.direct";
    answerRenewals(200, { access_token: "new", refresh_token: "new-refresh", expires_in: 3600, scope });
    const { credentials } = storage();
    await credentials.set("openai", { ...expiring(), clientId: "issued" });
    assert.equal((await credentials.forAgent()).signIns.openai.access, "new");
    assert.equal(new URLSearchParams(sent[0]).get("client_id"), "issued");
  });

  it("are neither renewed nor used if they pose as another program, and can still be removed", async () => {
    answerRenewals(400, {});
    const { logged, credentials } = storage();
    const withdrawn = ["github-copilot", "kimi-coding", "meta", "openai-codex"];
    for (const provider of withdrawn) await credentials.set(provider, expiring());
    assert.deepEqual(await credentials.forAgent(), { keys: {}, signIns: {} });
    assert.deepEqual([sent, logged], [[], []]);
    assert.deepEqual([...(await credentials.all()).keys()], withdrawn);
  });

  it("stay as they are when renewal is refused", async () => {
    answerRenewals(400, { error: "invalid_grant" });
    const { stored, logged, credentials } = storage();
    await credentials.set("xai", expiring());
    assert.equal((await credentials.forAgent()).signIns.xai.access, "old");
    assert.match(logged.join(), /sign-in to xai could not be renewed/);
    assert.equal(JSON.parse(stored.get("provider:xai")).refresh, "old-refresh");
  });
});

describe("a local server's address", () => {
  afterEach(closeAll);

  it("is understood however much of it was typed", () => {
    for (const typed of [
      "localhost:11434",
      " http://localhost:11434/ ",
      "HTTP://LocalHost:11434/v1/",
      "http://localhost:11434/v1/models",
      "http://localhost:11434/v1/chat/completions",
    ]) {
      assert.equal(toBaseUrl(typed), "http://localhost:11434/v1", typed);
    }
    assert.equal(toBaseUrl("https://localhost/api/openai"), "https://localhost/api/openai");
    for (const typed of ["", "ftp://localhost", "http://user:password@localhost", "two words"])
      assert.equal(toBaseUrl(typed), undefined, typed);
  });

  it("gives a local server's models as free, and leaves their window to be read later", async () => {
    const { url } = await startModel([], { route: asLocalServer({ kind: "vLLM", model: "coder", window: 4096 }) });
    assert.deepEqual(await listServerModels(`${url}/v1`), [{ id: "coder", cost: { input: 0, output: 0 } }]);
  });

  it("gives the server's models, or the reason why not", async () => {
    const model = await startModel([]);
    const baseUrl = `${model.url}/v1`;
    assert.deepEqual(
      (await listServerModels(baseUrl)).map(({ id }) => id),
      ["strong", "cheap"],
    );
    await model.close();
    await assert.rejects(listServerModels(baseUrl), /Could not reach .*Is the server running\?/);
  });
});
