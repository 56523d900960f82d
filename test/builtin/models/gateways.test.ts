import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { findProgram } from "../../../scripts/provision.js";
import { ModelDirectory } from "../../../src/builtin/models/directory.ts";
import { cacheLifetimeMs, isReplayable } from "../../../src/builtin/models/keep-alive.ts";
import { formatRates } from "../../../src/fusion/model/usage.ts";
import { scriptedConfig } from "../../support/model/server.ts";
import { tempDir } from "../../support/temp.ts";
import { Agent, afterTest, closeAll, start, startModel } from "../client.ts";

function find(name) {
  const access = { providers: {}, keys: { [name.split("/")[0]]: "dummy" } };
  return new ModelDirectory(access, async () => access).find(name, "lead");
}

describe("Claude behind a gateway", () => {
  before(() => void Object.assign(process.env, { CLOUDFLARE_ACCOUNT_ID: "a", CLOUDFLARE_GATEWAY_ID: "g" }));

  it("has Anthropic's cache lifetimes, and is kept alive", async () => {
    for (const name of [
      "openrouter/anthropic/claude-opus-5.5",
      "vercel-ai-gateway/anthropic/claude-opus-5.5",
      "amazon-bedrock/us.anthropic.claude-opus-5-5",
      "opencode/claude-opus-5-5",
      "cloudflare-ai-gateway/claude-opus-5-5",
    ]) {
      const endpoint = await find(name);
      const lifetimes = ["short", "long"].map((cacheRetention) =>
        cacheLifetimeMs({ endpoint, options: { cacheRetention } }),
      );
      assert.deepEqual(
        [...lifetimes, isReplayable(endpoint, { reasoning: "medium" })],
        [300_000, 3_600_000, true],
        name,
      );
    }
  });

  it("is not replayed where that would change its thinking budget, in any wire format", async () => {
    const endpoint = await find("amazon-bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0");
    assert.deepEqual([isReplayable(endpoint, { reasoning: "medium" }), isReplayable(endpoint, {})], [false, true]);
  });
});

describe("a price that rises with the prompt", () => {
  it("is listed with the rates", async () => {
    assert.equal(
      formatRates((await find("anthropic/claude-haiku-5-5")).rates),
      "$0.1 in, $0.5 out per million tokens; $0.5 in, $2.5 out past 100,000",
    );
  });
});

describe("a limit on tokens", () => {
  afterEach(closeAll);

  const BILLING = "Upgrade at https://console.groq.com/settings/billing";
  const limit = (message, headers = {}) => ({ fault: { kind: "status", status: 429, message, headers } });
  const AT_ONCE = { "retry-after": "0" };

  for (const format of ["chat", "responses", "anthropic"]) {
    it(`is waited for if it is per minute, whatever else it says (${format})`, async () => {
      const limits = [
        limit(`Rate limit reached on tokens per minute (TPM). Please try again in 0s. ${BILLING}`),
        limit("Tokens per minute limit exceeded - too many tokens processed.", AT_ONCE),
        limit("Too many tokens, please wait before trying again.", AT_ONCE),
      ];
      const { agent } = await start([...limits, "Hi."], { scripted: { format } });
      assert.equal(await agent.prompt("Go"), "end_turn");
      assert.deepEqual(
        agent.notices.map((notice) => /Retrying in \d+ s/.exec(notice)?.[0]),
        Array(3).fill("Retrying in 0 s"),
      );
    });
  }

  it("is reported if it is per day, if the wait is long, or if the request alone is over it", async () => {
    const cases = [
      ["Tokens per day limit exceeded - too many tokens processed.", /failed: 429 Tokens per day/],
      ["Rate limit reached on tokens per min (TPM). Please try again in 1h2m59.5s.", /a wait of 63 minutes/],
      ["Request too large for m on tokens per min (TPM): Limit 30000, Requested 45000.", /too long.*Limit 30000/],
    ];
    const { agent } = await start(cases.map(([words]) => limit(words)));
    for (const [, expected] of cases) assert.match((await agent.failure()).message, expected);
    assert.doesNotMatch(agent.notices.join(), /Retrying/);
  });
});

