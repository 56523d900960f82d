import assert from "node:assert/strict";
import type { Frame } from "playwright-core";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { assertAccessible, assertFits, button, settled } from "./support.ts";

const FILES = {
  "slug.js": 'exports.slug = (title) => title.replace(" ", "-");\n',
  "verify.js":
    'const got = require("./slug.js").slug("a b c");\nif (got !== "a-b-c") {\n  console.log("Expected a-b-c, got", got);\n  process.exit(1);\n}\n',
};

const edit = (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] });

describe("The check in the view", () => {
  let model: ModelServer;
  let editor: TestEditor;
  let view: Frame;
  const card = (number) => view.getByRole("article", { name: `Handoff ${number}` });

  async function inspect(name) {
    await settled(view);
    await editor.screenshot(`view-check-${name}`, "sidebar");
    await assertFits(view);
    await assertAccessible(view);
  }

  before(async () => {
    model = await startModelServer(() => "");
    editor = await startEditor({
      files: FILES,
      viewport: { width: 1200, height: 860 },
      settings: { ...scriptedSettings(model.url), "fusion.permissions": "all", "fusion.check": "node verify.js" },
    });
    view = await editor.openChat();
    await editor.resizeSidebar(430);
  });
  after(async () => {
    await editor?.close();
    await model?.close();
  });
  screenshotFailures(() => editor);

  it("shows each attempt and what a pass is worth, with the strategy picked in the composer", async () => {
    await button(view, "Choose the strategy: lead").click();
    await editor.page.getByRole("option", { name: /^sidekick-first/ }).click();
    await button(view, "Choose the strategy: sidekick-first").waitFor();

    model.use(
      steps({
        strong: ["It still fails."],
        cheap: [edit("slug.js", "(title)", "(title = '')"), "Done.", "Done.", "Done."],
      }),
    );
    await editor.send("Join every word.");
    await editor.see("It still fails.");
    await card(1).getByText("Check failed").waitFor();
    await card(1).getByText("Expected a-b-c, got a-b c").waitFor();
    assert.equal(await button(card(1), /^Attempt \d failed: exit 1/).count(), 3);
    await inspect("failed");

    model.use(
      steps({
        strong: ["The diff is right."],
        cheap: [edit("slug.js", " = ''", ""), "Done.", edit("slug.js", "replace", "replaceAll"), "Mended."],
      }),
    );
    await editor.send("Try again.");
    await editor.see("The diff is right.");
    await card(2).getByText("Check passed", { exact: true }).waitFor();
    await inspect("passed");

    model.use(
      steps({ strong: ["It weakened the check."], cheap: [edit("verify.js", "exit(1)", "exit(0)"), "Green."] }),
    );
    await editor.send("Keep it green.");
    await editor.see("It weakened the check.");
    await card(3).getByText("This handoff changed the check's own script: verify.js.").waitFor();
    await inspect("doubted");
  });
});
