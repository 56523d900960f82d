import assert from "node:assert/strict";
import type { Frame } from "playwright-core";
import { startEditor, type TestEditor } from "../../support/editor/index.ts";
import { waitFor } from "../../support/wait.ts";
import { pairSettings, playing } from "../../webview/agents.ts";
import { box, screenshotFailures } from "../../webview/support.ts";

describe("Several chats at once", () => {
  const lead = playing({
    edit: async (turn) => {
      await turn.gate("edit");
      await turn.write("notes.txt", "one\ntwo\nthree\n");
      return "Edited.";
    },
  });
  let editor: TestEditor;

  const tab = (label: string) => editor.page.locator(".tabs-container .tab").filter({ hasText: label });
  const page = (place: string, text: string) => editor.view(`body[data-place=${place}] :text("${text}")`);
  const holds = (view: Frame, text: string) =>
    waitFor(async () => (await box(view).inputValue()) === text, `the draft "${text}"`);
  const say = async (view: Frame, text: string) => {
    await box(view).fill(text);
    await box(view).press("Enter");
    await view.getByRole("log").getByText(text).waitFor();
  };

  before(async () => {
    editor = await startEditor({
      files: { "notes.txt": "zero\n" },
      settings: pairSettings(lead, playing({})),
      viewport: { width: 1400, height: 800 },
    });
  });
  after(() => editor?.close());
  screenshotFailures(() => editor);

  it("keeps each in its place with its own draft, across a reload", async () => {
    const sidebar = await editor.openChat();
    await say(sidebar, "First play:edit");
    await editor.command("Fusion: Open Chat in a Tab");
    const first = await page("tab", "First play:edit");
    await tab("First play:edit · working").waitFor();
    await box(first).fill("For the first");
    await holds(sidebar, "For the first");

    await editor.command("Fusion: New Chat");
    await holds(sidebar, "");
    await say(sidebar, "Second");
    await editor.command("Fusion: New Chat in a Tab");
    const third = await editor.view("body[data-place=tab] .welcome");
    await box(third).fill("Not sent yet");

    await box(first).click();
    await editor.statusItem.getByText("lead working").waitFor();
    await editor.openFile("notes.txt");
    await editor.command("Add to Fusion");
    await first.getByRole("button", { name: "Remove notes.txt" }).waitFor();

    // The side bar's own buttons stay with its chat.
    await editor.page.locator(".part.sidebar").getByRole("button", { name: "Open Chat in a Tab" }).click();
    await box(await page("tab", "Second")).fill("Typed last");
    await editor.page.locator(".tab", { hasText: "Second" }).click({ button: "middle" });
    await holds(sidebar, "Typed last");

    lead.open("edit");
    await first.getByRole("log").getByText("Edited.").waitFor();
    await editor.screenshot("tabs-dark");

    await editor.reload();
    const back = await page("tab", "Edited.");
    await holds(back, "For the first");
    await back.getByRole("button", { name: "Remove notes.txt" }).waitFor();
    await tab("New chat").click();
    await holds(await editor.view("body[data-place=tab] .welcome"), "Not sent yet");
    await holds(await page("sidebar", "Second"), "Typed last");

    await box(back).click();
    await editor.command("Fusion: Delete Chat…");
    await editor.confirm("Delete");
    await tab("First").waitFor({ state: "detached" });
    assert.equal(await tab("New chat").count(), 1);
  });
});
