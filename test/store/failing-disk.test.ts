import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { converse, noticesOf, TestHost } from "../support/host.ts";
import { scriptedConfig, startModelServer } from "../support/model/server.ts";
import { cleanEnv, projectRoot } from "../support/process.ts";
import { readFiles, tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { Project } from "../workspace/project.ts";
import { said, TestStore } from "./chats.ts";

// The disks are real: small tmpfs mounts, which need no privileges in a mount namespace of the test's own.
const IN_NAMESPACE = "FUSION_OWN_MOUNTS";
const mounted: string[] = [];

function smallDisk() {
  const dir = tempDir();
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=1m", "none", dir]);
  mounted.push(dir);
  return {
    dir,
    fill: () => assert.throws(() => writeFileSync(join(dir, "filler"), Buffer.alloc(2 ** 21)), { code: "ENOSPC" }),
    free: () => rmSync(join(dir, "filler")),
    remount: (mode: "ro" | "rw") => execFileSync("mount", ["-o", `remount,bind,${mode}`, dir], { stdio: "pipe" }),
  };
}

describe("a failing disk", () => {
  if (!process.env[IN_NAMESPACE]) {
    it("gives clear messages and damages nothing, full or read-only", function () {
      if (spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", tempDir()]).status !== 0) this.skip();
      const mocha = [process.execPath, join(projectRoot, "node_modules/mocha/bin/mocha.js"), import.meta.filename];
      const env = cleanEnv({ [IN_NAMESPACE]: "1" });
      const { status, stdout, stderr } = spawnSync("unshare", ["-rm", ...mocha], { cwd: projectRoot, env });
      assert.equal(status, 0, `${stdout}${stderr}`);
    });
    return;
  }
  after(() => execFileSync("umount", ["--lazy", ...mounted]));

  it("when full, is reported once, and the journal catches up in order", async () => {
    const disk = smallDisk();
    const store = new TestStore({ stateDir: disk.dir });
    const journal = store.create("a");
    const messages = [];
    journal.onFailure((message) => messages.push(message));
    const events = [said("saved"), said("猫".repeat(10_000)), said("last")];
    journal.append(events[0]);
    disk.fill();
    journal.append(events[1]);
    const ref = journal.putBody("body");
    journal.append(events[2]);
    assert.deepEqual([await store.read("a"), await journal.readBody(ref)], [[events[0]], "body"]);
    disk.free();
    await waitFor(async () => (await store.read("a")).length === 3);
    await journal.close();
    assert.deepEqual([await store.read("a"), await store.create("a").readBody(ref)], [events, "body"]);
    assert.equal(messages.length, 1);
    assert.match(messages[0], /cannot be saved in .*: the disk is full\. What was saved is intact/);
  });

  it("when still full at closing, says so, and lets a chat be deleted to make room", async () => {
    const disk = smallDisk();
    const store = new TestStore({ stateDir: disk.dir });
    await store.save("a", said("saved"));
    const { journal } = await store.open("a");
    disk.fill();
    journal.append(said("x".repeat(10_000)));
    await assert.rejects(journal.close(), /end of this chat was not saved.*the disk is full/);
    assert.deepEqual(await store.read("a"), [said("saved")]);
    await store.delete("a");
    assert.deepEqual(await store.list(), []);
  });

  it("when read-only, still lists and reads, and saves once it can", async () => {
    const disk = smallDisk();
    const store = new TestStore({ stateDir: disk.dir });
    await store.save("a", said("saved"));
    disk.remount("ro");
    const journal = store.create("b");
    const failure = new Promise<string>((resolve) => journal.onFailure(resolve));
    journal.append(said("waiting"));
    assert.match(await failure, /the disk is read-only/);
    await assert.rejects(store.open("a"), /cannot be changed: the disk is read-only/);
    assert.deepEqual([await store.titles(), await store.read("a")], [["saved"], [said("saved")]]);
    disk.remount("rw");
    await journal.close();
    assert.deepEqual(await store.titles(), ["saved", "waiting"]);
  });

  it("fails a snapshot and a restore that it cannot back up, and both work later", async () => {
    const disk = smallDisk();
    const project = new Project({ a: "0" }, { stateDir: disk.dir });
    const turn = await project.turn({ a: "1" });
    project.write({ b: "user" });
    await project.workspace.release("none");
    disk.fill();
    await assert.rejects(project.files.snapshot(), /snapshot cannot be saved in .*: the disk is full/);
    await assert.rejects(project.restore([turn]), /the disk is full/);
    disk.free();
    await waitFor(() => disk.remount("ro"));
    await assert.rejects(project.files.snapshot(), /the disk is read-only/);
    assert.deepEqual(readFiles(project.root), { a: "1", b: "user" });
    disk.remount("rw");
    const { before } = await project.restore([turn]);
    assert.equal(String(await project.workspace.read(before, "b")), "user");
  });

  it("changes no file when the workspace's own disk cannot take the restore", async () => {
    const disk = smallDisk();
    const project = new Project({ a: "0", big: randomBytes(100_000) }, { roots: [disk.dir] });
    const turn = await project.turn({ a: "1", big: "1", made: "1" });
    disk.fill();
    const files = readFiles(disk.dir);
    await assert.rejects(project.restore([turn]), /Nothing was restored: the disk is full/);
    disk.remount("ro");
    await assert.rejects(project.restore([turn]), /Nothing was restored: the disk is read-only/);
    assert.deepEqual(readFiles(disk.dir), files);
  });

  for (const fault of ["full", "read-only"]) {
    it(`tells the user of a real chat that it is ${fault}, and the chat goes on afterwards`, async () => {
      const disk = smallDisk();
      const model = await startModelServer(() => "An answer.");
      const window = new TestHost(scriptedConfig(model.url), { stateDir: disk.dir });
      try {
        if (fault === "full") disk.fill();
        else disk.remount("ro");
        const chat = window.host.newChat();
        await converse(chat, "FIRST");
        assert.equal(noticesOf(chat).filter((text) => /This chat cannot be saved/.test(text)).length, 1);
        for (const text of noticesOf(chat)) assert.match(text, new RegExp(`disk is ${fault}`));
        if (fault === "full") disk.free();
        else disk.remount("rw");
        assert.equal(await converse(chat, "SECOND"), "An answer.");
        await window.reload();
        await converse(await window.host.openChat(chat.id), "THIRD");
        assert.match(model.turns().at(-1).text, /FIRST.*SECOND.*THIRD/s);
      } finally {
        await window.close();
        await model.close();
      }
    });
  }
});
