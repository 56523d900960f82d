import assert from "node:assert/strict";
import { scriptedAgent } from "../../support/agent/index.ts";
import { pairOf } from "../../support/cli.ts";
import { screenshotFailures } from "../../support/editor/failures.ts";
import { type EditorWindow, startEditor, type TestEditor } from "../../support/editor/index.ts";
import { readFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { OBEDIENT } from "../history/support.ts";

const CART = `import { prices } from "./prices";

const SHIPPING = 4.5;

export function total(items) {
  let sum = 0;
  for (const item of items) {
    sum += prices[item.id] * item.count;
  }
  return sum + SHIPPING;
}

export function describe(item) {
  console.log("describing", item);
  return item.name;
}
`;
const LOOP = / {2}let sum[^}]*}\n/;
const REDUCE = "  const sum = items.reduce((all, { id, count }) => all + prices[id] * count, 0);\n";
const LOG = '  console.log("describing", item);\n';
const EXTRA = "\nexport const isEmpty = (items) => items.length === 0;\n";

/** What the sidekick does for each brief: files to write, and gates to wait at. */
const WORK = {
  cart: [{ "cart.js": CART.replace("4.5", "5.95").replace(LOOP, REDUCE).replace(LOG, "") + EXTRA }],
  keys: [{ "k1.txt": "ONE\r\ntwo\r\nTHREE\r\n", "k2.txt": "new\n" }],
  name: [{ "old.txt": "ONE\ntwo\n" }],
  live: [{ "live.txt": "FIRST\nb\nc\nd\ne\n" }, "first", { "live.txt": "FIRST\nb\nc\nd\nLAST\n" }, "second"],
};

