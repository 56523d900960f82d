import assert from "node:assert/strict";
import type { Frame } from "playwright-core";
import { screenshotFailures } from "../../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../../support/editor/index.ts";
import { waitFor } from "../../support/wait.ts";
import { pairSettings, playing } from "../../webview/agents.ts";
import { assertAccessible, assertFits, box, button } from "../../webview/support.ts";

describe("Several chats at once", () => {
  const lead = playing({
    edit: async (turn) => {
      await turn.gate("edit");
      await turn.write("notes.txt", `one\ntwo\nturn ${turn.index}\n`);
      await turn.usage({ inputTokens: 900 }, { used: 900, size: 1e5, cost: { amount: 0.25, currency: "USD" } });
      return "Edited.";
    },
    hang: (turn) => turn.gate("never"),
    late: (turn) => turn.gate("late").then(() => "At last."),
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
    await editor.command("Fusion: Open in a Tab");
    const first = await page("tab", "First play:edit");
    await tab("First play:edit · working").waitFor();
    await box(first).fill("For the first");
    await holds(sidebar, "For the first");

    await editor.command("Fusion: New Chat");
    await holds(sidebar, "");
    await say(sidebar, "Second");
    await editor.command("Fusion: New Tab");
    const third = await editor.view("body[data-place=tab] .welcome");
    await box(third).fill("Not sent yet");

    await box(first).click();
    await editor.statusItem.getByText("lead working").waitFor();
    await editor.openFile("notes.txt");
    await editor.command("Add to Fusion");
    await first.getByRole("button", { name: "Remove notes.txt" }).waitFor();

    // The side bar's own buttons stay with its chat.
    await editor.page.locator(".part.sidebar").getByRole("button", { name: "Open in a Tab" }).click();
    const second = await page("tab", "Second");
    await box(second).fill("Typed");
    await holds(sidebar, "Typed");
    await box(second).fill("Typed last");
    await editor.page.locator(".tab", { hasText: "Second" }).click({ button: "middle" });
    await holds(sidebar, "Typed last");

    // A tab's menu stays with its chat too.
    await editor.page.locator(".part.sidebar").getByRole("button", { name: "Open in a Tab" }).click();
    await holds(await page("tab", "Second"), "Typed last");
    await box(first).click();
    await button(await page("tab", "Second"), "Chat Actions").click();
    await waitFor(async () => {
      // The menu ignores a click in its first moments.
      await editor.page
        .getByRole("menuitem", { name: "Move Chat to the Side Bar" })
        .click({ timeout: 1000 })
        .catch(() => {});
      return (await tab("Second").count()) === 0;
    }, "the tab to close");
    await holds(sidebar, "Typed last");

    lead.open("edit");
    await first.getByRole("log").getByText("Edited.").waitFor();
    await tab("First play:edit · to review").waitFor();

    await editor.reload();
    const back = await page("tab", "Edited.");
    await holds(back, "For the first");
    await back.getByRole("button", { name: "Remove notes.txt" }).waitFor();
    await tab("New chat").click();
    await holds(await editor.view("body[data-place=tab] .welcome"), "Not sent yet");
    await holds(await page("sidebar", "Second"), "Typed last");

    await button(await page("sidebar", "Second"), /^Tasks.*1 to review/).waitFor();

    await box(back).click();
    await editor.command("Fusion: Delete Chat…");
    await editor.confirm("Delete");
    await tab("First").waitFor({ state: "detached" });
    assert.equal(await tab("New chat").count(), 1);
  });

  it("lists the tasks, says when one is done, and stops, opens and dismisses them", async () => {
    await editor.command("Fusion: New Chat");
    const view = await editor.view("body[data-place=sidebar] .welcome");
    const start = async (text: string) => {
      await say(view, text);
      await editor.command("Fusion: New Chat");
      await view.locator(".welcome").waitFor();
    };
    const tasks = view.getByRole("navigation", { name: "Tasks" });
    assert.equal(await tasks.count(), 0);
    await start("Rewrite the notes, which have grown long, play:edit");
    lead.open("edit");
    await button(tasks, /1 to review/).waitFor();
    await start("<b>Endless</b> play:hang");
    await start("Slow play:late");

    await editor.command("Fusion: Show Tasks");
    await button(tasks, /^Rewrite.*to\sreview\s· \$0\.25\s· 1\sfile \+\d/).waitFor();
    await button(tasks, /^Open in a tab: <b>Endless/).click();
    await tab("<b>Endless</b> play:hang · working").waitFor();
    await page("tab", "play:hang");
    await button(tasks, /^Slow play:late working\s· cost\sunknown/).waitFor();
    await editor.screenshot("tasks-dark");
    await editor.theme("light");
    await editor.resizeSidebar(220);
    await view.waitForFunction(() => innerWidth < 230);
    await editor.screenshot("tasks-light-narrow");
    await assertFits(view);
    await assertAccessible(view);

    await button(tasks, /^Stop: <b>Endless/).click();
    await button(tasks, /^<b>Endless/).waitFor({ state: "detached" });
    await button(tasks, /^Dismiss: Rewrite/).click();
    await button(tasks, /^Rewrite/).waitFor({ state: "detached" });
    lead.open("late");
    await editor.notification("“Slow play:late” has finished");
    await button(tasks, /^Tasks.*1 done/).press("ArrowDown");
    await editor.page.keyboard.press("Enter");
    await view.getByRole("log").getByText("At last.").waitFor();
    await tasks.getByText("No chat is working").waitFor();
  });
});
