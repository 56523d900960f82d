import assert from "node:assert/strict";
import { realPathOfExisting } from "../../../src/system/files/paths.ts";

describe("a path on a mapped drive", () => {
  /** Answers as Windows does with M: mapped to `share`, and with these links. Wine has no such drives. */
  function resolve(path: string, share: string, links = {}) {
    const plain = (given: string) => links[given] ?? given;
    const native = (given: string) =>
      plain(given)
        .replace(/^m:/i, () => share)
        .replace("project", "Project");
    return realPathOfExisting(path, Object.assign(plain, { native }));
  }

  for (const share of ["\\\\server\\share", "\\\\server\\share\\users\\me"]) {
    it(`keeps its letter, when the drive is ${share}`, () => {
      assert.equal(resolve("m:\\project\\a.txt", share), "M:\\Project\\a.txt");
      assert.equal(resolve("M:\\", share), "M:\\");
      assert.equal(resolve("C:\\link", share, { "C:\\link": "M:\\project" }), "M:\\Project");
    });
  }

  it("is not given the letter where it leads off the drive, or never had one", () => {
    const other = "\\\\other\\share\\a";
    assert.equal(resolve("M:\\link", "\\\\server\\share", { "M:\\link": other }), other);
    assert.equal(resolve(other, "\\\\server\\share"), other);
  });
});
