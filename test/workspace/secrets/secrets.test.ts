import assert from "node:assert/strict";
import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Roots } from "../../../src/workspace/roots.ts";
import { WorkspaceSecrets } from "../../../src/workspace/secrets/secrets.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";

describe("a workspace's secrets", () => {
  let secrets: WorkspaceSecrets;
  const open = (...roots: [string, ...string[]]) => {
    secrets = new WorkspaceSecrets(new Roots(roots), []);
  };
  const value = (n: number) => `Zq81mWx7Lp4${n}`;
  const knows = (n: number) => secrets.mask(value(n)) !== value(n);
  afterEach(() => secrets.close());

  it("tells secret files by name, by place and by the agent ignore files", () => {
    const root = tempDir({
      ".rooignore": "\uFEFFdata/\r\n*.csv\r\n!open.csv\r\n",
      "app/.aiderignore": "/own.md",
      "real/a": "",
      "py/.env/a.py": "",
    });
    symlinkSync("real", join(root, "data"));
    symlinkSync("a.csv", join(root, "link"));
    open(root);
    const closed =
      ".env a/.ENV.Local .env~ prod.env example.com.key id_rsa x/.aws/config data/a b/A.CSV link app/own.md";
    const free =
      ".env.example .env.local.sample example.env id_rsa.pub env.ts open.csv own.md app/b/own.md py/.env py/.env/a.py .";
    assert.deepEqual(
      closed.split(" ").filter((path) => !secrets.holds(path)),
      [],
    );
    assert.deepEqual(
      free.split(" ").filter((path) => secrets.holds(path)),
      [],
    );
  });

  it("takes the repository's list in a subfolder, unless that lists the subfolder itself", async () => {
    const top = tempDir({ ".git/HEAD": "", ".cursorignore": "*.csv\ntrees/", "app/a": "", "trees/one/a": "" });
    open(join(top, "app"), join(top, "trees/one"));
    assert.deepEqual(
      ["a.csv", "a", "../trees/one/a"].map((path) => secrets.holds(path)),
      [true, false, false],
    );
  });

  it("follows files as they come and change, in every root, and forgets no value", async () => {
    const root = tempDir({
      "lib/a/.env": `A=${value(1)}`,
      "node_modules/p/.env": `A=${value(0)}`,
      "conf/db.json": `{"token":"${value(5)}"}`,
    });
    open(root, tempDir({ "b/.env": Buffer.from(`\uFEFFB=${value(2)}`, "utf16le") }));
    await secrets.ready();
    assert.deepEqual([0, 1, 2, 5].map(knows), [false, true, true, false]);
    writeFiles(root, { "lib/a/.env": `A=${value(3)}`, "new/deep/.env": `A=${value(4)}` });
    await secrets.refresh();
    writeFiles(root, { ".clineignore": "conf" });
    await secrets.refresh();
    renameSync(join(root, "new"), join(root, "old"));
    rmSync(join(root, "lib"), { recursive: true });
    writeFiles(root, { "new/deep/a": "" });
    await secrets.refresh();
    writeFiles(root, { "new/deep/.env.local": `A=${value(6)}` });
    await secrets.refresh();
    assert.ok([1, 3, 4, 5, 6].every(knows));
  });

  it("has room for a secret after a listed file full of keys", async () => {
    const rows = Array.from({ length: 21_000 }, (_, row) => ({ key: `row${row}x` }));
    const root = tempDir({
      ".cursorignore": "rows.json",
      "rows.json": JSON.stringify(rows),
      "a/.env": `A=${value(1)}`,
    });
    open(root);
    await secrets.ready();
    assert.ok(knows(1));
  });

  it("knows a removed line of a diff that has lost its header", async () => {
    open(tempDir({ ".env": `A_KEY=${value(1)}` }));
    await secrets.ready();
    assert.equal(secrets.mask(`-A_KEY=${value(2)}\n-B=${value(3)}`), `-A_KEY=[masked secret A_KEY#2]\n-B=${value(3)}`);
  });
});
