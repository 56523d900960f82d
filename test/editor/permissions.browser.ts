import assert from "node:assert/strict";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { waitFor } from "../support/wait.ts";

describe("permissions in the view", () => {
  let editor: TestEditor;
  let model: ModelServer;

  before(async function () {
    if (process.platform !== "linux") this.skip();
    model = await startModelServer(steps({}));
    editor = await startEditor({ files: { "a.txt": "" }, settings: scriptedSettings(model.url) });
  });

  after(async () => {
    await editor?.close();
    await model?.close();
  });

  it("runs a command unasked, takes the words of a refusal, and changes the mode in the composer", async () => {
    const install = { command: "npm install", access: ["registry.example.invalid"], reason: "The tests need it" };
    model.use(
      steps({
        strong: [call("bash", { command: "touch b && echo $SANDBOX_RUNTIME" }), call("bash", install), "All done."],
      }),
    );
    await editor.openChat();
    const view = await editor.send("Go");
    await editor.see("Its reason: The tests need it");
    await editor.screenshot("sandbox question");
    await view.getByRole("button", { name: "Say why not" }).click();
    await view.getByLabel("To the lead").fill("Use what is installed.");
    await editor.screenshot("sandbox words");
    await view.getByLabel("To the lead").press("Enter");
    await editor.see("All done.");
    const heard = model.turns("strong").map(({ latest }) => latest);
    assert.equal(heard[1]?.trim(), "1");
    assert.match(heard[2], /says: Use what is installed\./);

    await view.getByRole("button", { name: "Choose the permissions: auto" }).click();
    await editor.pick(/^edits/);
    await view.getByRole("button", { name: "Choose the permissions: edits" }).waitFor();
    await waitFor(() => editor.settings()["fusion.permissions"] === "edits");
  });
});
