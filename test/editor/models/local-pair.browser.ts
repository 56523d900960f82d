import assert from "node:assert/strict";
import { provideLlamaServer } from "../../../scripts/provision.js";
import { startEditor } from "../../support/editor/index.ts";
import { startLlamaServer } from "../../support/model/real-servers.ts";
import { call, startModelServer } from "../../support/model/server.ts";
import { once } from "../../support/once.ts";
import { waitFor } from "../../support/wait.ts";

const program = provideLlamaServer();
const KEY = "dummy-key-that-must-stay-secret";

function cloudLead({ headers, tools, messages }) {
  if (headers["x-api-key"] !== KEY) return { fault: { kind: "status", status: 401, message: "invalid key" } };
  if (tools.includes("ping")) return call("ping", { text: "hello" });
  return messages.at(-1).role === "tool" ? "The sidekick has spoken." : call("sidekick", { message: "Say it" });
}

(program ? describe : describe.skip)("A first run beside the real llama-server", function () {
  this.timeout(240_000);
  let editor = undefined as Awaited<ReturnType<typeof startEditor>>;
  let cloud = undefined as Awaited<ReturnType<typeof startModelServer>>;
  let llama = undefined as Awaited<ReturnType<typeof startLlamaServer>>;

  const pairSetUp = once(async () => {
    const offer = (await editor.openChat()).getByRole("button", { name: "Use llama.cpp" });
    await offer.waitFor();
    await editor.screenshot("local-offer");
    await offer.click();
    await editor.row("Both roles");
    // Only now, since any provider ends the offer. Without a limit, the model would babble for minutes.
    const local = { baseUrl: llama.baseUrl, models: [{ id: "tiny", maxTokens: 16 }] };
    editor.configure({ "fusion.providers": { anthropic: { baseUrl: cloud.url }, local } });
    await offer.waitFor({ state: "hidden" });
    await editor.pick("Cloud lead, free local sidekick");
    await editor.quickInput.getByPlaceholder("The lead's provider").waitFor();
    await editor.screenshot("local-lead");
    await editor.pick("Anthropic");
    await editor.input("API key for Anthropic", "wrong-key");
    await editor.quickInput.getByText(/refused the API key.*invalid key/).waitFor();
    await editor.screenshot("local-wrong-key");
    await editor.input("refused the API key", KEY);
    await editor.notification("The lead uses anthropic/claude-opus-5-5. The sidekick uses local/tiny.");
  });

  before(async () => {
    [llama, cloud] = await Promise.all([startLlamaServer(program, 16_384), startModelServer(cloudLead)]);
    editor = await startEditor({ env: { FUSION_LOCAL_PORTS: `${llama.port}` } });
  });

  after(async () => {
    await editor?.close();
    await Promise.all([cloud?.close(), llama?.close()]);
  });

  afterEach(async function () {
    if (this.currentTest.state === "failed") await editor.screenshot("failed-local-pair");
  });

  it("offers it as the sidekick of a cloud lead, free in the chooser and in the ledger", async () => {
    await pairSetUp();
    await waitFor(() => editor.settings()["fusion.sidekick.model"] === "local/tiny");
    assert.equal(editor.settings()["fusion.lead.model"], "anthropic/claude-opus-5-5");
    await editor.command("Fusion: Choose Sidekick");
    await editor.pick("Built-in agent");
    await editor.quickInput.getByPlaceholder("Search the models").fill("local/tiny");
    await editor.quickInput.getByText("$0 in, $0 out").waitFor();
    await editor.page.keyboard.press("Escape");

    const view = await editor.send("Hello");
    await editor.see("The sidekick has spoken.");
    await view.getByRole("button", { name: "Usage", exact: true }).click();
    const usage = view.getByRole("region", { name: "Usage" });
    await usage.getByText("Estimated saving").waitFor();
    await editor.screenshot("local-ledger");
    assert.match(await usage.innerText(), /Sidekick[\s\S]*\$0\.00\s[\s\S]*Estimated saving\s+\$0\.0*[1-9]/);
    assert.doesNotMatch(await usage.innerText(), /unknown/);
  });

  it("checks the set-up from the palette, asks before it spends, and copies a report without the key", async () => {
    await pairSetUp();
    const before = cloud.requests.length;
    await editor.command("Fusion: Check Set-Up (Doctor)");
    await editor.page.getByText(/claude-opus-5-5 \(at most \$0\.\d+\) and one to local\/tiny \(free\)/).waitFor();
    await editor.screenshot("doctor-asks");
    assert.equal(cloud.requests.length, before);
    await editor.confirm("Call");
    const toast = await editor.notification("mending");
    await editor.screenshot("doctor");
    await toast.getByRole("button", { name: "Copy Report" }).click();
    const report = await waitFor(() => editor.page.evaluate(() => navigator.clipboard.readText()));
    for (const line of [
      /ok +Lead key +In the editor's secret storage/,
      /ok +Lead tool call/,
      /Sidekick window +16,384 tokens, as its server says/,
      /FAIL +Sidekick tool call +local\/tiny did not call the tool.*\n +Fix: /,
    ]) {
      assert.match(report, line);
    }
    assert.ok(!report.includes(KEY) && !report.includes(editor.home));
  });
});
