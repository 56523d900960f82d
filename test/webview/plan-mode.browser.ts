import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { waitFor } from "../support/wait.ts";
import { assertAccessible, assertFits, button, settled } from "./support.ts";

const PLAN = "1. Add `notes.ts`, with one file for each note.\n2. Test it with `npm test`.";

describe("Plan mode in the view", () => {
  let model: ModelServer;
  let editor: TestEditor;

  before(async () => {
    const write = call("write", { path: "notes.ts", content: "export {};\n" });
    const choices = ["One file for each note, which is simple and easy to back up", "SQLite"];
    const strong = [
      call("ask", { question: "Where should the notes be kept?", choices }),
      write,
      PLAN,
      call("todo", { steps: ["Add notes.ts", "Test it"] }),
      write,
      "The notes are in place.",
      ...["1. Second.", "Second is done.", "1. Third.", "Third is done."],
    ];
    model = await startModelServer(steps({ strong }));
    editor = await startEditor({ settings: scriptedSettings(model.url) });
  });
  after(() => Promise.all([editor?.close(), model?.close()]));
  screenshotFailures(() => editor);

  it("asks, shows the plan, and carries it out as edited", async () => {
    const isWritten = () => existsSync(join(editor.folder, "notes.ts"));
    await editor.theme("light");
    let view = await editor.openChat();
    await view.getByRole("switch", { name: "Plan mode" }).click();
    await view.getByRole("switch", { name: "Plan mode", checked: true }).waitFor();
    await editor.send("Add notes");
    const choice = button(view, /^One file for each note/);
    await choice.waitFor();
    await editor.screenshot("plan-question-light", "sidebar");
    await assertAccessible(view);
    await editor.resizeSidebar(220);
    await view.waitForFunction(() => innerWidth < 230);
    await view.getByRole("textbox", { name: "Message" }).fill("A draft");
    await editor.screenshot("plan-question-narrow", "sidebar");
    await assertFits(view);
    await editor.resizeSidebar(600);
    await view.waitForFunction(() => innerWidth > 550);
    await choice.click();
    await button(view, "Go ahead").waitFor();
    assert.ok(!isWritten());
    await editor.screenshot("plan-light", "sidebar");
    await assertAccessible(view);

    await editor.theme("dark");
    await button(view, "Edit").click();
    const plan = view.getByRole("textbox", { name: "Plan", exact: true });
    assert.equal(await plan.inputValue(), PLAN);
    await plan.fill(`${PLAN}\n3. Add no dependency.`);
    await editor.screenshot("plan-dark", "sidebar");
    await editor.resizeSidebar(220);
    await view.waitForFunction(() => innerWidth < 230);
    await editor.screenshot("plan-narrow", "sidebar");
    await assertFits(view);
    await assertAccessible(view);

    await editor.send("/status");
    await editor.see(/Plan mode is on\./);
    await waitFor(() =>
      globSync("**/draft-items.json", { cwd: editor.profile }).some((path) =>
        readFileSync(join(editor.profile, path), "utf8").includes("no dependency"),
      ),
    );
    await editor.reload();
    view = await editor.openChat();
    const edited = view.getByRole("textbox", { name: "Plan", exact: true });
    await waitFor(async () => (await edited.inputValue()).includes("3. Add no dependency"), "the edited plan");
    await editor.command("Fusion: Go Ahead with the Plan");
    await button(view, "Remove My edit of the plan").waitFor({ state: "detached" });
    await editor.see("The notes are in place.");
    await settled(view);
    await view.getByRole("switch", { name: "Plan mode", checked: false }).waitFor();
    await view.getByRole("list", { name: "Plan" }).getByText("Test it").waitFor();
    assert.ok(isWritten());
    assert.match(model.turns("strong")[3].latest, /3\. Add no dependency/);
    for (const [name, go] of [
      ["Second", () => editor.send("/go but fast")],
      ["Third", () => button(view, "Go ahead").click()],
    ] as const) {
      await editor.send("/plan More");
      await button(view, "Edit").click();
      await view.getByRole("textbox", { name: "Plan", exact: true }).fill(`${name}, edited`);
      await go();
      await editor.see(`${name} is done.`);
      await settled(view);
      await button(view, "Remove My edit of the plan").waitFor({ state: "detached" });
      assert.match(model.turns("strong").at(-1).latest, new RegExp(`edited it:\\s+${name}, edited`));
    }
    await editor.send("/help");
    await editor.see("Leave plan mode and carry out the plan");
    await editor.screenshot("plan-help-narrow", "sidebar");
  });
});
