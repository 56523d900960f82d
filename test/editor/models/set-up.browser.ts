import assert from "node:assert/strict";
import { startEditor } from "../../support/editor/index.ts";
import { asLocalServer } from "../../support/model/local-server.ts";
import { startModelServer } from "../../support/model/server.ts";
import { once } from "../../support/once.ts";
import { readFiles, tempDir } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";

const KEY = "dummy-key-that-must-stay-secret";

const SILENT_VENDORS = ["claude-code", "copilotcli"];

/** Another extension's models, which appear once its command has run. The big one hands over, the small one reads. */
const modelExtension = () =>
  tempDir({
    "package.json": JSON.stringify({
      name: "models",
      publisher: "test",
      version: "1.0.0",
      engines: { vscode: "^1.105.0" },
      main: "main.js",
      contributes: {
        languageModelChatProviders: [...SILENT_VENDORS, "test"].map((vendor) => ({ vendor, displayName: vendor })),
        commands: [{ command: "test.addModels", title: "Add Test Models" }],
      },
    }),
    "main.js": `
      const vscode = require("vscode");
      const changed = new vscode.EventEmitter();
      let ids = [];
      const describe = (id) => ({ id, name: id, family: id, version: "1", maxInputTokens: 100000, maxOutputTokens: 4000, capabilities: { toolCalling: true } });
      exports.activate = () => {
        vscode.commands.registerCommand("test.addModels", async () => {
          ids = ["a-mini", "b-pro"];
          changed.fire();
          await vscode.lm.selectChatModels({ vendor: "test" });
          vscode.window.showInformationMessage("Models added");
        });
        for (const vendor of ${JSON.stringify(SILENT_VENDORS)}) vscode.lm.registerLanguageModelChatProvider(vendor, {
          onDidChangeLanguageModelChatInformation: changed.event,
          provideLanguageModelChatInformation: () => (ids.length ? ["opus", "haiku"].map(describe) : []),
          provideTokenCount: async () => 1,
          async provideLanguageModelChatResponse() {},
        });
        const failures = {
          "Slow down": Object.assign(new Error("Wait a moment."), { name: "ChatRateLimited" }),
          "Hold on": vscode.LanguageModelError.Blocked("Quota exceeded for now."),
          "Too much": new Error("Message exceeds token limit."),
        };
        vscode.lm.registerLanguageModelChatProvider("test", {
          onDidChangeLanguageModelChatInformation: changed.event,
          provideLanguageModelChatInformation: () => ids.map(describe),
          provideTokenCount: async () => 1,
          async provideLanguageModelChatResponse(model, messages, { tools }, progress, token) {
            const [last] = messages.at(-1).content;
            const say = (text) => progress.report(new vscode.LanguageModelTextPart(text));
            const call = (name, input) => progress.report(new vscode.LanguageModelToolCallPart("c1", tools.find((tool) => tool.name.endsWith(name)).name, input));
            if (last.callId) return say(model.id + " got " + /the secret word/.exec(last.content[0].value));
            const asked = messages.at(-1).content.at(-1).value.trim();
            const trouble = Object.keys(failures).find((words) => asked.endsWith(words));
            const failure = failures[trouble];
            if (failure) { failures[trouble] = null; throw failure; }
            if (trouble) return say("Got past: " + trouble);
            if (/summar/i.test(asked)) return say("A summary.");
            if (last.value.includes("Refuse")) throw new Error("The quota is used up");
            if (model.id === "b-pro") call("__sidekick", { message: "Read word.txt" });
            else call("read", { path: "word.txt" });
          },
        });
      };`,
  });

