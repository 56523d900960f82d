import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, renameSync, rmSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { tryLock } from "../../src/store/lock.ts";
import { Roots } from "../../src/workspace/roots.ts";
import { collect } from "../../src/workspace/snapshots/collect.ts";
import { LIMITS } from "../../src/workspace/snapshots/limits.ts";
import { Refs } from "../../src/workspace/snapshots/refs.ts";
import { Snapshots } from "../../src/workspace/snapshots/snapshots.ts";
import { cleanEnv } from "../support/process.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { bytesIn, Project } from "./project.ts";

const inStore = (project: Project, ...names: string[]) => join(project.stateDir, "snapshots", "v1", ...names);
const packsOf = (project: Project) =>
  readdirSync(inStore(project, "packs")).map((name) => inStore(project, "packs", name));

function startWriter({ root, stateDir }: Project, name: string, rounds: number, saved = true) {
  const script = join(import.meta.dirname, "snapshot-writer.ts");
  if (saved) writeFiles(stateDir, { [`chats/${name}/journal.jsonl`]: "" });
  const child = spawn(process.execPath, [script, root, stateDir, name, `${rounds}`], { env: cleanEnv() });
  let output = "";
  child.stdout.on("data", (data) => (output += data));
  child.stderr.pipe(process.stderr);
  const kept = () =>
    output
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { child, kept, closed: once(child, "close") };
}

async function assertWhole(project: Project, kept: { snapshot: string; name: string; text: string }[]) {
  const { workspace } = project.reopened();
  for (const { snapshot, name, text } of kept) {
    assert.equal(String(await workspace.read(snapshot, name)), text);
    assert.equal(String(await workspace.read(snapshot, "dir/shared")), "shared");
  }
}

