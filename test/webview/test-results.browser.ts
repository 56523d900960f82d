import assert from "node:assert/strict";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { pairSettings, playing } from "./agents.ts";
import { assertFits, settled } from "./support.ts";

describe("A handoff's card", () => {
  let editor: TestEditor;
  screenshotFailures(() => editor);
  after(() => editor?.close());

  it("tells failed, unknown and stale tests apart", async () => {
    const lead = playing({
      async all(turn) {
        for (const name of ["red", "piped", "edited"]) await turn.sidekick(`play:${name}`);
        return "All over.";
      },
    });
    const sidekick = playing({
      red: (turn) => turn.run("sh test/red.test.sh").then(() => turn.run("sh test/green.test.sh").then(() => "Fine.")),
      piped: (turn) => turn.run("sh test/green.test.sh | grep 'not ok'").then(() => "Fine."),
      edited: (turn) => turn.run("sh test/green.test.sh").then(() => turn.write("a.txt", "a").then(() => "Fine.")),
    });
    editor = await startEditor({
      files: { "test/red.test.sh": "exit 1", "test/green.test.sh": "" },
      settings: { ...pairSettings(lead, sidekick), "fusion.permissions": "all" },
    });
    await editor.openChat();
    const view = await editor.send("play:all");
    await editor.see("All over.");
    await settled(view);
    const headings = await view.locator(".handoff-heading").allInnerTexts();
    assert.deepEqual(
      headings.map((text) => /Tests \w+/.exec(text)?.[0]),
      ["Tests failing", "Tests unknown", "Tests stale"],
    );
    await assertFits(view);
    await editor.screenshot("test-results");
  });
});
