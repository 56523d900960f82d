import assert from "node:assert/strict";
import { isOnOtherHost } from "../../../src/system/files/given-path.ts";

describe("a network path", () => {
  it("is another host's unless the working folder is on the same one", () => {
    const paths = ["\\\\far\\share\\a", "\\\\?\\UNC\\far\\share", "\\\\NEAR\\other\\a", "\\\\?\\C:\\a", "C:\\a", "/a"];
    assert.deepEqual(
      paths.map((path) => isOnOtherHost(path, "\\\\near\\share")),
      [true, true, false, false, false, false],
    );
    assert.ok(isOnOtherHost("\\\\near\\share", "C:\\work"));
  });
});
