import assert from "node:assert/strict";
import { fileOfCode, fileOfLink } from "../../../src/webview/markdown/links.ts";

describe("Links to files", () => {
  it("take a line in the usual forms", () => {
    for (const href of [
      "src/a b.ts:12",
      "src/a%20b.ts#L12",
      "src/a b.ts:12:3",
      "src/a b.ts#L12-L20",
      "src/a b.ts:12-20",
    ]) {
      assert.deepEqual(fileOfLink(href), { path: "src/a b.ts", line: 12 });
    }
    assert.deepEqual(fileOfLink("a.ts:3"), { path: "a.ts", line: 3 });
    assert.deepEqual(fileOfLink("file:///C:/work/a.ts"), { path: "C:/work/a.ts" });
    assert.deepEqual(fileOfLink("100%.md"), { path: "100%.md" });
  });

  it("are not made of other schemes, hosts or anchors", () => {
    for (const href of [
      "command:x",
      "JavaScript:x()",
      "data:text/html,x",
      "vscode://x",
      "//host/a",
      "\\\\host\\a",
      "#top",
    ]) {
      assert.equal(fileOfLink(href), undefined, href);
    }
  });

  it("are made of code spans that name a file, and of no others", () => {
    const spans = ["src/größe.x", "package.json", "a.py:7", "user.name", "a/b", "npm test a.ts", "1.5"];
    assert.deepEqual(spans.filter(fileOfCode), spans.slice(0, 3));
  });
});
