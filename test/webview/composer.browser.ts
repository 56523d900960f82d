import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Frame } from "playwright-core";
import type { ScriptedAgent } from "../support/agent/index.ts";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { waitFor } from "../support/wait.ts";
import { pairSettings, playing } from "./agents.ts";
import { assertAccessible, box, button, frames, settled } from "./support.ts";

describe("The composer", () => {
  let lead: ScriptedAgent;
  let editor: TestEditor;
  let view: Frame;

  const type = (text) => box(view).pressSequentially(text);
  const option = (name) => view.getByRole("option", { name }).first();
  const holds = (text) => waitFor(async () => (await box(view).inputValue()) === text, `the box to hold "${text}"`);
  const savedDraft = () =>
    globSync("**/draft-*.json", { cwd: editor.profile })
      .map((path) => readFileSync(join(editor.profile, path), "utf8"))
      .join();

  /** Presses Enter, and returns the prompt that the lead then gets. */
  async function sent() {
    const before = lead.prompts().length;
    await box(view).press("Enter");
    await waitFor(() => lead.prompts().length > before, "the prompt");
    await editor.see(`Heard ${before}.`);
    await settled(view);
    return lead.prompts().at(-1);
  }

  /** The lead announces its commands and modes when it starts. */
  async function startLead() {
    if (lead.prompts().length > 0) return;
    await box(view).fill("Hello");
    await sent();
  }

  /** Pastes or drops a file that the page makes: an image of this width, or else text of this length. */
  function bring(how, name, size) {
    return box(view).evaluate(
      async (target, { how, name, size }) => {
        const canvas = new OffscreenCanvas(name.endsWith(".png") ? size : 1, 10);
        canvas.getContext("2d");
        const content = name.endsWith(".png") ? await canvas.convertToBlob() : new Blob(["x".repeat(size)]);
        const data = new DataTransfer();
        data.items.add(new File([content], name, { type: content.type }));
        const init = { clipboardData: data, dataTransfer: data, bubbles: true, cancelable: true };
        target.dispatchEvent(how === "paste" ? new ClipboardEvent("paste", init) : new DragEvent("drop", init));
      },
      { how, name, size },
    );
  }

  before(async () => {
    const availableModes = [
      { id: "default", name: "Default" },
      { id: "plan", name: "Plan" },
    ];
    lead = playing(
      {
        listen: async (turn) => {
          await turn.say(`Steered: ${await turn.steered()}`);
          await turn.gate("listened");
        },
      },
      {
        steering: true,
        commands: [{ name: "tidy", description: "The agent's own" }],
        modes: { currentModeId: "default", availableModes },
      },
    );
    editor = await startEditor({
      files: {
        ".gitignore": "out/\n",
        "src/größe.txt": "first line\nsecond line\nthird line\n",
        "out/größe.txt": "ignored",
        "broken.json": '{ "a": }',
      },
      settings: pairSettings(lead, playing({})),
    });
    view = await editor.openChat();
  });

  screenshotFailures(() => editor);
  after(() => editor?.close());

  it("has the focus once the chat is opened, breaks lines with Shift+Enter and sends with Enter", async () => {
    await view.waitForFunction(() => document.activeElement?.ariaLabel === "Message");
    await editor.page.keyboard.type("one");
    await editor.page.keyboard.press("Shift+Enter");
    await editor.page.keyboard.type("two");
    assert.match(await sent(), /one\ntwo/);
    await holds("");
  });

  it("sends nothing on the Enter that confirms a word of an input method", async () => {
    const earlier = lead.prompts().length;
    await box(view).fill("猫");
    await box(view).dispatchEvent("keydown", { key: "Enter", isComposing: true });
    await box(view).dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
    await frames(view, 2);
    assert.equal(await box(view).inputValue(), "猫");
    assert.match(await sent(), /猫/);
    assert.equal(lead.prompts().length, earlier + 1);
  });

  it("brings back earlier prompts on the up arrow, and what was typed on the way down", async () => {
    for (const text of ["one\ntwo", "猫"]) {
      await box(view).fill(text);
      await sent();
    }
    await box(view).fill("half a thought");
    await box(view).press("Home");
    for (const [key, text] of [
      ["ArrowUp", "猫"],
      ["ArrowUp", "one\ntwo"],
      ["ArrowDown", "猫"],
      ["ArrowDown", "half a thought"],
    ]) {
      await box(view).press(key);
      await holds(text);
    }
    await box(view).clear();
  });

  it("attaches a mentioned file and folder, and does not offer what git ignores", async () => {
    await type("See @grö");
    await option(/größe.txt/).waitFor();
    assert.equal(await view.getByRole("listbox").getByRole("option").count(), 1);
    await editor.screenshot("view-mention", "sidebar");
    await assertAccessible(view);
    await box(view).press("Enter");
    await type("and @sr");
    await option(/^src\/$/).click();
    await holds("See @src/größe.txt and @src/ ");
    assert.match(await sent(), /Attached: src\/größe.txt\n.*second line.*Attached: src\/\n.*größe.txt/s);
  });

  it("attaches the editor's problems", async () => {
    await editor.openFile("broken.json");
    await editor.page.locator(".squiggly-error").first().waitFor();
    await type("@prob");
    await option("Problems").click();
    assert.match(await sent(), /broken\.json:1:8 error: Value expected/);
  });

  it("offers the selection, and sends it only when it is added", async () => {
    await editor.openFile("broken.json");
    await editor.page.keyboard.press("ControlOrMeta+A");
    await button(view, "Add the selection, broken.json:1").waitFor();
    await type("Without");
    assert.doesNotMatch(await sent(), /"a"/);
    await button(view, /Add the selection/).click();
    await button(view, "Remove broken.json:1").waitFor();
    assert.match(await sent(), /Attached: broken.json:1\n.*"a":/s);
  });

  it("takes pasted and dropped images, scaled to what models accept", async () => {
    await bring("paste", "small.png", 40);
    await button(view, "Remove small.png").waitFor();
    await bring("drop", "wide.png", 5000);
    await button(view, "Remove wide.png").waitFor();
    await editor.screenshot("view-attachments", "sidebar");
    await sent();
    const images = lead
      .received("session/prompt")
      .at(-1)
      .prompt.filter((block) => block.type === "image");
    assert.deepEqual(
      images.map(({ data }) => Buffer.from(data, "base64").readUInt32BE(16)),
      [40, 2000],
    );
    await view.getByRole("log").getByRole("img", { name: "small.png" }).waitFor();
  });

  it("refuses an attachment past the limit, and says what the limit is", async () => {
    await bring("drop", "huge.log", 9 * 1024 * 1024);
    await view
      .getByRole("alert")
      .getByText("huge.log is too large to attach: 9.0 MB, and the limit is 8 MB.")
      .waitFor();
    await button(view, "Dismiss").click();
  });

  it("completes slash commands, their arguments and the agent's own commands", async () => {
    await startLead();
    await type("/t");
    await option(/\/tidy/).waitFor();
    await editor.screenshot("view-commands", "sidebar");
    await type("h");
    await box(view).press("Tab");
    await box(view).press("Enter");
    await type("hi");
    await box(view).press("Enter");
    await holds("/thinking lead high ");
    await box(view).fill("/status");
    await box(view).press("Enter");
    await editor.see(/Sidekick.*helper/);
  });

  it("gives the text back when it is refused", async () => {
    await editor.send("/turns many");
    await view
      .getByRole("alert")
      .getByText(/fusion.sidekick.maxTurns/)
      .waitFor();
    await holds("/turns many");
    await box(view).clear();
  });

  it("steers a running turn with Enter, queues with Alt+Enter, and takes a queued message back", async () => {
    await editor.send("play:listen");
    await view.locator("[role=log][aria-busy=true]").waitFor();
    await waitFor(() => lead.prompts().at(-1).includes("play:listen"));
    for (const text of ["regretted", "afterwards"]) {
      await box(view).fill(text);
      await box(view).press("Alt+Enter");
    }
    await button(view, "Take back").nth(1).waitFor();
    await editor.screenshot("view-queue", "sidebar");
    await button(view, "Take back").first().click();
    await holds("regretted");
    await editor.send("turn left");
    await editor.see(/Steered: turn left/);
    lead.open("listened");
    await waitFor(() => lead.prompts().at(-1).includes("afterwards"), "the queued message");
    assert.doesNotMatch(lead.prompts().join(), /regretted/);
    await settled(view);
  });

  it("has pickers for the mode, the lead and the sidekick", async () => {
    await startLead();
    await view.getByRole("combobox").selectOption("Plan");
    await waitFor(() => lead.received("session/set_mode").at(-1)?.modeId === "plan", "the mode");
    await waitFor(async () => (await view.getByRole("combobox").inputValue()) === "plan");
    for (const name of ["Choose the lead: planner", "Choose the sidekick: helper"]) {
      await button(view, name).click();
      await editor.row("forgetful");
      await editor.page.keyboard.press("Escape");
    }
  });

  it("keeps the draft and its attachments through a reload", async () => {
    await bring("paste", "kept.png", 20);
    await box(view).fill("not finished");
    await waitFor(() => /kept.png/.test(savedDraft()) && /not finished/.test(savedDraft()), "the draft on disk");
    await editor.reload();
    view = await editor.openChat();
    await holds("not finished");
    await button(view, "Remove kept.png").click();
  });

  it("says up front that a chat lives in memory, and keeps its draft off the disk", async () => {
    editor.configure({ "fusion.lead.agent": "forgetful" });
    await editor.newChat();
    await editor.see(/lives in memory only/);
    await box(view).fill("a secret");
    await editor.newChat();
    await holds("a secret");
    assert.doesNotMatch(savedDraft(), /secret/);
    await editor.send("Begin");
    await editor.see(/^Heard/);
    await box(view).fill("a secret");
    await editor.newChat();
    await holds("");
    assert.doesNotMatch(savedDraft(), /secret|Begin/);
    await editor.screenshot("view-in-memory", "sidebar");
  });
});
