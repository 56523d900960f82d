import assert from "node:assert/strict";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { scriptedSettings, startModelServer } from "../support/model/server.ts";
import { writeFiles } from "../support/temp.ts";
import { assertAccessible, box, button } from "./support.ts";

describe("custom commands in the view", () => {
  let model: Awaited<ReturnType<typeof startModelServer>>;
  let editor: TestEditor;

  before(async () => {
    model = await startModelServer(({ latest }) => `Heard ${/(?:Fix|Explain|Check) [^\n]*/.exec(latest)?.[0]}`);
    editor = await startEditor({
      files: {
        ".claude/commands/fix.md":
          "---\ndescription: Mend an issue\nargument-hint: [number]\n---\nFix $0 on !`cat branch.txt`\n@a.txt",
        ".claude/skills/forms/SKILL.md": "---\ndescription: Fill in PDF forms\n---\nFill it.",
        // biome-ignore lint/suspicious/noTemplateCurlyInString: It is Copilot's placeholder.
        ".github/prompts/explain.prompt.md": "Explain ${selection} of ${fileBasename}",
        "docs/final-check.md": "# Before a release\n\n<Prompt>Check the release</Prompt>\n",
        "branch.txt": "main",
        "a.txt": "apples",
      },
      settings: { ...scriptedSettings(model.url), "fusion.enabled": false },
    });
  });
  screenshotFailures(() => editor);
  after(() => Promise.all([editor?.close(), model?.close()]));

  it("lists them, a new one too, and runs one again when its message is edited", async () => {
    const view = await editor.openChat();
    writeFiles(editor.folder, { ".cursor/commands/format.md": "Format it." });
    await box(view).pressSequentially("/f");
    for (const name of [/\/fix.*\[number\] · Mend/, /\/forms.*PDF/, /\/format/, /\/final-check.*Before a release/])
      await view.getByRole("option", { name }).waitFor();
    await assertAccessible(view);
    await editor.screenshot("view-custom-commands", "sidebar");
    await view.getByRole("option", { name: /\/fix/ }).click();
    await box(view).pressSequentially("7");
    await box(view).press("Enter");
    await editor.see("Heard Fix 7 on main");
    const message = view.getByRole("article", { name: "You" }).filter({ hasText: "/fix 7" });
    await button(message, ".claude/commands/fix.md").click();
    await message.getByText("Fix 7 on main").waitFor();
    await editor.screenshot("view-custom-command-run", "sidebar");

    await message.hover();
    await button(message, "Edit and resend").click();
    await view.getByLabel("Edit, and resend in a fork").fill("/fix 8");
    await editor.page.keyboard.press("Enter");
    await editor.see("Heard Fix 8 on main");
    assert.deepEqual(
      model
        .turns()
        .at(-1)
        ?.text.match(/Fix \d|apples/g),
      ["Fix 8", "apples"],
    );
  });

  it("gives a mistyped command back, and a prompt file the selection", async () => {
    await editor.openChat();
    const view = await editor.send("/explian it");
    await view.getByRole("alert").getByText("Did you mean /explain?").waitFor();
    assert.equal(await box(view).inputValue(), "/explian it");
    await box(view).clear();
    await editor.openFile("a.txt");
    await editor.press("Control+A");
    await button(view, /Add the selection/).waitFor();
    await editor.send("/explain");
    await editor.see("Heard Explain apples of a.txt");
  });

  it("runs a document", async () => {
    await editor.openChat();
    await editor.send("/final-check");
    await editor.see("The run is complete.");
    await editor.page
      .locator(".editor-instance .view-lines")
      .filter({ hasText: /Heard\sCheck\sthe\srelease/ })
      .waitFor();
  });
});
