import assert from "node:assert/strict";
import type { Frame } from "playwright-core";
import type { ScriptedAgent } from "../support/agent/index.ts";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { waitFor } from "../support/wait.ts";
import { type Plays, pairSettings, playing } from "./agents.ts";
import { assertFits, box, button, settled } from "./support.ts";

const LEAD: Plays = {
  async delegate(turn) {
    await turn.sidekick("play:listen");
  },
  async ask(turn) {
    await turn.usage({ inputTokens: 123_456, outputTokens: 7890 }, { used: 123_456, size: 1_000_000 });
    const call = turn.tool({ title: "publish", kind: "execute", rawInput: { command: "npm publish --tag next" } });
    const allowed = await call.permit();
    await turn.say(allowed ? "It was allowed." : "It was refused.");
  },
  failOnce(turn) {
    const { existsSync, writeFileSync } = require("node:fs");
    if (existsSync(`${turn.session.cwd}/failed`)) return "It works now.";
    writeFileSync(`${turn.session.cwd}/failed`, "");
    throw { code: -32603, message: "A passing fault" };
  },
};

const SIDEKICK: Plays = {
  async listen(turn) {
    await turn.say("Listening.");
    await turn.hang();
  },
};

const MODELS = {
  id: "model",
  name: "Model",
  category: "model",
  type: "select",
  currentValue: "big",
  options: [
    { value: "big", name: "Big One" },
    { value: "small", name: "Small One" },
  ],
};

describe("The view does what was meant, once", () => {
  let lead: ScriptedAgent;
  let editor: TestEditor;
  let view: Frame;

  const holds = (text) => waitFor(async () => (await box(view).inputValue()) === text, `the box to hold "${text}"`);
  const question = () => view.getByRole("form", { name: "Lead asks" });

  async function answered(send) {
    const before = lead.prompts().length;
    await send();
    await editor.see(`Heard ${before}.`);
    await settled(view);
    return lead.prompts().at(-1);
  }

  async function goBackTo(title) {
    await editor.command("Fusion: Chat History");
    await editor.pick(new RegExp(`^\\s*${title}$`));
    await editor.see("Second words");
  }

  before(async () => {
    lead = playing(LEAD);
    editor = await startEditor({
      files: { ".gitignore": "out/\n", "src/a.js": "the source", "my notes.md": "the notes", "out/b.js": "ignored" },
      settings: pairSettings(lead, playing(SIDEKICK, { steering: true, configOptions: [MODELS] })),
    });
    view = await editor.openChat();
  });

  beforeEach(async () => {
    await editor.newChat();
    await editor.see("What shall we build?");
  });
  screenshotFailures(() => editor);
  after(() => editor?.close());

  it("on a double click of Send and a double Enter in Steer, after which the box has the focus", async () => {
    await box(view).fill("play:delegate");
    const { x, y } = await button(view, "Send").boundingBox();
    await button(view, "Send").click();
    await editor.see("Listening.");
    for (const clickCount of [2, 1]) await editor.page.mouse.click(x + 10, y + 10, { clickCount });

    await button(view, "Steer").click();
    const steer = view.getByRole("textbox", { name: "Tell the sidekick" });
    await steer.fill("turn left");
    await steer.evaluate((target) => {
      for (const _ of [1, 2]) target.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    });
    await view.waitForFunction(() => document.activeElement?.ariaLabel === "Message");
    await view.locator(".indicator.sidekick[data-activity=working]").waitFor();
    await button(view.locator(".composer"), "Stop").click();
    await settled(view);
    assert.equal(await view.getByText(/^Update from you/).count(), 1);
  });

  it("answers a question on Ctrl+Enter, and keeps the draft", async () => {
    await editor.send("play:ask");
    await question().waitFor();
    await view.getByRole("img", { name: "Waiting for you" }).waitFor();
    await box(view).fill("not yet");
    await box(view).press("ControlOrMeta+Enter");
    await editor.see("It was allowed.");
    assert.equal(await box(view).inputValue(), "not yet");
  });

  it("keeps a request in sight beside the usage panel, which Escape closes and which fits 175 pixels", async () => {
    await editor.send("play:ask");
    await question().waitFor();
    await box(view).fill("a long draft\n".repeat(30));
    await button(view, "Usage").click();
    const usage = view.getByRole("region", { name: "Usage" });
    await usage.waitFor();
    for (const width of [175, 300]) {
      await editor.resizeSidebar(width);
      await view.waitForFunction((width) => Math.abs(innerWidth - width) < 10, width);
      await editor.screenshot(`view-question-and-usage-${width}`, "sidebar");
      await assertFits(view);
      assert.equal(await usage.evaluate((panel) => panel.scrollWidth - panel.clientWidth), 0);
      for (const part of [question().locator(".command"), button(question(), "Allow")]) {
        const isInSight = await part.evaluate((element) => {
          const { left, top } = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(left + 10, top + 10));
        });
        assert.ok(isInSight);
      }
    }
    await box(view).press("Escape");
    await usage.waitFor({ state: "detached" });
    await button(question(), "Allow").click();
    await editor.see("It was allowed.");
  });

  it("attaches mentions that are typed straight through or recalled, but no ignored file", async () => {
    const text = "See @src/a.js, @my notes.md, @out/b.js and @problems too";
    const typed = await answered(() => editor.send(text));
    const recalled = await answered(async () => {
      await box(view).press("ArrowUp");
      await holds(text);
      await box(view).press("Enter");
    });
    for (const prompt of [typed, recalled]) {
      assert.deepEqual(prompt.match(/(?<=Attached: ).*/g), ["src/a.js", "my notes.md", "Problems"]);
      assert.match(prompt, /the source.*the notes/s);
    }
  });

  it("lists an outside sidekick's models before its first handoff", async () => {
    await button(view, "Choose the sidekick: helper").click();
    await editor.pick("helper");
    await editor.pick("Small One");
    await button(view, "Choose the sidekick: helper · small").waitFor();
  });

  it("takes Retry away once it has worked", async () => {
    await editor.send("play:failOnce");
    await button(view, "Retry").dblclick();
    await editor.see("It works now.");
    await settled(view);
    assert.equal((await button(view, "Retry").count()) + (await view.getByRole("alert").count()), 0);
  });

  it("leaves each draft with its chat, through forks and back", async () => {
    for (const text of ["First words", "Second words"]) await answered(() => editor.send(text));
    await box(view).fill("my own draft");
    for (const [index, text] of [
      [1, "Second words"],
      [0, "First words"],
      [0, "First words"],
    ]) {
      await button(view, "Fork from here").nth(index).click();
      await holds(text);
      await goBackTo("First words");
      await holds("my own draft");
    }
    await editor.newChat();
    await holds("");
  });
});
