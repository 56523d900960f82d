import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Desk } from "./desk.ts";

const splice = { at: fc.nat(30), remove: fc.nat(3), insert: fc.nat(3) };
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ type: fc.constant("agent"), chat: fc.constantFrom("one", "two"), ...splice }) },
  { weight: 2, arbitrary: fc.record({ type: fc.constant("user"), ...splice }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constantFrom("keep", "revert", "revert and Ctrl+Z"), at: fc.nat(9) }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constantFrom("undo", "reload") }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constantFrom("checkout", "stash"), at: fc.nat(9) }) },
);
const steps = fc.array(step, { minLength: 4, maxLength: 16 });
const form = fc.record({
  ending: fc.constantFrom("\n", "\r\n"),
  mark: fc.constantFrom("", "\uFEFF"),
  isEnded: fc.boolean(),
});
const RUNS = { seed: 18, numRuns: 150 };

/** `lineOf` makes each new line from its author and a number of its own. */
function scene({ ending, mark, isEnded }, lineOf) {
  let count = 0;
  const fresh = (author, length) => Array.from({ length }, () => lineOf(author, count++) + ending);
  const textOf = (all) => mark + (isEnded ? all.join("") : all.join("").replace(/\r?\n$/, ""));
  const ended = (line) => line.replace(/\r?\n$/, "") + ending;
  const desk = new Desk(textOf(fresh("user", 8)));
  const lines = () => (desk.text.replace(/^\uFEFF/, "").match(/.*\r?\n|.+/g) ?? []).map(ended);
  const edit = ({ type, chat, at, remove, insert }) => {
    const next = lines();
    const added = fresh(type, insert);
    const removed = next.splice(at % (next.length + 1), remove, ...added);
    if (type === "agent") desk.agent(textOf(next), chat);
    else desk.user(textOf(next));
    return { added, removed };
  };
  const removedBy = (hunk) => hunk.removed.map((line) => ended(Buffer.from(line, "latin1").toString()));
  return { desk, lines, edit, fresh, textOf, removedBy };
}

/** An undo may be refused, and then changes nothing. */
function tryUndo(desk) {
  const { text } = desk;
  try {
    return desk.undo();
  } catch (error) {
    assert.match(error.message, /has changed there/);
    assert.equal(desk.text, text);
  }
}

function linesIn(offered) {
  return offered.flatMap((hunk) => hunk.split(/ (?=[-+])/)).sort();
}

/** Reverting one chat's hunk can uncover another's. */
function revertAll(desk) {
  for (let round = 0; desk.hunks.length > 0; round++) {
    assert.ok(round < 50, "Reverting does not end.");
    desk.revert(0);
  }
}

describe("Any order of agents' edits, the user's, keeps, reverts, undos, checkouts and reloads", () => {
  it("offers no line of the user's, and loses none", () =>
    fc.assert(
      fc.asyncProperty(form, steps, async (shape, all) => {
        const { desk, lines, edit, fresh, textOf, removedBy } = scene(
          shape,
          (author, number) => `${author} ${number} é`,
        );
        const isUsers = (line) => line.startsWith("user");
        /** The user's lines that must still be there, or come back, at the end. */
        const owed = new Set(lines());
        const removals = () => desk.hunks.flatMap(removedBy);
        for (const each of all) {
          const [before, offered, removedBefore] = [lines(), desk.offered, removals()];
          const index = each.at % desk.hunks.length;
          const hunk = desk.hunks[index];
          if (each.type === "agent") edit(each);
          if (each.type === "user") {
            const { added, removed } = edit(each);
            for (const line of added) owed.add(line);
            for (const line of removed) owed.delete(line);
          }
          if (each.type === "keep" && hunk) desk.keep(index);
          if (each.type === "keep") assert.deepEqual(lines(), before);
          // Keeping a removal, or rewriting all that took its place, accepts it.
          if (each.type === "keep" || (each.type === "user" && each.remove > 0))
            for (const line of removedBefore) if (!removals().includes(line)) owed.delete(line);
          if (each.type.startsWith("revert") && hunk) {
            const text = desk.text;
            const back = removedBy(hunk);
            desk.revert(index);
            assert.deepEqual(
              lines().filter((line) => !back.includes(line)),
              before.filter((_, at) => !hunk.added.includes(at)),
            );
            assert.deepEqual(
              lines().filter((line) => back.includes(line)),
              back,
            );
            assert.ok(desk.text.startsWith(shape.mark));
            if (each.type !== "revert") {
              if (each.at % 2) desk.user(text);
              else desk.undo();
              assert.deepEqual([desk.text, linesIn(desk.offered)], [text, linesIn(offered)]);
            }
          }
          if (each.type === "undo") tryUndo(desk);
          if (each.type === "checkout") {
            const [text, other] = [desk.text, textOf(fresh("user", 3))];
            desk.user(other);
            const { lines: woven = [] } = desk.reviews.store.read(desk.path) ?? {};
            // With hardly a line that no agent touched, a removal cannot tell its place.
            if (woven.filter((line) => !line.added && !line.removed).length > 3) assert.deepEqual(desk.offered, []);
            desk.user(text);
            assert.deepEqual(desk.offered, offered);
          }
          if (each.type === "stash" && hunk?.added.length > 1) {
            const { text } = desk;
            const mine = before.filter((_, at) => !hunk.added.includes(at));
            desk.user(textOf(mine));
            desk.reviews.look(desk.path);
            if (each.at % 2) await desk.reload();
            // The user happens to write a line that the agent had.
            const twin = before[hunk.added[0]];
            const isAlone = hunk.ids.length === 1;
            desk.user(textOf(mine.toSpliced(hunk.start, 0, twin, ...fresh("user", 1))));
            if (isAlone) assert.ok(!linesIn(desk.offered).includes(`+${Buffer.from(twin).toString("latin1").trim()}`));
            desk.user(text);
            assert.deepEqual(desk.offered, offered);
          }
          if (each.type === "reload") await desk.reload();
          if (each.type === "reload") assert.deepEqual(desk.offered, offered);
          const now = lines();
          assert.deepEqual(desk.hunks.flatMap(({ added }) => added.map((at) => now[at])).filter(isUsers), []);
          assert.equal(new Set(now).size, now.length, "A line is there twice.");
        }
        revertAll(desk);
        assert.deepEqual(
          [...owed].filter((line) => !lines().includes(line)),
          [],
        );
      }),
      RUNS,
    ));

  it("gives back the very bytes when all is reverted, however alike the lines are", () =>
    fc.assert(
      fc.asyncProperty(form, steps, async (shape, all) => {
        const { desk, edit, textOf } = scene(
          shape,
          (_, number) => ["}", "", "x", "}", "y"][(number * number + (number >> 2)) % 5],
        );
        const original = desk.text;
        for (const each of all) {
          if (each.type === "agent") edit({ ...each, chat: "one" });
          if (each.type.startsWith("revert") && desk.hunks.length > 0) {
            const text = desk.text;
            desk.revert(each.at % desk.hunks.length);
            if (each.type !== "revert") assert.deepEqual([desk.undo().as, desk.text], ["reverted", text]);
          }
          if (each.type === "checkout" && desk.hunks.length > 0) {
            desk.revert(each.at % desk.hunks.length);
            const { text } = desk;
            desk.user(textOf(["totally\n", "other\n"]));
            assert.equal(tryUndo(desk), undefined);
            desk.user(text);
          }
          if (each.type === "reload") await desk.reload();
        }
        revertAll(desk);
        assert.equal(desk.text, original);
      }),
      RUNS,
    ));
});
