import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { SavedDraft } from "../../../src/editor/view/saved-draft.ts";
import { tempDir } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";

describe("The saved draft", () => {
  const log = { info: assert.fail, trace() {} };

  it("comes back, and leaves no file once it is empty", async () => {
    const folder = tempDir();
    const draft = new SavedDraft(folder, log);
    const items = [{ type: "problems", label: "Problems" }];
    void draft.change({ text: "a", items }, false);
    void draft.change({ text: "ab" }, false);
    await waitFor(async () => (await new SavedDraft(folder, log).read()).items.length > 0);
    assert.deepEqual(await new SavedDraft(folder, log).read(), { text: "ab", items });
    void draft.change({ text: "", items: [] }, false);
    await waitFor(() => readdirSync(folder).length === 0);
  });

  it("keeps the text when the attachments' file is damaged", async () => {
    const folder = tempDir({ "draft-text.json": '{"version":1,"value":"kept"}', "draft-items.json": '{"vers' });
    assert.deepEqual(await new SavedDraft(folder, log).read(), { text: "kept", items: [] });
  });
});
