import assert from "node:assert/strict";
import { appendFileSync, chmodSync, lstatSync, rmSync } from "node:fs";
import * as fc from "fast-check";
import type { ChangeSet } from "../../src/fusion/model/changes.ts";
import { Crew } from "../fusion/changes/crew.ts";
import { Project, picture } from "./project.ts";

// `a` and `d/e` are sometimes files and sometimes folders.
const path = fc.constantFrom("a", "a/x", "b", "d/e", "d/e/f", "d/g", "data/h");
const edit = fc.record({ path, how: fc.constantFrom("append", "append", "replace", "delete", "chmod") });
/**
 * An agent asks before a `tool` edit, and only tells of an `unasked` one. The editor tells of a `save` before and
 * after it, and of a `late-save` only after. Nobody tells of what a `command` or an `outside` program writes.
 */
const by = fc.constantFrom("tool", "tool", "unasked", "command", "command", "save", "late-save", "outside");
const edits = fc.array(fc.record({ edit, by }), { maxLength: 4 });
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ type: fc.constant("turn"), byLead: edits, inHandoff: edits }) },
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
  readonly log: {
    changes: ChangeSet;
    before: Record<string, string>;
    after?: Record<string, string>;
    isRestore: boolean;
  }[] = [];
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

  async turn({ byLead, inHandoff }): Promise<void> {
    const before = this.files;
    const crew = new Crew(this.project.files);
    await crew.beginTurn();
    const first = this.work(crew, "lead", byLead);
    const beforeHandoff = this.files;
    const handoff = await crew.beginHandoff();
    const second = this.work(crew, "sidekick", inHandoff);
    this.checkAuthors(await handoff.end(), beforeHandoff, second);
    const changes = await crew.endTurn();
    this.checkAuthors(changes, before, [...first, ...second]);
    this.log.push({ changes, before, isRestore: false });
  }

  /** Returns each write, with how it was made. */
  work(crew: Crew, role: "lead" | "sidekick", edits): { path: string; by: string; command: string }[] {
    return edits.flatMap(({ edit, by }) => {
      const before = this.files;
      const paths = this.edit(edit, ["save", "late-save", "outside"].includes(by) ? "user" : "agent");
      const after = this.files;
      const command = `command ${this.edits}`;
      if (by === "command") crew.run(role, command, paths);
      for (const path of paths) {
        const [oldText, newText] = [before[path]?.slice(4) ?? null, after[path]?.slice(4)];
        if (by === "tool" || by === "unasked") crew.edit(role, path, { oldText, newText, asks: by === "tool" });
        if (by === "save" || by === "late-save") crew.save(path, by === "save");
        if (by === "outside") crew.write(path);
      }
      return paths.map((path) => ({ path, by, command }));
    });
  }

  checkAuthors({ files }: ChangeSet, before: Record<string, string>, writes: ReturnType<World["work"]>): void {
    const after = this.files;
    for (const [path, ofFile] of Map.groupBy(writes, ({ path }) => path)) {
      if (before[path] === after[path] || path.startsWith("data/")) continue;
      const listed = files.find((file) => file.path === path);
      const only = (...kinds: string[]) => ofFile.every(({ by }) => kinds.includes(by));
      if (!only("save", "late-save", "outside")) assert.ok(listed, `${path} was dropped`);
      if (only("save")) assert.equal(listed, undefined, `${path} is the user's alone`);
      if (only("tool")) assert.match(listed.author, /lead|sidekick|both/, path);
      if (only("command")) assert.deepEqual([listed.author, listed.command], ["unknown", ofFile.at(-1).command], path);
    }
  }

  async restore(entries: World["log"], confirm: boolean, isUndo = false): Promise<void> {
    const before = this.files;
    const { workspace } = this.project;
    const sets = entries.map(({ changes }) => changes);
    const plan = await (isUndo ? workspace.planUndo(sets[0]) : workspace.planRestore(sets));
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
    // An undo is asked to take away what its restore brought back.
    const isUndone = (mark: string, path: string) => isUndo && entries[0].after[path]?.includes(mark);
    for (const { path, status } of chosen)
      for (const mark of marksIn({ [path]: before[path] ?? "" }))
        assert.ok(status === "ask" || remaining.has(mark) || isUndone(mark, path), `${mark} went unasked`);
    this.log.push({ changes, before, after, isRestore: true });
  }

  async run(step): Promise<void> {
    const restores = this.log.filter(({ isRestore }) => isRestore);
    if (step.type === "turn") await this.turn(step);
    if (step.type === "user") this.edit(step.edit, "user");
    if (step.type === "restore") await this.restore(this.log.slice(step.from % (this.log.length || 1)), step.confirm);
    if (step.type === "undo" && restores.length > 0)
      await this.restore([restores[step.which % restores.length]], step.confirm, true);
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
      await world.restore(world.log.slice(-1), false, true);
      assert.deepEqual(world.files, last, "undo brings everything back");
      await world.project.workspace.close();
      for (const dir of [world.project.root, world.project.stateDir]) rmSync(dir, { recursive: true });
    });
    await fc.assert(property, { seed: Number(process.env.FUSION_SEED ?? 1), numRuns });
  });
});