describe("review by hunk, in the file itself", () => {
  const lead = scriptedAgent(OBEDIENT);
  const sidekick = scriptedAgent({
    data: WORK,
    turns: async (turn) => {
      for (const step of turn.data[turn.text.match(/task:(\w+)/)?.[1]] ?? []) {
        if (typeof step === "string") await turn.gate(step);
        else for (const [name, text] of Object.entries(step)) await turn.write(name, text as string);
      }
    },
  });
  let editor: TestEditor;

  const buttons = (name: string, window: EditorWindow = editor) =>
    window.page.locator(".codelens-decoration:visible a", { hasText: name });
  const hunksAre = (count: number, window: EditorWindow = editor) =>
    waitFor(async () => {
      const numbers = await buttons(" of ", window).allInnerTexts();
      return numbers.length === count && numbers.every((text) => text.includes(`of ${count}`));
    }, `${count} hunks`);
  /** The buttons of the hunk with this number. They are not in the page in their order. */
  const button = (number: number, name: string, window: EditorWindow = editor) =>
    window.page.locator(".codelens-decoration:visible", { hasText: `${number} of ` }).locator("a", { hasText: name });
  const fileBecomes = (name: string, text: string | undefined) =>
    waitFor(() => {
      assert.equal(readFiles(editor.folder)[name], text);
      return true;
    });
  const shows = (text: string) => editor.page.locator(".editor-instance .view-line", { hasText: text }).first();
  const delegate = async (task: string) => {
    await editor.newChat();
    await editor.send(`delegate task:${task}`);
  };

  before(async () => {
    editor = await startEditor({
      files: {
        "cart.js": CART,
        "old.txt": "one\ntwo\n",
        "k1.txt": "one\r\ntwo\r\nthree\r\n",
        "live.txt": "a\nb\nc\nd\ne\n",
      },
      settings: { ...pairOf(lead, sidekick), "fusion.permissions": "all", "editor.quickSuggestions": { other: "off" } },
    });
  });
  screenshotFailures(() => editor);
  after(() => editor?.close());

  it("shows each hunk with what it removed, and decides one for a double click", async () => {
    await delegate("cart");
    await editor.see("1 file changed");
    await editor.openFile("cart.js");
    await hunksAre(4);
    await editor.page
      .locator(".review-widget", { hasText: "4 lines removed" })
      .getByText(/let\ssum/)
      .waitFor();
    await editor.page.locator(".statusbar-item", { hasText: "4 to review" }).waitFor();
    await editor.page.locator(".codelens-decoration", { hasText: /removed:.console\.log/ }).waitFor();
    assert.equal(await editor.page.locator(".comments-panel").count(), 0);
    await editor.screenshot("hunks-dark");
    await editor.theme("light");
    await editor.screenshot("hunks-light");

    await button(2, "Revert").dblclick();
    const reverted = CART.replace("4.5", "5.95").replace(LOG, "") + EXTRA;
    await fileBecomes("cart.js", reverted);
    await hunksAre(3);
    await editor.page.setViewportSize({ width: 800, height: 700 });
    await hunksAre(3);
    await editor.screenshot("hunks-narrow");
    await editor.page.setViewportSize({ width: 1280, height: 800 });
    await shows("isEmpty").click();
    await editor.page.keyboard.press("ControlOrMeta+Z");
    await hunksAre(4);
    await editor.page.keyboard.press("ControlOrMeta+Y");
    await hunksAre(3);
    await editor.command("Fusion: Keep File");
    await hunksAre(0);
    await fileBecomes("cart.js", reverted);
    await editor.send("say thanks");
    await editor.see("Did: say thanks");
    assert.match(lead.prompts().at(-1), /cart\.js:6: removing 4 lines \("let sum = 0;"\)/);
  });

  it("goes through the files by keys after a reload, and undoes", async () => {
    await delegate("keys");
    await editor.see("2 files changed");
    await editor.openFile("k1.txt");
    await editor.command("View: Show Explorer");
    await editor.reload();
    await hunksAre(2);
    await shows("two").click();
    await editor.page.keyboard.press("Alt+Shift+J");
    await editor.page.keyboard.press("Alt+Y");
    await editor.page.keyboard.press("Alt+X");
    await fileBecomes("k1.txt", "ONE\r\ntwo\r\nthree\r\n");
    await editor.page.locator('.monaco-editor.focused[data-uri$="k2.txt"]').waitFor();
    await hunksAre(1);
    await editor.page.keyboard.press("Alt+X");
    await fileBecomes("k2.txt", undefined);
    await editor.command("Fusion: Undo Keep or Revert");
    await fileBecomes("k2.txt", "new\n");
    await hunksAre(1);
    await editor.page.locator('.monaco-editor.focused[data-uri$="k2.txt"]').waitFor();
    await editor.page.keyboard.press("Alt+Y");
    await hunksAre(0);
    await editor.page.keyboard.press("Alt+U");
    await hunksAre(1);
    await editor.command("Fusion: Keep File");
    await hunksAre(0);
  });

  it("follows a file that is renamed in the explorer", async () => {
    await delegate("name");
    await editor.see("1 file changed");
    await editor.openFile("old.txt");
    await hunksAre(1);
    await editor.command("File: Reveal Active File in Explorer View");
    // The box closes if the editor takes the focus meanwhile.
    await waitFor(async () => {
      if ("renamed.txt" in readFiles(editor.folder)) return true;
      await editor.page.locator(".explorer-item", { hasText: "old.txt" }).click({ timeout: 3000 });
      await editor.page.keyboard.press("F2");
      await editor.page.locator(".explorer-item input").fill("renamed.txt", { timeout: 3000 });
      await editor.page.keyboard.press("Enter");
      return fileBecomes("renamed.txt", "ONE\ntwo\n");
    }, "the rename");
    await editor.page.locator('.monaco-editor[data-uri$="renamed.txt"]').waitFor();
    await hunksAre(1);
    await editor.command("Fusion: Revert File");
    await fileBecomes("renamed.txt", "one\ntwo\n");
  });

  it("follows a running handoff and the user's typing, and leaves unsaved text unsaved", async () => {
    await editor.openFile("live.txt");
    await delegate("live");
    await sidekick.reached("first");
    await hunksAre(1);
    sidekick.open("first");
    await hunksAre(2);
    await shows("FIRST").click();
    await editor.page.keyboard.press("End");
    await editor.page.keyboard.type("\nmine");
    // The editor drops a click on buttons that it is drawing anew, as it does after typing.
    const revert = editor.page.locator(".codelens-decoration:visible", { hasText: "1 of 2" }).getByText("Revert");
    await waitFor(async () => (await shows("FIRST").count()) === 0 || revert.click({ timeout: 1000 }), "the revert");
    await hunksAre(1);
    await editor.page.locator(".tab.dirty").waitFor();
    assert.equal(readFiles(editor.folder)["live.txt"], "FIRST\nb\nc\nd\nLAST\n");
    sidekick.open("second");
    await editor.see("Did: delegate task:live");
    assert.match(sidekick.prompts().at(-1), /reverted these changes.*\n- live\.txt:1/);
    await shows("mine").click();
    await editor.command("File: Save");
    await fileBecomes("live.txt", "a\nmine\nb\nc\nd\nLAST\n");

    const second = await editor.newWindow();
    await second.openFile("live.txt");
    await hunksAre(1, second);
    await button(1, "Keep", second).click();
    await editor.page.bringToFront();
    await hunksAre(0);
  });
});