describe("Set Up Provider", () => {
  let editor = undefined as Awaited<ReturnType<typeof startEditor>>;
  let model = undefined as Awaited<ReturnType<typeof startModelServer>>;

  async function choose(label) {
    await editor.command("Fusion: Set Up Provider");
    await editor.row("Local server");
    await editor.quickInput.locator("input[type=text]").fill(label);
    await editor.pick(label);
  }

  const localServerSetUp = once(async () => {
    await choose("Local server");
    await editor.input("The address of a server", model.url.replace("http://", ""));
    await editor.quickInput.getByPlaceholder("The lead's model").waitFor();
    await editor.pick("strong");
    await editor.quickInput.getByPlaceholder("The sidekick's model").waitFor();
    await editor.pick("cheap");
    await editor.notification("The lead uses local/strong. The sidekick uses local/cheap.");
  });

  before(async () => {
    model = await startModelServer((request) => `${request.model} answers`);
    const settings = { "fusion.providers": { anthropic: { baseUrl: model.url } } };
    editor = await startEditor({ files: { "word.txt": "the secret word" }, settings, extensions: [modelExtension()] });
    await editor.openChat();
  });

  after(async () => {
    await editor?.close();
    await model?.close();
  });

  afterEach(async function () {
    if (this.currentTest.state === "failed") await editor.screenshot("failed-set-up");
  });

  it("stores a key that outlasts a reload and is in no file, and removes it again", async () => {
    await choose("Anthropic");
    await editor.input("API key for Anthropic", ` ${KEY} `);
    await editor.notification("Anthropic is set up. The lead uses anthropic/claude-opus-5-5.");
    await editor.reload();
    await editor.openChat();
    await editor.send("Hello");
    await editor.see("claude-opus-5-5 answers");
    assert.equal(model.requests[0].headers["x-api-key"], KEY);
    const files = { ...readFiles(`${editor.profile}/data`), ...readFiles(editor.home) };
    assert.deepEqual(
      Object.keys(files).filter((name) => files[name].includes(KEY)),
      [],
    );

    await choose("Remove the key for Anthropic");
    await editor.notification("was removed");
    await editor.send("Hello again");
    await editor.see(/"anthropic" has no API key/);
  });

  it("lists a local server's models, and runs on those that were picked", async () => {
    await localServerSetUp();
    assert.equal((await waitFor(() => editor.settings()["fusion.providers"].local)).baseUrl, `${model.url}/v1`);
    await editor.send("Hello");
    await editor.see("strong answers");
  });

  it("runs both roles on the models that another extension gives the editor", async () => {
    await localServerSetUp();
    await editor.command("Add Test Models");
    await editor.notification("Models added");
    await choose("The editor's own models");
    await (await editor.notification("VS Code is set up")).getByRole("button", { name: /^Use / }).click();
    await waitFor(() => editor.settings()["fusion.sidekick.model"] === "vscode/test/a-mini");
    await editor.send("What is the word?");
    await editor.see("b-pro got the secret word");
    assert.equal(editor.settings()["fusion.lead.model"], "vscode/test/b-pro");
    for (const trouble of ["Slow down", "Hold on", "Too much"]) {
      await editor.send(trouble);
      await editor.see(`Got past: ${trouble}`);
    }
    await editor.see("The context overflowed, so it was compacted");
    await editor.send("Refuse");
    await editor.see(/The quota is used up/);
  });

  it("stays open for a wrong address, a wrong key and too small a window, and stores nothing before it works", async () => {
    const ollama = { kind: "Ollama", model: "coder", window: 4096 };
    const refusal = { fault: { kind: "status", status: 401, message: "Invalid API Key" } };
    const script = ({ headers }) => (headers.authorization === `Bearer ${KEY}` ? "Hi." : refusal);
    const [server, gone] = [
      await startModelServer(script, { route: asLocalServer(ollama) }),
      await startModelServer(script),
    ];
    const stored = () =>
      Object.values(editor.settings()["fusion.providers"]).find(({ baseUrl }) => baseUrl === `${server.url}/v1`);
    await gone.close();
    try {
      await choose("Local server");
      await editor.input("The address of a server", gone.url);
      await editor.input("Is the server running?", server.url);
      for (const role of ["lead", "sidekick"]) {
        await editor.quickInput.getByPlaceholder(`The ${role}'s model`).waitFor();
        await editor.pick("coder");
      }
      await editor.page.getByText(/4,096 tokens.*OLLAMA_CONTEXT_LENGTH/).waitFor();
      await editor.screenshot("small-window");
      ollama.window = 65_536;
      await editor.confirm("Try Again");
      await editor.input("API key for", "wrong-key");
      await editor.quickInput.getByText("Invalid API Key").waitFor();
      assert.equal(stored(), undefined);
      await editor.input("Invalid API Key", KEY);
      await editor.notification(/The sidekick uses local(-2)?\/coder/);
      assert.deepEqual((await waitFor(stored)).models, [
        { id: "coder:latest", cost: { input: 0, output: 0 } },
        { id: "big:cloud" },
      ]);
    } finally {
      await server.close();
    }
  });
});
