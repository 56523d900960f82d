import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { credentialPaths, isCredential, isWithinCredentials } from "../../../src/system/files/credentials.ts";

describe("credential folders and files", () => {
  it("are known below any folder, in any letter case and with either separator", () => {
    for (const path of [".ssh", "/mnt/old/.SSH", "C:\\Users\\a\\.config\\gcloud", "backup/.docker/config.json"])
      assert.ok(isCredential(path), path);
    for (const path of ["my.ssh", "src/gcloud", ".docker/Dockerfile", "config.json", ".npmrc", ".ssh/id_rsa"])
      assert.ok(!isCredential(path), path);
  });

  it("include what lies in them", () => {
    assert.ok(isWithinCredentials("/mnt/old/.ssh/keys/id_rsa"));
    assert.ok(!isWithinCredentials("/mnt/old/.config/git/ignore"));
  });

  it("are listed for a home folder, with the settings files that hold tokens only there", () => {
    const paths = credentialPaths("/home/a", { CODEX_HOME: "/opt/codex" });
    assert.ok(paths.includes(resolve("/opt/codex/auth.json")));
    for (const name of [".ssh", ".npmrc"]) assert.ok(paths.includes(join("/home/a", name)), name);
  });
});