describe("Gemini", () => {
  afterEach(closeAll);

  function quota(quotaId, wrap = (body) => body) {
    const details = [
      { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId }] },
      { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "0s" },
    ];
    const message = "You exceeded your current quota, please check your plan and billing details. Quota exceeded.";
    const body = JSON.stringify(wrap({ error: { code: 429, message, status: "RESOURCE_EXHAUSTED", details } }));
    return { fault: { kind: "raw", status: 429, type: "application/json", body: [body] } };
  }

  for (const [format, wrap] of [["gemini"], ["chat", (body) => [body]]]) {
    it(`is retried after the delay in the body at a limit per minute, but not per day (${format})`, async () => {
      const limits = ["Minute", "Day"].map((period) => quota(`GenerateRequestsPer${period}PerProjectPerModel`, wrap));
      const { agent, model } = await start([limits[0], "Hi.", limits[1]], { scripted: { format } });
      assert.equal(await agent.prompt("Go"), "end_turn");
      assert.match(agent.notices.join(), /429.*Retrying in 0 s/);
      assert.match((await agent.failure()).message, /exceeded your current quota/);
      assert.equal(model.requests.length, 3);
    });
  }

  it("gets the placeholder for a signature that it refused, from version 3 on", async () => {
    const parts = [{ functionCall: { name: "ls", args: {} }, thoughtSignature: "c2lnbmVk" }];
    const body = [`data: ${JSON.stringify({ candidates: [{ content: { parts }, finishReason: "STOP" }] })}\n\n`];
    const refused = { fault: { kind: "status", status: 400, message: "Corrupted thought signature." } };
    const model = await startModel([{ fault: { kind: "raw", body } }, refused, "Done.", "Again."]);
    const access = { providers: { google: { baseUrl: `${model.url}/v1beta` } }, keys: { google: "dummy" } };
    const agent = await new Agent({ ...access, model: "google/gemini-3.5-flash" }).open();
    assert.equal(await agent.prompt("Go"), "end_turn");
    await agent.request("_fusion/configure", { model: "google/gemini-2.5-flash" });
    await agent.prompt("Go");
    assert.deepEqual(
      model.requests.slice(1).map(({ body }) => body.contents[1].parts[0].thoughtSignature),
      ["c2lnbmVk", "skip_thought_signature_validator", undefined],
    );
  });
});

(process.platform === "linux" && findProgram("openssl") ? describe : describe.skip)("a company's certificate", () => {
  afterEach(closeAll);

  it("is trusted if the system's store holds it, and named as the cause if not", async () => {
    const store = tempDir();
    const [key, cert] = [join(tempDir(), "key.pem"), join(store, "company.pem")];
    const flags = "req -x509 -nodes -days 1 -newkey rsa:2048 -subj /CN=company -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...flags.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
    const model = await startModel(() => "Hi.");
    const gateway = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) => {
      const inner = connect(Number(new URL(model.url).port), "127.0.0.1");
      for (const side of [socket, inner]) side.on("error", () => {});
      socket.pipe(inner).pipe(socket);
    });
    await once(gateway.listen(0, "127.0.0.1"), "listening");
    afterTest(() => gateway.close());
    const providersIn = (format) => scriptedConfig(`https://127.0.0.1:${gateway.address().port}`, { format }).providers;

    const stranger = await new Agent({ providers: providersIn("chat") }).open();
    assert.match((await stranger.failure()).message, /^Could not reach .*certificate.*NODE_EXTRA_CA_CERTS/);
    for (const format of ["chat", "anthropic", "gemini"]) {
      const employee = await new Agent({ providers: providersIn(format), env: { SSL_CERT_DIR: store } }).open();
      assert.deepEqual([await employee.prompt("Go"), employee.notices], ["end_turn", []], format);
    }
  });
});