describe("the snapshot store", () => {
  it("frees a deleted chat's snapshots, but not what a fork or another chat needs", async () => {
    const project = new Project({ a: "first" });
    const { before, after } = await project.turn({ a: randomBytes(100_000) });
    await project.workspace.retain("fork", [before]);
    await project.workspace.release("chat");
    assert.ok(bytesIn(project.stateDir) < 2000);
    assert.equal(String(await project.workspace.read(before, "a")), "first");
    await assert.rejects(project.workspace.read(after, "a"), /no longer stored/);
    await project.workspace.release("fork");
    assert.equal(bytesIn(project.stateDir), 0);
  });

  it("keeps the snapshots of a chat that is not saved for as long as its host lives, and no longer", async () => {
    const project = new Project();
    await startWriter(project, "saved", 3, false).closed;
    writeFiles(project.stateDir, { "chats/saved/journal.jsonl": "" });
    await startWriter(project, "killed", 3, false).closed;
    await project.workspace.filesFor("running").snapshot();
    const refs = () => readdirSync(inStore(project, "refs")).filter((name) => name !== "deleted");
    await waitFor(() => refs().join() === "running,saved");

    writeFiles(inStore(project, "refs"), { "elsewhere-old": "", "elsewhere-new": "" });
    for (const chat of ["saved", "running", "elsewhere-old"]) utimesSync(inStore(project, "refs", chat), 0, 0);
    await project.workspace.filesFor("deleted").snapshot();
    await project.workspace.release("deleted");
    assert.deepEqual(refs(), ["elsewhere-new", "running", "saved"]);
  });

  it("stores files again after another window has freed them", async () => {
    const project = new Project({ "dir/a": "a" });
    await setTimeout(150);
    await project.files.snapshot();
    await project.reopened().workspace.release("chat");
    const snapshot = await project.workspace.filesFor("next").snapshot();
    assert.equal(String(await project.reopened().workspace.read(snapshot, "dir/a")), "a");
  });

  it("stores files again when they are freed in the middle of a snapshot", async () => {
    const project = new Project({ a: "a" });
    await project.files.snapshot();
    const doomed = packsOf(project);
    const snapshots = new Snapshots(new Roots([project.root]), project.stateDir, [], LIMITS);
    const snapshot = await snapshots.take("next", function* () {
      for (const pack of doomed.splice(0)) rmSync(pack);
      yield;
      return new Map();
    });
    assert.equal(String(await project.workspace.read(snapshot, "a")), "a");
  });

  it("rescues a snapshot that comes into use during a collection", async () => {
    const project = new Project({ a: "a" });
    const snapshot = await project.files.snapshot();
    const refs = new Refs(inStore(project, "refs"));
    const answers = [[], [snapshot]];
    refs.all = () => answers.shift() ?? [];
    await collect(inStore(project, "packs"), refs, 1e9, new AbortController().signal);
    assert.equal(String(await project.workspace.read(snapshot, "a")), "a");
  });

  it("stays within its limit by letting the oldest snapshots go", async () => {
    const project = new Project({ steady: "s" }, { limits: { storeBytes: 1_000_000 } });
    const turns = [];
    for (let turn = 0; turn < 30; turn++) turns.push(await project.turn({ a: randomBytes(100_000) }));
    await project.workspace.release("none");
    await waitFor(() => readdirSync(inStore(project, "lock")).length === 0 && bytesIn(project.stateDir) < 1_010_000);
    await assert.rejects(project.restore(turns), /no longer stored/);
    await project.restore(turns.slice(-3));
    assert.deepEqual(readFileSync(project.path("a")), await project.workspace.read(turns[27].before, "a"));
  });

  it("merges the packs of a long chat and keeps every snapshot", async () => {
    const project = new Project({ "dir/shared": "shared" });
    const kept = [];
    for (let turn = 0; turn < 300; turn++) {
      project.write({ a: `${turn}` });
      kept.push({ snapshot: await project.files.snapshot(), name: "a", text: `${turn}` });
    }
    await waitFor(() => packsOf(project).length <= 128);
    await assertWhole(project, kept);
  });

  it("is not held up by a lock, a draft or a retired pack that was left behind", async () => {
    const project = new Project({ a: "0" });
    const turn = await project.turn({ a: "1" });
    for (const pack of packsOf(project)) renameSync(pack, pack.replace(".pack", ".retired"));
    writeFiles(inStore(project), { "lock/index.lock": "", "packs/cut.pack.tmp": "half" });
    utimesSync(inStore(project, "packs", "cut.pack.tmp"), 0, 0);
    const lock = tryLock(inStore(project, "lock"));
    const { workspace } = project.reopened();
    await workspace.filesFor("other").snapshot();
    lock?.release();
    await workspace.release("other");
    assert.deepEqual(
      packsOf(project).filter((name) => !name.endsWith(".pack")),
      [],
    );
    await project.restore([turn]);
    assert.deepEqual(readFiles(project.root), { a: "0" });
  });

  it("never restores damaged bytes, and stores them afresh for later snapshots", async () => {
    const project = new Project({ a: "precious" });
    const turn = await project.turn({ a: "1" });
    for (const pack of packsOf(project))
      writeFileSync(pack, readFileSync(pack, "latin1").replace("precious", "pernicio"), "latin1");
    await assert.rejects(project.restore([turn]), /no longer stored/);
    assert.deepEqual(readFiles(project.root), { a: "1" });

    for (const pack of packsOf(project)) truncateSync(pack, 10);
    const reloaded = project.reopened();
    assert.equal(String(await reloaded.workspace.read(await reloaded.files.snapshot(), "a")), "1");
  });

  it("follows a folder that was moved", async () => {
    const old = new Project({ a: "0" });
    const turn = await old.turn({ a: "1" });
    await old.workspace.close();
    const root = join(tempDir(), "moved");
    renameSync(old.root, root);
    const moved = new Project({}, { roots: [root] });
    await moved.workspace.bringOver(old.stateDir);
    await moved.restore([turn]);
    assert.deepEqual([readFiles(root), bytesIn(old.stateDir)], [{ a: "0" }, 0]);
  });

  it("loses nothing when two hosts snapshot and collect at once", async () => {
    const project = new Project({ "dir/shared": "shared" });
    const rounds = 3 * Number(process.env.FUSION_RUNS ?? 30);
    const writers = ["one", "two"].map((name) => startWriter(project, name, rounds));
    for (const { closed } of writers) assert.deepEqual(await closed, [0, null]);
    const kept = writers.flatMap((writer) => writer.kept());
    assert.equal(kept.length, (2 * rounds) / 3);
    await assertWhole(project, kept);
  });

  it("loses nothing when a host is killed while it snapshots and collects", async () => {
    const project = new Project({ "dir/shared": "shared" });
    const kept = [];
    for (let kill = 0; kill < 4; kill++) {
      const writer = startWriter(project, `w${kill}`, 1e6);
      await waitFor(() => writer.kept().length > kill);
      writer.child.kill("SIGKILL");
      await writer.closed;
      kept.push(...writer.kept());
    }
    await assertWhole(project, kept);
  });
});
