import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { standingApply } from "../../../src/fusion/model/worktree.ts";
import { realPath } from "../../../src/system/files/paths.ts";
import { rewriteOnDisk } from "../../../src/workspace/review/reviews.ts";
import { change, closeHosts, lines, reviewed, texts, workingFiles } from "./repository.ts";

// `a` and `d/e` are sometimes files and sometimes folders.
const path = fc.constantFrom("a", "a/x", "b", "b", "c", "d/e", "d/e/f");
const how = fc.constantFrom("insert", "insert", "insert", "insert", "delete", "rename", "binary");
const edit = fc.record({ type: fc.constantFrom("agent", "user"), path, to: path, how, line: fc.nat(10) });
const decision = fc.constantFrom("keep", "revert", "revert", "revert and undo", "undo decision");
const step = fc.oneof(
  { weight: 6, arbitrary: edit },
  { weight: 3, arbitrary: fc.record({ type: fc.constantFrom("apply", "apply", "undo"), markers: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant("hand back") }) },
  { weight: 3, arbitrary: fc.record({ type: decision, at: fc.nat(9) }) },
);

const marksOf = (parts: string[]): string[] => parts.join().match(/(user|agent)\d+;/g) ?? [];
const marksIn = (dir: string): string[] => marksOf(Object.values(texts(dir)));

/** Every hunk on both sides, with the marks that it brought. */
function hunksOf(reviews) {
  return reviews.files.flatMap(({ record }) => {
    const review = reviews.look(record.path);
    return review.hunks.map((hunk) => {
      const added = marksOf(hunk.added.map((at) => review.page.lines[at]));
      return { review, hunk, marks: added.filter((mark) => !marksOf(hunk.removed).includes(mark)) };
    });
  });
}

/** Puts a file in place of whatever is in its way. */
function put(dir: string, name: string, text: string): void {
  for (const other of Object.keys(texts(dir))) if (name.startsWith(`${other}/`)) rmSync(join(dir, other));
  rmSync(join(dir, name), { recursive: true, force: true });
  change(dir, { [name]: text });
}

function perform(dir: string, { path, to, how, line }, mark: string): void {
  const text = texts(dir)[path];
  if (how === "insert") put(dir, path, (text ?? "").split("\n").toSpliced(line, 0, mark).join("\n"));
  else if (how === "binary") put(dir, path, `${text ?? ""}\0${mark}`);
  else if (text !== undefined) {
    change(dir, { [path]: null });
    if (how === "rename") put(dir, to, text);
  }
}

describe("any run of edits, keeps, reverts, applies and undos", () => {
  afterEach(closeHosts);

  // Every edit leaves a unique mark, so a lost byte shows as a missing mark. Only an edit or a revert may take one away.
  it("loses no byte of the user's or the agents'", async () => {
    const seen = new Set<string>();
    const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 25 }), async (steps) => {
      const files = { a: lines(), b: lines().toUpperCase() };
      const { root, worktree, chat, test, apply, undo, reviews, asAgent } = await reviewed(files);
      const alive = new Set<string>();
      /** The user's marks that an agent has put into another file. That is the agent's change. */
      const moved = new Set<string>();
      let beforeApply: Record<string, string> | undefined;
      for (const [index, each] of [...steps, { type: "apply", markers: true }].entries() as Iterable<[number, never]>) {
        const { type, markers, at, how, path } = each;
        const [folder, work] = [workingFiles(root), workingFiles(worktree)];
        const undoable = beforeApply;
        beforeApply = undefined;
        if (type === "agent" || type === "user") {
          const dir = type === "user" ? root : worktree;
          const had = marksIn(dir);
          const act = () => perform(dir, each, `${type}${index};`);
          if (type === "agent" && how === "rename") for (const mark of marksOf([texts(dir)[path]])) moved.add(mark);
          if (type === "agent") asAgent(act);
          else act();
          const has = marksIn(dir);
          for (const mark of had) if (!has.includes(mark)) alive.delete(mark);
          if (has.includes(`${type}${index};`)) alive.add(`${type}${index};`);
        } else if (type === "undo decision") {
          for (const rewrite of reviews.undo()?.rewrites ?? []) rewriteOnDisk(rewrite);
        } else if (at !== undefined) {
          const all = hunksOf(reviews);
          const { review, hunk, marks = [] } = all[at % all.length] ?? {};
          if (hunk) seen.add(`${type} in the ${review.record.path.startsWith(realPath(root)) ? "folder" : "worktree"}`);
          if (hunk && type === "keep") reviews.keep(review.record.path, hunk.ids);
          else if (hunk) rewriteOnDisk(reviews.revert(review, [hunk]));
          if (hunk && type === "revert and undo") for (const each of reviews.undo().rewrites) rewriteOnDisk(each);
          if (type === "revert") for (const mark of marks) alive.delete(mark);
          else assert.deepEqual([workingFiles(root), workingFiles(worktree)], [folder, work]);
        } else if (type === "hand back") {
          if (await test.host.worktrees.handBack(chat.id)) seen.add(type);
          assert.deepEqual(workingFiles(root), folder);
        } else if (type === "apply" || standingApply(chat.feed.state.applies)) {
          const { applied, conflicts } = await (type === "apply" ? apply : undo)({ markers });
          const refused = conflicts.length > 0 && !markers;
          seen.add(`${type} ${refused ? "refused" : conflicts.length > 0 ? "marked" : "clean"}`);
          assert.deepEqual(workingFiles(worktree), work);
          if (refused) assert.deepEqual(workingFiles(root), folder);
          if (type === "undo" && undoable) assert.deepEqual(workingFiles(root), undoable);
          if (type === "apply" && applied) beforeApply = folder;
          if (type === "apply" && !refused)
            assert.deepEqual(
              [...alive].filter((mark) => !marksIn(root).includes(mark)),
              [],
            );
        }
        const offered = hunksOf(reviews).flatMap(({ marks }) => marks);
        assert.deepEqual(
          offered.filter((mark) => mark.startsWith("user") && !moved.has(mark)),
          [],
        );
        const [inFolder, inWorktree] = [marksIn(root), marksIn(worktree)];
        assert.deepEqual(
          [...alive].filter((mark) => !(mark.startsWith("user") ? inFolder : inWorktree).includes(mark)),
          [],
        );
      }
      await closeHosts();
    });
    await fc.assert(property, {
      seed: Number(process.env.FUSION_SEED ?? 18),
      numRuns: Number(process.env.FUSION_RUNS ?? 13),
    });
    const decisions = ["keep", "revert", "revert and undo"].flatMap((type) => [
      `${type} in the folder`,
      `${type} in the worktree`,
    ]);
    for (const kind of ["apply clean", "apply refused", "apply marked", "undo clean", "hand back", ...decisions])
      assert.ok(seen.has(kind), kind);
  });
});
