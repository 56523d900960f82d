import assert from "node:assert/strict";
import { appendFileSync, globSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Frame } from "playwright-core";
import type { ScriptedAgent } from "../support/agent/index.ts";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { once } from "../support/once.ts";
import { tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { type Plays, pairSettings, playing } from "./agents.ts";
import { assertAccessible, assertFits, box, button, elementCount, frames, settled } from "./support.ts";

const LEAD: Plays = {
  async markdown(turn) {
    await turn.plan([{ content: "Look", status: "completed" }, { content: "Mend", status: "in_progress" }, "Check"]);
    await turn.say(
      "## Findings\n\n1. **one** &amp; `two`\n   - [x] done\n\n> A quote\n\n| File | Lines |\n| - | -: |\n| a | 1 |\n\n```ts\nconst a = 1;\n",
      { size: 7 },
    );
    await turn.gate("markdown");
    for (let line = 0; line < 400; line++) await turn.say(`// line ${line}\n`);
    await turn.say("```\n\nThe end.");
  },
  markup: () =>
    '<img src="x" onerror="document.title=1"> <b>tag</b> ![pixel](https://example.invalid/p.png) [run](command:workbench.action.files.newUntitledFile) [js](javascript:void(0)) [up](../outside.txt) [linked](link.txt) [site](https://example.invalid/)',
  async growing(turn) {
    const call = turn.tool({ title: "build", kind: "execute", rawInput: { command: "build" } });
    let text = "";
    for (let step = 1; step <= turn.data.updates; step++) {
      text += `${"x".repeat(1000)}\nstep ${step}\n`;
      await call.update({ content: [{ type: "content", content: { type: "text", text } }] });
    }
    await turn.gate("growing");
    await call.done(`the very start\n${text.repeat(Math.ceil(5e6 / text.length))}`);
  },
  async flood(turn) {
    await turn.stream(20_000, () => "word ");
    await turn.stream(1e9, () => "more ", { everyMs: 0.2 });
  },
  async long(turn) {
    for (let index = 0; index < 150; index++) {
      await turn.tool({ title: `Step ${index}` }).done();
      await turn.say(
        `Entry ${index}. ${index % 7 === 0 ? "A line with **bold** and `code` in it.\n\n".repeat(1100) : ""}`,
      );
    }
  },
  async scroll(turn) {
    await turn.sidekick("play:grow", { block: false });
    await turn.stream(1e9, (index) => `Paragraph ${index}.\n\n`, { everyMs: 10 });
  },
  ask: (turn) => turn.sidekick("play:ask"),
  listen: async (turn) => `Told: ${await turn.sidekick("play:listen")}`,
  async form(turn) {
    const properties = {
      name: { type: "string", title: "Name" },
      size: { type: "string", title: "Size", enum: ["S", "L"] },
    };
    turn.note(await turn.elicit("Which one?", properties, ["name"]));
  },
};

const SIDEKICK: Plays = {
  async grow(turn) {
    for (let index = 0; ; index++) {
      await turn.tool({ title: `Chore ${index}` }).done();
      await turn.sleep(30);
    }
  },
  async ask(turn) {
    await turn.gate("ask");
    turn.note(await turn.run("echo first"));
    turn.note(await turn.write(".vscode/tasks.json", "{}\n"));
  },
  async listen(turn) {
    await turn.say("Listening.");
    const update = await turn.steered();
    await turn.tool({ title: "Look" }).done();
    await turn.say(`Got ${update}`);
    await turn.hang();
  },
};

describe("The transcript", () => {
  let lead: ScriptedAgent;
  let sidekick: ScriptedAgent;
  let editor: TestEditor;
  let view: Frame;

  const log = () => view.getByRole("log");
  const distanceFromEnd = () => log().evaluate((log) => log.scrollHeight - log.scrollTop - log.clientHeight);
  const lastNumber = async (word) =>
    Number((await log().textContent()).match(new RegExp(`(?<=${word} )\\d+`, "g"))?.at(-1) ?? 0);

  async function play(name) {
    await editor.newChat();
    await editor.see("What shall we build?");
    await editor.send(`play:${name}`);
  }

  const markdownBegun = once(async () => {
    await play("markdown");
  });

  const longChatPlayed = once(async () => {
    await play("long");
    await editor.see("Entry 149.");
    await settled(view);
  });

  before(async () => {
    lead = playing(LEAD, { data: { updates: Number(process.env.FUSION_TOOL_UPDATES ?? 400) } });
    sidekick = playing(SIDEKICK, { steering: true });
    editor = await startEditor({
      settings: { ...pairSettings(lead, sidekick), "fusion.sidekick.maxTurns": 1000, "fusion.permissions": "edits" },
    });
    symlinkSync(join(tempDir({ "outside.txt": "outside" }), "outside.txt"), join(editor.folder, "link.txt"));
    view = await editor.openChat();
    await editor.resizeSidebar(400);
  });

  screenshotFailures(() => editor);
  after(() => editor?.close());

  it("draws Markdown, highlighted code and the plan while the turn still runs", async () => {
    await markdownBegun();
    await view.locator("pre .hljs-keyword").waitFor();
    assert.equal(await log().getAttribute("aria-busy"), "true");
    assert.equal(await log().getByRole("heading").innerText(), "Findings");
    assert.match(await log().locator("ol > li").innerText(), /^one & two/);
    assert.deepEqual(await log().getByRole("cell").allInnerTexts(), ["a", "1"]);
    const marks = view.getByRole("list", { name: "Plan" }).getByRole("img");
    assert.deepEqual(await marks.evaluateAll((all) => all.map((mark) => mark.ariaLabel)), [
      "Done",
      "In progress",
      "To do",
    ]);
    await editor.screenshot("view-markdown", "sidebar");
    await assertAccessible(view);
    await assertFits(view);
  });

  it("copies all of a long code block", async () => {
    await markdownBegun();
    lead.open("markdown");
    await editor.see("The end.");
    await log().press("Home");
    await button(view, "Copy code").click();
    const code = ["const a = 1;", ...Array.from({ length: 400 }, (_, line) => `// line ${line}`)].join("\n");
    assert.equal(
      await waitFor(() => editor.page.evaluate(() => navigator.clipboard.readText()), "the clipboard"),
      code,
    );
  });

  it("keeps an agent's markup as text, loads no image, and links only to the web and the workspace", async () => {
    await play("markup");
    await editor.see('<img src="x" onerror="document.title=1"> <b>tag</b>');
    assert.equal(await log().locator("img, b").count(), 0);
    assert.deepEqual(await log().getByRole("link").allInnerTexts(), ["pixel", "up", "linked", "site"]);
    for (const [name, path] of [
      ["up", "../outside.txt"],
      ["linked", "link.txt"],
    ]) {
      await log().getByRole("link", { name }).click();
      await view.getByRole("alert").getByText(`${path} is outside the workspace`).waitFor();
    }
    const policy = await view.locator("meta[http-equiv=Content-Security-Policy]").getAttribute("content");
    assert.match(policy, /^default-src 'none'; script-src 'nonce-[\w-]+';.* img-src data:;/);
    assert.doesNotMatch(policy, /unsafe/);
  });

  it("shows a growing output's latest lines live, and all 5 MB on demand", async () => {
    await play("growing");
    await editor.see(new RegExp(`step ${process.env.FUSION_TOOL_UPDATES ?? 400}$`));
    assert.ok((await log().textContent()).length < 5000);
    lead.open("growing");
    await settled(view);
    await button(view, "build").click();
    await editor.screenshot("view-output", "sidebar");
    await button(view, /^Open all 5\.\d+M characters/).click();
    await editor.page.locator(".monaco-editor").getByText("the very start").waitFor();
  });

  it("takes typing and Stop during a flood of tiny chunks", async () => {
    await play("flood");
    await editor.see(/more more/);
    await box(view).pressSequentially("still here");
    await button(view, "Stop").click();
    await editor.see("Stopped.");
    assert.equal(await box(view).inputValue(), "still here");
  });

  it("reopens a long chat with only a window of it in the page, and reaches all of it by scrolling", async () => {
    await longChatPlayed();
    await editor.reload();
    view = await editor.openChat();
    await editor.see("Entry 149.");
    await waitFor(async () => (await elementCount(view)) < 2000, "a small page");
    await editor.screenshot("view-long", "sidebar");
    await log().press("Home");
    await editor.see("Entry 0.");
    await waitFor(async () => (await elementCount(view)) < 2000, "a small page");
    await button(view, "Jump to the end").click();
    await editor.see("Entry 149.");
    await waitFor(async () => (await distanceFromEnd()) < 2, "the end");
  });

  it("shows the end of the chat after a reload, before all of it has been read", async () => {
    await longChatPlayed();
    await editor.page.addInitScript(() => {
      const look = () => (globalThis.glimpsed ||= document.querySelector("[role=log][inert]")?.textContent);
      // VS Code writes the page into a document that does not exist yet.
      const { write } = Document.prototype;
      Document.prototype.write = function (html) {
        new MutationObserver(look).observe(this, { childList: true, subtree: true });
        write.call(this, html);
      };
    });
    await editor.reload();
    await editor.see("Entry 149.");
    view = await editor.view();
    assert.match(await view.evaluate(() => globalThis.glimpsed), /Entry 149\./);
  });

  it("sends a long chat only once after a reload, and goes on with it", async () => {
    await longChatPlayed();
    await editor.page.addInitScript(() => {
      const { write } = Document.prototype;
      Document.prototype.write = function (html) {
        globalThis.histories = [];
        write.call(this, html);
        addEventListener("message", ({ data }) => (data.history || data.packed) && histories.push(data.type));
      };
    });
    await editor.reload();
    await editor.see("Entry 149.");
    view = await editor.send("Go on");
    await editor.see(/Heard \d+/);
    await settled(view);
    assert.deepEqual(await view.evaluate(() => globalThis.histories), ["journal"]);
    await log().press("Home");
    await editor.see("Entry 0.");
  });

  it("brings back a long chat that has a damaged line, each time", async () => {
    await longChatPlayed();
    const journals = globSync(join(editor.profile, "**/journal.jsonl"));
    appendFileSync(
      journals.find((file) => readFileSync(file, "utf8").includes("Entry 149.")),
      "{torn\n",
    );
    for (const _ of ["the notice is added", "the file stays as it is"]) {
      await editor.reload();
      view = await editor.view("body[data-open]");
      await editor.see("One line of this chat's file is damaged.");
      await log().press("Home");
      await editor.see("Entry 0.");
    }
  });

  it("follows the end while both roles work and an earlier card grows, and holds the user's place elsewhere", async () => {
    await play("scroll");
    await view.locator(".indicator[data-activity=working]").nth(1).waitFor();
    await log().hover();
    await waitFor(async () => (await lastNumber("Paragraph")) > 60);
    await log().press("Home");
    await button(view, /Sidekick's work/).click();
    await button(view, "Jump to the end").click();
    await waitFor(async () => (await lastNumber("Paragraph")) > 150);
    await waitFor(async () => (await distanceFromEnd()) < 2, "the end");

    await log().hover();
    await editor.page.mouse.wheel(0, -300);
    await waitFor(async () => (await distanceFromEnd()) > 1500, "the stream to go on below");
    // Just under the card, which is then near enough to be drawn, and grows.
    await log().press("Home");
    await editor.see("Chore 0");
    const paragraph = log().getByText("Paragraph 1.", { exact: true });
    await waitFor(async () => {
      const wasDrawn = (await paragraph.count()) > 0;
      await log().evaluate((log) =>
        log.scrollBy(0, (log.querySelector(".is-handoff")?.getBoundingClientRect().bottom ?? 0) + 200),
      );
      await frames(view, 3);
      const bottom = await log()
        .locator(".is-handoff")
        .evaluate((card) => card.getBoundingClientRect().bottom);
      return wasDrawn && bottom < -150;
    }, "the paragraphs under the card");
    const [place, chores] = [await paragraph.boundingBox(), await lastNumber("Chore")];
    await waitFor(async () => (await lastNumber("Chore")) > chores + 20, "the card to grow");
    const moved = (await paragraph.boundingBox()).y - place.y;
    assert.ok(Math.abs(moved) < 2, `moved by ${moved} pixels`);
    await view.getByTitle("Stop both roles").click();
    await settled(view);
  });

  it("asks while hidden, then outside the folded card with the diff, declines on Escape, and leads to the rules", async () => {
    await play("ask");
    await sidekick.reached("ask");
    await editor.command("View: Show Explorer");
    sidekick.open("ask");
    await editor.notification(/sidekick/i);
    await editor.statusItem.getByText(/needs you|waiting|asks/i).waitFor();
    await editor.page.locator('.activitybar [aria-label^="Fusion"] .badge-content').getByText("1").waitFor();
    view = await editor.openChat();
    const question = view.getByRole("form", { name: "Sidekick asks" });
    await question.getByText("echo first").first().waitFor();
    await box(view).press("Shift+Tab");
    const buttons = await question.locator(".actions button").allTextContents();
    for (const _ of buttons.slice(buttons.indexOf("Always allow this") + 1))
      await editor.page.keyboard.press("Shift+Tab");
    assert.match(await view.evaluate(() => document.activeElement.textContent), /Always/);
    await editor.page.keyboard.press("Enter");
    await waitFor(() => sidekick.notes()[0]?.output === "first\n", "the command to run");

    await view.getByRole("form").locator(".diff .added").getByText("+{}").waitFor();
    await editor.screenshot("view-diff-question", "sidebar");
    await box(view).press("Escape");
    await waitFor(() => sidekick.notes()[1] === false, "the refusal");
    await settled(view);
    await button(view, /Sidekick asked: echo first/).click();
    await button(view, "Manage Rules").click();
    await editor.row(/start with "echo"/);
    await editor.page.keyboard.press("Escape");
  });

  it("steers the sidekick from its card, notices its silence, and stops it", async () => {
    await play("listen");
    const card = view.getByRole("article", { name: "Handoff 1" });
    await card.getByText("Listening.").waitFor();
    await button(card, "Steer").click();
    await editor.page.keyboard.type("skip the docs");
    await editor.page.keyboard.press("Enter");
    await card.getByText("Update from you · delivered").waitFor();
    await card.getByText(/Got .*skip the docs/).waitFor();

    await view.evaluate(() => {
      const now = Date.now;
      Date.now = () => now() + 90_000;
    });
    await editor.see(/The sidekick has been silent for 1:3\d/);
    await editor.screenshot("view-stalled", "sidebar");
    await button(card, "Stop").click();
    await card.getByText("Stopped", { exact: true }).waitFor();
    await editor.see(/Told:/);
  });

  it("draws an agent's form, and sends it only when the required fields are filled", async () => {
    await play("form");
    const form = view.getByRole("form", { name: "Lead asks" });
    await form.getByLabel("Size").selectOption("L");
    await assertAccessible(view);
    await editor.screenshot("view-form", "sidebar");
    await form.getByRole("button").first().click();
    await form.getByLabel("Name").fill("Ada");
    await form.getByRole("button").first().click();
    await waitFor(() => lead.notes().length > 0, "the answer");
    assert.deepEqual(lead.notes(), [{ action: "accept", content: { name: "Ada", size: "L" } }]);
  });
});
