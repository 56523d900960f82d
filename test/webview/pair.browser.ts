import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Frame } from "playwright-core";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { once } from "../support/once.ts";
import { waitFor } from "../support/wait.ts";
import { assertAccessible, assertFits, box, button, settled } from "./support.ts";

const FILES = {
  "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  "src/slug.js": 'export function slug(title) {\n  return title.toLowerCase().replace(" ", "-");\n}\n',
  "test/slug.test.js": `import assert from "node:assert";
import { test } from "node:test";
import { slug } from "../src/slug.js";

test("joins every word", () => assert.equal(slug("A Long  Title"), "a-long-title"));
`,
};

const BRIEF = "Make `test/slug.test.js` pass. Change only `src/slug.js`, and verify with `node --test`.";
const ANSWER = `Fixed. \`src/slug.js:2\` replaced only the **first** space; it now replaces every run of them:

\`\`\`js
title.toLowerCase().replace(/\\s+/g, "-");
\`\`\``;

describe("The view of the built-in pair", () => {
  let model: ModelServer;
  let editor: TestEditor;
  let view: Frame;
  const reportDue = Promise.withResolvers<void>();

  /** Checks the present state, and leaves a screenshot of it for a person to look at. */
  async function inspect(name) {
    await editor.screenshot(`view-${name}`, "sidebar");
    await assertFits(view);
    await assertAccessible(view);
  }

  const indicator = (role, activity) => view.locator(`.indicator.${role}[data-activity=${activity}]`).waitFor();
  const card = (number) => view.getByRole("article", { name: `Handoff ${number}` });

  const providerSetUp = once(async () => {
    editor.configure({ ...scriptedSettings(model.url), "fusion.permissions": "edits" });
    await editor.newChat();
    await editor.see(/Works in/);
    await button(view, "Choose the lead: strong").waitFor();
  });

  const sidekickAsks = once(async () => {
    await providerSetUp();
    await editor.send("The slug test fails. Please fix it.");
    await indicator("sidekick", "asking");
  });

  const commandAllowed = once(async () => {
    await sidekickAsks();
    await box(view).press("ControlOrMeta+Enter");
    await indicator("sidekick", "working");
  });

  const handoffEnded = once(async () => {
    await commandAllowed();
    reportDue.resolve();
    await editor.see("1 file changed");
    await settled(view);
  });

  const usageShown = once(async () => {
    await handoffEnded();
    await button(view, "Usage").click();
  });

  const testsBroken = once(async () => {
    await handoffEnded();
    model.use(
      steps({
        strong: [call("sidekick", { message: "Try another separator." }), "I see."],
        cheap: [
          call("edit", { path: "src/slug.js", edits: [{ oldText: '"-"', newText: '"_"' }] }),
          call("bash", { command: "node --test" }),
          "All tests pass.",
        ],
      }),
    );
    await editor.send("Use underscores.");
    await button(view.getByRole("form"), "Allow").click();
    await card(2).getByText("The last test run failed.").waitFor();
  });

  const resentInFork = once(async () => {
    await testsBroken();
    await settled(view);
    model.use(() => "Dots it is.");
    await button(view, "Edit and resend").last().click();
    await view.getByRole("textbox", { name: /Edit/ }).fill("Use dots.");
    await inspect("editing");
    await editor.page.keyboard.press("Enter");
    await editor.see("Dots it is.");
  });

  before(async () => {
    model = await startModelServer(
      steps({
        strong: [{ thinking: "The sidekick can do this.", ...call("sidekick", { message: BRIEF }) }, ANSWER],
        cheap: [
          call("read", { path: "src/slug.js" }, "First I read the source."),
          call("edit", { path: "src/slug.js", edits: [{ oldText: '" "', newText: "/\\s+/g" }] }),
          call("bash", { command: "node --test" }),
          {
            text: "`replace` took a string, so it changed one space. It takes a pattern now.",
            hold: reportDue.promise,
          },
        ],
      }),
    );
    editor = await startEditor({ files: FILES, viewport: { width: 1200, height: 860 } });
    view = await editor.openChat();
    await editor.resizeSidebar(430);
  });

  screenshotFailures(() => editor);
  after(async () => {
    await editor?.close();
    await model?.close();
  });

  it("says what to do when no provider is set up, and keeps a message that cannot be answered", async () => {
    await button(view, "Set Up Provider").waitFor();
    await inspect("first-run");
    await editor.send("Is anyone there?");
    await button(view, "Retry").waitFor();
    await editor.see("Is anyone there?");
    assert.deepEqual(await view.getByRole("log").locator(".button.primary").allInnerTexts(), ["Set Up Provider"]);
    await button(view, "Set Up Provider").click();
    await editor.row(/Anthropic/);
    await editor.page.keyboard.press("Escape");
    await inspect("failed");

    await providerSetUp();
    await inspect("empty");
  });

  it("shows the sidekick's question with its command, and takes the answer from the keyboard", async () => {
    await sidekickAsks();
    const question = view.getByRole("form", { name: "Sidekick asks" });
    await question.getByText("node --test").first().waitFor();
    await indicator("lead", "waiting");
    assert.equal(await view.getByRole("log").getAttribute("aria-busy"), "true");
    await inspect("waiting");
    await commandAllowed();
  });

  it("shows a running handoff's brief, activity and deadline", async () => {
    await commandAllowed();
    await waitFor(() => model.turns("cheap").length === 4);
    await card(1).getByText("node --test").last().waitFor();
    assert.match(await card(1).innerText(), /Working\s+\d:\d\d \/ 15:00.*Change only/s);
    await inspect("working");
  });

  it("ends a handoff with its report, evidence and cost, and keeps the sidekick's steps folded", async () => {
    await handoffEnded();
    assert.equal(await view.getByRole("log").getAttribute("aria-busy"), "false");
    const text = await card(1).innerText();
    assert.match(text, /Completed.*~\$0\.\d+.*It takes a pattern now.*src\/slug\.js\s+\+1 −1.*node --test\s+exit 0/s);
    assert.doesNotMatch(text, /First I read/);
    await view.locator(".hljs-regexp").waitFor();
    await inspect("done");
  });

  it("opens a file link at its line", async () => {
    await handoffEnded();
    await view.getByRole("link", { name: "src/slug.js:2" }).click();
    await editor.page.locator('.monaco-editor[data-uri$="src/slug.js"]').waitFor();
    await editor.page.locator(".statusbar").getByText("Ln 2, Col 1").waitFor();
    await editor.page.mouse.move(900, 600);
    await editor.page.locator(".view-line span[class^=mtk]").getByText("function", { exact: true }).waitFor();
    await editor.screenshot("view-window");
  });

  it("unfolds the sidekick's steps with their diffs, and the lead's thinking", async () => {
    await handoffEnded();
    await button(view, "Thought").click();
    await editor.see("The sidekick can do this.");
    await button(view, /Sidekick's work/).click();
    await card(1).getByText("First I read the source.").waitFor();
    assert.match(await card(1).locator(".diff .added").innerText(), /^\+.*replace\(\/\\s\+\/g/);
    await inspect("unfolded");
  });

  it("draws usage as a timeline, costs by role and handoff, context, cache and the saving", async () => {
    await usageShown();
    const usage = view.getByRole("region", { name: "Usage" });
    for (const name of [
      /Lead worked/,
      /Sidekick worked/,
      /Handoff 1: .* tokens/,
      /Context: .* \/ 200/,
      /Cache hits: \d+%/,
    ]) {
      await usage.getByRole("img", { name }).first().waitFor();
    }
    assert.match(await usage.innerText(), /Estimated saving\s+\$0\.\d+\s+Estimate: the sidekick's tokens/);
    await inspect("usage");
  });

  it("is readable in light and high-contrast themes, and at 220 pixels with the roles in two rows", async () => {
    await usageShown();
    for (const theme of ["light", "high-contrast"]) {
      await editor.theme(theme);
      await view.locator(`body.vscode-${theme}`).waitFor();
      await inspect(`${theme}-usage`);
      await button(view, "Usage").click();
      await inspect(theme);
      await button(view, "Usage").click();
    }
    await editor.theme("light");
    await editor.resizeSidebar(220);
    await view.waitForFunction(() => innerWidth < 230);
    await inspect("narrow-usage");
    await button(view, "Usage").click();
    await button(view, /Sidekick's work/).click();
    await inspect("narrow");
    const [lead, sidekick] = await Promise.all(
      (await view.locator(".indicator").all()).map((row) => row.boundingBox()),
    );
    assert.ok(sidekick.y >= lead.y + lead.height);
    await editor.resizeSidebar(430);
  });

  it("opens a handoff's changes for review", async () => {
    await handoffEnded();
    await button(card(1), "Review").click();
    await editor.page.locator(".multiDiffEditor").getByText("slug.js").first().waitFor();
  });

  it("restores the files to before a turn, and undoes that", async () => {
    await handoffEnded();
    const source = () => readFileSync(join(editor.folder, "src/slug.js"), "utf8");
    const mended = source();
    await button(view, "Restore").click();
    await editor.row(/slug\.js/);
    await editor.page.keyboard.press("Enter");
    await waitFor(() => source() === FILES["src/slug.js"], "the restore");
    await button(view, "Undo").click();
    await waitFor(() => source() === mended, "the undo");
  });

  it("shows a red test run on the card, whatever the sidekick claims", async () => {
    await testsBroken();
    assert.match(await card(2).innerText(), /Tests failing.*All tests pass.*exit 1/s);
    await settled(view);
    await inspect("red-tests");
  });

  it("edits and resends a message in a fork that knows nothing later", async () => {
    await resentInFork();
    const { text } = model.turns("strong").at(-1);
    assert.match(text, /The slug test fails.*Use dots/s);
    assert.doesNotMatch(text + (await view.getByRole("log").innerText()), /underscores/);
  });

  it("forks from a message, whose text is then in the box", async () => {
    await resentInFork();
    await settled(view);
    await button(view, "Fork from here").last().click();
    await waitFor(async () => (await box(view).inputValue()) === "Use dots.");
    assert.doesNotMatch(await view.getByRole("log").innerText(), /Dots it is/);
  });

  it("shows a handoff that a killed host cut off as interrupted", async () => {
    await handoffEnded();
    model.use(
      steps({ strong: [call("sidekick", { message: "Take your time." })], cheap: [{ hold: new Promise(() => {}) }] }),
    );
    await editor.send("One more thing.");
    await card(2).getByText("Working").waitFor();
    for (const { pid } of editor.extensionHosts()) process.kill(pid, "SIGKILL");
    await editor.reload();
    view = await editor.openChat();
    await card(2).getByText("Interrupted", { exact: true }).waitFor();
    await button(view, "Retry").waitFor();
    await inspect("interrupted");
  });
});
