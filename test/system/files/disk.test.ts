import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFiles, tempDir } from "../../support/temp.ts";

const posixOnly = process.platform === "win32" ? it.skip : it;

describe("a write that runs out of room", () => {
  posixOnly("leaves an old file as it was, and no new one", () => {
    const cwd = tempDir({ old: "kept" });
    const source = `import { readBytes, writeBytes } from ${JSON.stringify(import.meta.resolve("../../../src/system/files/disk.ts"))};
      for (const name of ["old", "new"]) try { writeBytes(name, Buffer.alloc(1e6), readBytes(name)); } catch (error) { console.log(error.code); }`;
    const args = ["-c", 'ulimit -f 8; exec "$@"', "sh", process.execPath, "--input-type=module", "-e", source];
    assert.equal(execFileSync("sh", args, { cwd, encoding: "utf8" }), "EFBIG\nEFBIG\n");
    assert.deepEqual(readFiles(cwd), { old: "kept" });
  });
});
