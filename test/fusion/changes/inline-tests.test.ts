import assert from "node:assert/strict";
import { changedInlineTests } from "../../../src/fusion/changes/inline-tests.ts";

const SOURCES = {
  "lib.rs": `#[cfg(test)]
use std::fmt;
/// \`\`\`
/// assert!(documented());
/// \`\`\`
fn code() {
}
#[cfg(test)]
mod tests {
    #[test]
    fn first() {
    }

    #[test]
    fn second() { assert!(checked()); }
}
fn later() {}
#[tokio::test]
async fn alone() {
    awaited();
}
`,
  "a.py": 'def code():\n    """\n    >>> a()\n    expected\n    """\n    later()\n',
  "a.ts": "code();\nif (import.meta.vitest) {\n  checked();\n}\nlater();\n",
  "a.zig": 'fn code() {}\ntest "a" {\n    checked();\n}\nfn later() {}\n',
};

describe("tests within source files", () => {
  const changedBy = (old: string | RegExp, text: string) =>
    changedInlineTests(Object.keys(SOURCES), async (path) => ({
      before: SOURCES[path],
      after: SOURCES[path].replace(old, text),
    }));

  it("count as changed when one is edited, deleted or switched off", async () => {
    assert.deepEqual(await changedBy(/checked|expected/, "other"), Object.keys(SOURCES));
    for (const old of ["documented", "awaited", "#[test]"]) assert.deepEqual(await changedBy(old, ""), ["lib.rs"]);
    assert.deepEqual(await changedBy("#[tokio", "#[ignore]\n#[tokio"), ["lib.rs"]);
  });

  it("do not when only the code around them or the line endings changed", async () => {
    assert.deepEqual([await changedBy(/code|later/g, "other"), await changedBy(/\n/g, "\r\n")], [[], []]);
  });
});
