import assert from "node:assert/strict";
import { relativePaths } from "../../../src/fusion/text/relative-paths.ts";

describe("paths in a row", () => {
  const relative = relativePaths([["/link/app (1)", "/home/app"], ["/home/lib"], ["/home/app/inner"]]);

  it("are relative to the working folder, and begin with the name of any other", () => {
    const rows = {
      "Read /home/app/src/a.ts": "Read src/a.ts",
      "Edit `/link/app (1)/a.ts`, /home/lib/b.ts": "Edit `a.ts`, lib/b.ts",
      "cd /home/app && tsc --outDir=/home/app/inner/out": "cd . && tsc --outDir=inner/out",
      'ls "/home/app/" /home/lib': 'ls "." lib',
    };
    assert.deepEqual(Object.keys(rows).map(relative), Object.values(rows));
    assert.equal(relativePaths([["C:\\work"]])("Read c:/work/a.ts and C:\\work\\b\\c.ts"), "Read a.ts and b\\c.ts");
  });

  it("stay whole outside the folders", () => {
    const rows = [
      "/home/app2/a",
      "/home/app.old/a",
      "/home/app copy/a",
      "/mnt/home/app/a",
      "~/home/app/a",
      "file:///home/app/a",
    ];
    assert.deepEqual(rows.map(relative), rows);
    assert.equal(relativePaths([["/"]])("Read /etc/hosts"), "Read /etc/hosts");
  });
});
