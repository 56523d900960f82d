import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inheritedBy } from "../../src/acp/outside/keys.ts";
import { PROFILES } from "../../src/acp/outside/profiles.ts";
import { withoutKeys } from "../../src/system/process/environment.ts";
import { cleanEnv } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { closeFixtures, Fixture } from "./fixture.ts";

const NAMES = ["ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY", "GEMINI_API_KEY", "GROQ_API_KEY", "OPENAI_API_KEY"];
const KEYS = Object.fromEntries(NAMES.map((name) => [name, `dummy-value-of-${name}`]));
const keysIn = (env) => NAMES.filter((name) => name in env);
const keysOf = (agent, env = {}, own = {}) =>
  keysIn(inheritedBy(PROFILES.get(agent), { HOME: tempDir(), ...KEYS, ...env }, own, {}));

describe("the keys that an outside agent gets", () => {
  afterEach(closeFixtures);

  it("are its provider's, and those in the user's env for it", async () => {
    const dir = tempDir();
    const [script, seen] = [join(dir, "agent.cjs"), join(dir, "seen.json")];
    writeFileSync(script, 'require("fs").writeFileSync(process.argv[2], JSON.stringify(process.env));');
    const entry = { command: process.execPath, args: [script, seen], env: { GROQ_API_KEY: "given" } };
    await new Fixture({}, { name: "gemini", entry, env: cleanEnv(KEYS) }).failure();
    assert.deepEqual(keysIn(JSON.parse(readFileSync(seen, "utf8"))), ["GEMINI_API_KEY", "GROQ_API_KEY"]);
  });

  it("include AWS keys only when Claude Code uses Bedrock", () => {
    const both = ["ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY"];
    assert.deepEqual(keysOf("claude", { CLAUDE_CODE_USE_BEDROCK: "0" }), ["ANTHROPIC_API_KEY"]);
    assert.deepEqual(keysOf("claude", {}, { CLAUDE_CODE_USE_BEDROCK: "1" }), both);
    const CLAUDE_CONFIG_DIR = tempDir({ "settings.json": '{"env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}' });
    assert.deepEqual(keysOf("claude", { CLAUDE_CONFIG_DIR }), both);
  });

  it("include one that its own settings name", () => {
    const CODEX_HOME = tempDir({ "config.toml": '[model_providers.groq]\nenv_key = "GROQ_API_KEY"\n' });
    assert.deepEqual(keysOf("codex", { CODEX_HOME }), ["GROQ_API_KEY", "OPENAI_API_KEY"]);
  });

  it("are told apart under their other usual names, which no command gets", () => {
    const own = {
      claude: ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_ADMIN_KEY"],
      codex: ["CODEX_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_KEY", "OPENAI_API_KEY_2"],
      gemini: ["GOOGLE_GENERATIVE_AI_API_KEY"],
      copilot: ["COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY"],
      devin: ["WINDSURF_API_KEY"],
    };
    const others = "AZURE_API_KEY HUGGING_FACE_HUB_TOKEN OLLAMA_API_KEY COHERE_API_KEY REPLICATE_API_TOKEN".split(" ");
    const names = [...Object.values(own).flat(), ...others];
    const env = Object.fromEntries(names.map((name) => [name, `dummy-value-of-${name}`]));
    assert.deepEqual(withoutKeys(env, { providers: {}, keys: {} }), {});
    for (const [agent, expected] of Object.entries({ ...own, opencode: names })) {
      const { HOME, ...inherited } = inheritedBy(PROFILES.get(agent), { HOME: tempDir(), ...env }, {}, {});
      assert.deepEqual(Object.keys(inherited), expected, agent);
    }
  });

  it("are not confused with settings, or with the keys of other services", () => {
    const names = [
      "CLAUDE_CODE_MAX_OUTPUT_TOKENS CODEX_HOME OLLAMA_HOST GH_TOKEN",
      "AZURE_SEARCH_API_KEY GOOGLE_MAPS_API_KEY CLOUDFLARE_API_TOKEN META_ACCESS_TOKEN",
    ].flatMap((line) => line.split(" "));
    const env = Object.fromEntries(names.map((name) => [name, "1"]));
    assert.deepEqual(withoutKeys(env, { providers: {}, keys: {} }), env);
  });

  it("are all of them if it can use any provider", () => {
    for (const agent of ["opencode", "qwen"]) assert.deepEqual(keysOf(agent), NAMES);
  });

  it("are chosen from a table that knows every key variable of Pi's providers", () => {
    const source = readFileSync(new URL("env-api-keys.js", import.meta.resolve("@earendil-works/pi-ai")), "utf8");
    const names = source.match(/(?<=")[A-Z_]+_(KEY|TOKEN|KEY_ID|TOKEN_BEDROCK)(?=")/g);
    assert.ok(names.length > 30);
    assert.deepEqual(
      withoutKeys(Object.fromEntries(names.map((name) => [name, "1"])), { providers: {}, keys: {} }),
      {},
    );
  });
});
