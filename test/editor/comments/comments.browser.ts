import assert from "node:assert/strict";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { scriptedAgent } from "../../support/agent/index.ts";
import { pairOf } from "../../support/cli.ts";
import { screenshotFailures } from "../../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../../support/editor/index.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { assertAccessible, assertFits, button, settled } from "../../webview/support.ts";

const BEFORE = "const shipping = 4.5;\nconst legacy = true;\n\nfunction total(sum) {\n  return sum;\n}\n";
const AFTER = "const shipping = 4.5;\n\nfunction total(sum) {\n  return sum + shipping;\n}\n";

describe("comments on the changes, and the view's small things", () => {
  const lead = scriptedAgent({
    data: { AFTER },
    commands: [{ name: "compact", description: "" }],
    turns: async (turn) => {
      if (turn.text === "/compact") await turn.gate("compact");
      const name = /change (\S+)$/.exec(turn.text)?.[1];
      if (name) await turn.write(`${turn.session.cwd}/${name}`, turn.data.AFTER);
      await turn.update({ sessionUpdate: "usage_update", used: 42_000, size: 200_000 });
      return name ? `Changed ${name}.` : "Heard.";
    },
  });
  const sidekick = scriptedAgent({
    turns: async (turn) => {
      await turn.update({ sessionUpdate: "usage_update", used: 9000, size: 0 });
      await turn.gate("mend");
      return "Mended.";
    },
  });
  let editor: TestEditor;

  const thread = (text: string) => editor.page.locator(".review-widget:visible", { hasText: text });
  const line = (text: string, side = ".editor-instance") =>
    editor.page.locator(`${side} .view-line:visible`, { hasText: text }).first();
  const countIs = (count: number) => editor.page.locator(".statusbar-item", { hasText: `${count} to send` }).waitFor();
  const heard = (agent, pattern: RegExp) => agent.prompts().filter((text) => pattern.test(text));

  async function change(name: string) {
    const view = await editor.newChat();
    await editor.send(`change ${name}`);
    await editor.see("1 file changed");
    return view;
  }

  /** The removed line comes late, and would move the others under the mouse. */
  async function openChanged(name: string): Promise<void> {
    await editor.openFile(name);
    await thread("1 line removed").waitFor();
  }

  /** Opens a box on this line, or on those down to `last`, and types into it. */
  async function type(on: Locator, text: string, last?: Locator): Promise<Locator> {
    const margin = on
      .locator("xpath=ancestor::*[contains(@class,'overflow-guard')][1]")
      .locator(".comment-range-glyph");
    await margin.first().waitFor({ state: "attached" });
    await on.hover({ position: { x: 30, y: 8 } });
    const plus = margin.and(editor.page.locator(".line-hover")).first();
    await plus.hover();
    const [from, to] = await Promise.all([plus.boundingBox(), (last ?? on).boundingBox()]);
    await editor.page.mouse.down();
    await editor.page.mouse.move(from.x + from.width / 2, to.y + to.height / 2);
    await editor.page.mouse.up();
    await editor.page.locator(".review-widget .monaco-editor.focused").waitFor();
    await editor.page.keyboard.insertText(text);
    return thread(text);
  }

  async function comment(on: Locator, text: string, last?: Locator): Promise<void> {
    await (await type(on, text, last)).getByRole("button", { name: "Add Comment" }).click();
    await thread(text).getByText("Not sent yet").waitFor();
  }

  async function act(text: string, action: string): Promise<void> {
    await thread(text).locator(".review-comment").hover();
    await thread(text).getByRole("button", { name: action }).click();
  }

  before(async () => {
    editor = await startEditor({
      files: { "cart.js": BEFORE, "sides.js": BEFORE, "view.js": BEFORE },
      settings: {
        ...pairOf(lead, sidekick),
        "fusion.permissions": "all",
        // A hunk's buttons come late, and would move the lines under the mouse.
        "editor.codeLens": false,
        "editor.quickSuggestions": { other: "off" },
        "diffEditor.useInlineViewWhenSpaceIsLimited": false,
      },
    });
  });
  screenshotFailures(() => editor);
  after(() => editor?.close());

  it("are edited and deleted, follow their lines, outlast a reload, and reach the sidekick once", async () => {
    await change("cart.js");
    await openChanged("cart.js");
    await comment(line("return"), "Round it");
    await comment(line("function"), "Never mind");
    await countIs(2);
    await act("Never mind", "Delete Comment");
    await countIs(1);
    await act("Round it", "Edit Comment");
    await editor.page.locator(".review-widget .monaco-editor.focused").waitFor();
    await editor.page.keyboard.insertText(" to cents.");
    await thread("to cents.").getByRole("button", { name: "Save" }).click();
    await thread("Round it to cents.").locator(".comment-body:visible").waitFor();
    await editor.screenshot("comments-dark");

    writeFiles(editor.folder, { "cart.js": `// Prices\n// in euros\n${AFTER}` });
    await line("euros").waitFor();
    await editor.reload();
    await countIs(1);
    await waitFor(async () => {
      const [code, box] = await Promise.all([line("return").boundingBox(), thread("to cents.").boundingBox()]);
      return Math.abs(box.y - code.y - code.height) < code.height;
    }, "the comment to stand below its line");

    await type(line("euros"), "Half a thou");
    const view = await editor.view();
    await button(view, "To Sidekick").dblclick();
    await button(view, "1 comment").waitFor({ state: "detached" });
    const correction = /`cart\.js:6`\n```js\n {2}return sum \+ shipping;\n```\nRound it to cents\./;
    await sidekick.reached("mend");
    await thread("Half a thou").getByRole("button", { name: "Add and Send All" }).click();
    await editor.see(/Half a thou/);
    sidekick.open("mend");
    await waitFor(() => heard(lead, correction).length > 0, "the lead to be told");
    await settled(view);
    assert.equal(heard(sidekick, correction).length, 1);
    assert.equal(heard(sidekick, /Update from the user.*`cart\.js:2`.*Half a thou/s).length, 1);
    await view.getByRole("img", { name: "The sidekick's context: 9.0k / ?" }).waitFor();
  });

  it("are written on both sides of a review, stay when they are refused, and go to their own chat", async () => {
    const view = await change("sides.js");
    await button(view, "Review").click();
    await comment(line("legacy", ".editor.original"), "Still needed.");
    await comment(line("function", ".editor.modified"), "Add a test.", line("return", ".editor.modified"));
    await editor.theme("light");
    await editor.screenshot("comments-light");
    await editor.send("/off");
    await editor.see("fusion.enabled is now off");
    await editor.command("Fusion: Send Comments to the Sidekick");
    await editor.notification("were not sent, and are still there");
    await editor.send("/on");
    await editor.see("fusion.enabled is now on");

    await editor.newChat();
    await button(view, "2 comments").waitFor({ state: "detached" });
    await editor.page.locator(".statusbar-item", { hasText: "2 to send" }).click();
    await editor.pick("Send to the Lead");
    await editor.notification("Sent 2 comments to the lead of “change sides.js”");
    const [text] = await waitFor(() => heard(lead, /Add a test/).length > 0 && heard(lead, /Add a test/));
    assert.match(
      text,
      /`sides\.js:2`, where these lines were removed:\n```js\nconst legacy = true;\n```\nStill needed\.\n\n`sides\.js:3-4`/,
    );
  });

  it("shows context use with Compact, relative paths, and attaches a file from elsewhere", async () => {
    const view = await editor.newChat();
    await view.getByRole("img", { name: "The lead's context: empty" }).waitFor();
    assert.ok(await button(view, "Compact the lead's context").isDisabled());
    await change("view.js");
    await view.locator(".toggle:has(.codicon-edit)").getByText("Write view.js", { exact: true }).waitFor();
    await view.getByRole("img", { name: "The lead's context: 42.0k / 200.0k" }).waitFor();

    await button(view, "Attach files").click();
    const picker = editor.quickInput.locator(".quick-input-box input");
    await editor.row("view.js");
    await picker.fill(join(tempDir({ "notes.txt": "From elsewhere" }), "notes.txt"));
    await editor.row("notes.txt");
    await picker.press("Enter");
    await button(view, /^Remove .*notes\.txt$/).waitFor();
    await editor.send("Look");
    await waitFor(() => heard(lead, /notes\.txt\n```\nFrom elsewhere/).length > 0, "the attachment");
    await editor.see("Heard.");
    await settled(view);
    await button(view, "Compact the lead's context").click();
    await editor.see("Compacting the lead's context…");

    await openChanged("view.js");
    await comment(line("return"), "Name the constant.");
    await button(view, "1 comment").waitFor();
    await assertAccessible(view);
    for (const width of [480, 200]) {
      await editor.resizeSidebar(width);
      await view.waitForFunction((width) => Math.abs(innerWidth - width) < 10, width);
      await assertFits(view);
      await editor.screenshot(`comments-${width}`, "sidebar");
    }
    await act("Name the constant.", "Delete Comment");
    await button(view, "1 comment").waitFor({ state: "detached" });

    // The sidekick's agent cannot compact, and the lead's goes on with it when the user leaves.
    await button(view, "Compact the sidekick's context").waitFor({ state: "detached" });
    await editor.newChat();
    await view.locator(".welcome").waitFor();
    lead.open("compact");
    await editor.command("Fusion: Chat History");
    await editor.pick("change view.js");
    await editor.see("The lead's context was compacted.");
  });
});
