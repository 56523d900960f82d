import assert from "node:assert/strict";
import { askJev } from "../../src/jev/client.ts";
import { waitFor } from "../support/wait.ts";
import { type JevServer, jevReply, startJev } from "./server.ts";

const KEY = "dummy-jev-key";
const REQUEST = "Rename fetchUser to loadUser everywhere, 猫";

describe("Jev advice", () => {
  let jev: JevServer;
  let logged: string[];

  beforeEach(async () => {
    jev = await startJev();
    logged = [];
  });
  afterEach(async () => {
    await jev.close();
    for (const line of logged) assert.doesNotMatch(line, /dummy-jev|fetchUser/);
  });

  function ask({ request = REQUEST, env = {}, signal = new AbortController().signal } = {}) {
    const log = { info: (line) => logged.push(line), trace: (line) => logged.push(line) };
    return askJev(request, { log, signal, env: { TYPESAFE_API_KEY: KEY, TYPESAFE_BASE_URL: jev.url, ...env } });
  }

  it("sends the request, the fixed question and nothing else", async () => {
    await ask({ request: "An earlier request" });
    await ask();
    const [earlier, { path, headers, body }] = jev.requests;
    assert.equal(path, "/v1/systemone");
    assert.equal(headers.authorization, `Bearer ${KEY}`);
    assert.deepEqual(body, { model: "jev-latest", state: REQUEST, questions: earlier.body.questions });
    assert.deepEqual(Object.keys(body.questions), ["route"]);
    assert.equal(body.questions.route.type, "choice");
    assert.deepEqual(Object.keys(body.questions.route.criteria), ["lead", "sidekick", "uncertain"]);
  });

  for (const [choice, confidence, sidekick, advised] of [
    ["sidekick", 0.8, 0.85, true],
    ["sidekick", 0.799, 0.99, false],
    ["sidekick", 0.99, 0.849, false],
    ["lead", 0.99, 0.9, false],
    ["uncertain", 0.99, 0.9, false],
  ] as const) {
    it(`${advised ? "advises" : "does not advise"} on ${choice}, confidence ${confidence}, probability ${sidekick}`, async () => {
      jev.answer({
        body: jevReply({ choice, confidence, probabilities: { lead: 1 - sidekick, sidekick, uncertain: 0 } }),
      });
      assert.equal(await ask(), advised);
      assert.doesNotMatch(logged.join(), /no advice/);
    });
  }

  it("takes probabilities that sum to 1 ± 0.03, and no others", async () => {
    const advice = [];
    for (const lead of [0.069, 0.07, 0.13, 0.131]) {
      jev.answer({ body: jevReply({ probabilities: { lead, sidekick: 0.9, uncertain: 0 } }) });
      advice.push(await ask());
    }
    assert.deepEqual(advice, [false, true, true, false]);
  });

  it("logs the model, duration, tokens and probabilities", async () => {
    await ask();
    assert.match(logged.join(), /jev-1, \d+ ms, 120 tokens in, 3 out, .*lead 0.05, sidekick 0.9, uncertain 0.05/);
  });

  for (const status of [307, 400, 401, 413, 415, 422, 429, 529]) {
    it(`leaves it to the lead on HTTP ${status}, without a second request`, async () => {
      jev.answer({ status, headers: { location: `${jev.url}/elsewhere`, "retry-after": "0" }, body: jevReply() });
      assert.equal(await ask(), false);
      assert.equal(jev.requests.length, 1);
      assert.match(logged.join(), new RegExp(`HTTP ${status}`));
    });
  }

  for (const [name, body] of Object.entries({
    "text that echoes the request": REQUEST,
    null: null,
    "no answers": { ...jevReply(), answers: {} },
    "an unknown choice": jevReply({ choice: "both" }),
    "a quoted confidence": jevReply({ confidence: "0.9" }),
    "a confidence above 1": jevReply({ confidence: 90 }),
    "a missing probability": jevReply({ probabilities: { sidekick: 1 } }),
    "a negative probability": jevReply({ probabilities: { lead: -0.1, sidekick: 1, uncertain: 0.1 } }),
    "the request for a model name": { ...jevReply(), model: REQUEST },
  })) {
    it(`leaves it to the lead on a reply with ${name}`, async () => {
      jev.answer({ body });
      assert.equal(await ask(), false);
      assert.match(logged.join(), /malformed/);
    });
  }

  it("gives up on a reply that never ends", async () => {
    jev.answer({ stall: true });
    assert.equal(await ask(), false);
    assert.match(logged.join(), /no answer after \d+ ms/);
    assert.equal(jev.requests.length, 1);
  });

  it("gives up when the turn is stopped", async () => {
    jev.answer({ stall: true });
    const stop = new AbortController();
    const advice = ask({ signal: stop.signal });
    await waitFor(() => jev.requests.length === 1);
    stop.abort();
    assert.equal(await advice, false);
    assert.match(logged.join(), /stopped/);
  });

  it("leaves it to the lead when the service is down, or the key is no valid header", async () => {
    assert.equal(await ask({ env: { TYPESAFE_API_KEY: `${KEY}\n${KEY}` } }), false);
    await jev.close();
    assert.equal(await ask(), false);
  });

  it("sends nothing without a key, or for a request over 8,000 characters", async () => {
    assert.equal(await ask({ env: { TYPESAFE_API_KEY: " " } }), false);
    assert.equal(await ask({ request: "x".repeat(8001) }), false);
    assert.equal(jev.requests.length, 0);
    assert.equal(await ask({ request: "x".repeat(8000) }), true);
  });
});
