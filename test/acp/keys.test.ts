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
