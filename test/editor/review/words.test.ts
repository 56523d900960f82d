import assert from "node:assert/strict";
import { wordChanges } from "../../../src/editor/review/hunks/words.ts";

describe("Removed words within a hunk's new lines", () => {
  it("stand before what replaced them, in the line that is most alike", () => {
    assert.deepEqual(wordChanges(["const limit = 10;"], ["// Raised.", "const limit = 250;"]), [
      { row: 1, start: 14, end: 17, removed: "10" },
    ]);
  });

  it("read as one replacement where they are neighbours", () => {
    assert.deepEqual(wordChanges(["return one two + the.rest;"], ["return three four + the.rest;"]), [
      { row: 0, start: 7, end: 17, removed: "one two" },
    ]);
  });

  it("are the whole of a short line that has no like", () => {
    assert.deepEqual(wordChanges(["  return;"], ["  throw error"]), [
      { row: 0, start: 2, end: 13, removed: "return;" },
    ]);
  });

  it("are not used if a removed line has no like, so that it is shown whole", () => {
    assert.equal(wordChanges(["const limit = 10;", "throw error;"], ["const limit = 250;"]), undefined);
    assert.equal(wordChanges([""], ["text"]), undefined);
    assert.equal(wordChanges(["gone"], []), undefined);
  });
});
