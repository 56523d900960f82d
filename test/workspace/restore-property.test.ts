import assert from "node:assert/strict";
import { appendFileSync, chmodSync, lstatSync, rmSync } from "node:fs";
import * as fc from "fast-check";
import { Touches } from "../../src/fusion/changes/authorship.ts";
import type { ChangeSet } from "../../src/fusion/model/changes.ts";
import { Project, picture } from "./project.ts";

// `a` and `d/e` are sometimes files and sometimes folders.
const path = fc.constantFrom("a", "a/x", "b", "d/e", "d/e/f", "d/g", "data/h");
const edit = fc.record({ path, how: fc.constantFrom("append", "append", "replace", "delete", "chmod") });
/** The agent's `tool` edits and the user's `save` in the editor are seen by the host; `shell` and `outside` are not. */
const editInTurn = fc.record({ edit, by: fc.constantFrom("tool", "tool", "shell", "save", "outside") });
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ type: fc.constant("turn"), edits: fc.array(editInTurn, { maxLength: 4 }) }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant("user"), edit }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant("restore"), from: fc.nat(), confirm: fc.boolean() }) },
  { weight: 2, arbitrary: fc.record({ type: fc.constant("undo"), which: fc.nat(), confirm: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constantFrom("ignore", "reload", "collect") }) },
);

const marksIn = (files: Record<string, string>) =>
  new Set(
    Object.values(files)
      .join()
      .match(/user\d+;/g),
  );

/** Every edit of the user's leaves a unique mark, so a lost byte shows as a missing mark. */
class World {
  project = new Project({ b: "user0;", "d/g": "start" });
  readonly touches = new Touches();
  readonly log: { changes: ChangeSet; before: Record<string, string>; isRestore: boolean }[] = [];
  /** Marks that the user has agreed to take away, or that an agent's edit removed and a restore brought back. */
  readonly released = new Set<string>();
  edits = 0;

  get files() {
    return picture(this.project.root);
  }

  /** Returns the paths that it wrote or deleted. */
  edit({ path, how }, author: "user" | "agent"): string[] {
    const before = this.files;
    const mark = `${author}${++this.edits};`;
    const blockers = Object.keys(before).filter((other) => path.startsWith(`${other}/`));
    for (const other of blockers) this.project.remove(other);
    const isFile = lstatSync(this.project.path(path), { throwIfNoEntry: false })?.isFile();
    if (how === "delete" || !isFile) this.project.remove(path);
    if (how === "chmod" && isFile) chmodSync(this.project.path(path), this.edits % 2 ? 0o755 : 0o600);
    else if (how === "append" && isFile) appendFileSync(this.project.path(path), mark);
    else if (how !== "delete") this.project.write({ [path]: mark });
    const after = this.files;
    return Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  }

  async turn(edits): Promise<void> {
    const before = this.files;
    const watch = this.touches.watch();
    const byTool = new Set<string>();
    const unseen: string[] = [];
    const changes = await this.project.turn(() => {
      for (const { edit, by } of edits) {
        const byUser = by === "save" || by === "outside";
        for (const path of this.edit(edit, byUser ? "user" : "agent")) {
          if (by === "tool" || by === "save") this.touches.record(path, byUser ? "user" : { chat: "c", role: "lead" });
          if (by === "tool") byTool.add(path);
          if (by === "outside") unseen.push(path);
        }
      }
    });
    // Nobody can tell another program's edit from the agent's, in a file that its tools wrote in the same turn.
    const { files } = this;
    for (const path of unseen.filter((path) => byTool.has(path)))
      for (const mark of marksIn({ [path]: files[path] ?? "" })) this.released.add(mark);
    const attributed = watch.attribute(changes.files, (writer) => writer !== "user");
    this.log.push({ changes: { ...changes, files: attributed }, before, isRestore: false });
  }

  async restore(entries: World["log"], confirm: boolean): Promise<void> {
    const before = this.files;
    const { workspace } = this.project;
    const plan = await workspace.planRestore(entries.map(({ changes }) => changes));
    assert.deepEqual(this.files, before, "a preview changes nothing");
    const chosen = plan.items.filter(({ status }) => status === "safe" || (confirm && status === "ask"));
    const paths = chosen.map(({ path }) => path);
    const changes = await workspace.applyRestore("chat", plan, paths);

    const after = this.files;
    for (const path of new Set([...Object.keys({ ...before, ...after }), ...paths])) {
      const first = entries.find(({ changes }) => changes.files.some((file) => file.path === path));
      assert.equal(after[path], paths.includes(path) ? first?.before[path] : before[path], path);
    }
    const remaining = marksIn(after);
    for (const { path, status } of chosen)
      for (const mark of marksIn({ [path]: before[path] ?? "" }))
        assert.ok(status === "ask" || remaining.has(mark) || this.released.has(mark), `${mark} went unasked`);
    for (const mark of marksIn(before).symmetricDifference(remaining)) this.released.add(mark);
    this.log.push({ changes, before, isRestore: true });
  }

  async run(step): Promise<void> {
    const restores = this.log.filter(({ isRestore }) => isRestore);
    if (step.type === "turn") await this.turn(step.edits);
    if (step.type === "user") this.edit(step.edit, "user");
    if (step.type === "restore") await this.restore(this.log.slice(step.from % (this.log.length || 1)), step.confirm);
    if (step.type === "undo" && restores.length > 0)
      await this.restore([restores[step.which % restores.length]], step.confirm);
    if (step.type === "ignore")
      this.project.write({ ".gitignore": this.files[".gitignore"]?.endsWith("a") ? "" : "data" });
    if (step.type === "collect") {
      await this.project.workspace.filesFor("other").snapshot();
      await this.project.workspace.release("other");
    }
    if (step.type === "reload") {
      await this.project.workspace.close();
      this.project = this.project.reopened();
    }
  }

  /** Whatever any restore took away can still be read, byte for byte. */
  async checkBackups(): Promise<void> {
    for (const { changes, before } of this.log.filter(({ isRestore }) => isRestore))
      for (const { path } of changes.files) {
        const kept = await this.project.workspace.read(changes.before, path);
        assert.equal(kept?.toString("latin1"), before[path]?.slice(4), path);
      }
  }
}

describe("random edits, restores and undos", () => {
  it("never lose a byte that the user wrote", async function () {
    const numRuns = Number(process.env.FUSION_RUNS ?? 60);
    this.timeout(60_000 + numRuns * 1000);
    const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 20, size: "max" }), async (steps) => {
      const world = new World();
      for (const step of steps) await world.run(step);
      await world.checkBackups();

      const last = world.files;
      await world.restore(world.log, true);
      await world.restore(world.log.slice(-1), false);
      assert.deepEqual(world.files, last, "undo brings everything back");
      await world.project.workspace.close();
      for (const dir of [world.project.root, world.project.stateDir]) rmSync(dir, { recursive: true });
    });
    await fc.assert(property, { seed: Number(process.env.FUSION_SEED ?? 1), numRuns });
  });
});
