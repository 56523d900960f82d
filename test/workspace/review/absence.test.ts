import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { Reviews } from "../../../src/workspace/review/reviews.ts";
import { Desk, edited, lines, rethrow } from "./desk.ts";

/** Writes each text in turn, and gives what is offered in the last. */
function through(desk: Desk, ...texts: string[]) {
  return texts
    .map((words) => {
      desk.user(lines(words));
      return desk.offered;
    })
    .at(-1);
}

describe("A change that has left its file", () => {
  it("claims no line that the user then writes there, and comes back whole", async () => {
    const desk = edited("a z", "a b(){ two() return } _ z");
    const { offered } = desk;
    through(desk, "a z");
    await desk.reload();
    assert.deepEqual(through(desk, "a mine(){ three() return } _ z"), []);
    await desk.reload();
    assert.deepEqual(through(desk, "top a b(){ two() return } _ z"), offered);
    assert.deepEqual(through(desk, "top a b(){ mine return } _ z"), ["+b(){ +return +} +"]);
  });

  it("comes back as the user had edited it", () => {
    const desk = edited("a b c", "a X Y c");
    assert.deepEqual(through(desk, "a X mine c", "a b c", "a X mine c"), ["-b +X"]);
  });

  it("comes back as an earlier write left it", () => {
    const desk = edited("a b c", "a one c");
    desk.agent(lines("a two c"));
    assert.deepEqual(through(desk, "a b c", "a one c"), ["-b +one"]);
  });

  it("claims no brace or blank line, even if nobody saw it leave", () => {
    const desk = edited("a z", "a b(){ two() } _ z");
    assert.deepEqual(through(desk, "a mine(){ three() } _ z"), []);
  });

  it("does not return when the user edits the line that it had removed", () => {
    const desk = edited("a check z", "a z");
    assert.deepEqual(through(desk, "a check z", "a mine z"), []);
    assert.deepEqual(through(desk, "a z"), ["-check"]);
  });

  it("has no removal to offer in another text, but has beside the user's edits", () => {
    const desk = edited("a b check } y z", "a b } y z");
    assert.deepEqual(through(desk, "totally } other"), []);
    assert.deepEqual(through(desk, "a b } y z", "a B mine Y z"), ["-check"]);
  });

  it("has none there either where chats have built on each other's work", () => {
    const desk = edited("a b y z", "b y z");
    desk.agent(lines("one y z"), "other");
    desk.agent(lines("two y z"));
    assert.deepEqual(through(desk, "totally other"), []);
  });

  it("claims nothing of the user's new file of the same name", () => {
    const desk = new Desk();
    desk.agent(lines("import one"));
    rmSync(desk.path);
    assert.deepEqual([desk.offered, through(desk, "import mine")], [[], []]);
  });

  it("is not written back and forth by windows that have different texts", () => {
    const desk = edited("a b c", "a X c");
    const other = new Reviews(desk.stateDir, rethrow);
    other.setUnsaved(desk.path, Buffer.from(lines("a b c")));
    const stored = other.store.read(desk.path);
    assert.deepEqual([desk.offered, other.look(desk.path).hunks], [["-b +X"], []]);
    assert.equal(other.store.read(desk.path), stored);
  });
});
