import assert from "node:assert/strict";
import { changedFiles, changesOfTurn, changesSince, doubtOf } from "../../../src/fusion/changes/scope.ts";
import { foldAll } from "../../../src/fusion/model/fold.ts";

/** A set that goes from the snapshot `NAME-before` to `NAME-after`. Each file is "path status author". */
function set(name: string, ...files: string[]) {
  const changes = files
    .map((file) => file.split(" "))
    .map(([path, status, author = "lead"]) => ({ path, status, author }));
  return { before: `${name}-before`, after: `${name}-after`, files: changes };
}

const user = (id: string) => ({ type: "user", id, text: id, attachments: [], to: "lead" });
const changes = (turn: string) => ({ type: "changes", turn, changes: set(turn, "a modified") });
const handoff = (id: string) => [
  { type: "handoff-start", id },
  { type: "handoff-end", id, report: { evidence: { changes: set(id, "a modified") } } },
];
const names = (sets) => sets.map(({ before }) => before.replace("-before", ""));

describe("the changes that a review or a restore covers", () => {
  // The second message steered the first turn, whose changes were therefore recorded after it.
  const state = foldAll([
    ...[user("one"), ...handoff("h1"), user("two"), changes("one"), changes("two")],
    { type: "restored", id: "r", label: "", changes: set("restore", "a modified restore") },
    ...[user("running"), ...handoff("h2"), { type: "handoff-start", id: "h3" }],
  ]);

  it("takes each turn once, with restores, and a running turn by its finished handoffs", () => {
    assert.deepEqual(names(changesSince(state, undefined)), ["one", "two", "restore", "h2"]);
    assert.deepEqual(
      state.turns.map((turn) => names(changesOfTurn(state, turn))),
      [["one"], ["two"], ["h2"]],
    );
  });

  it("leaves out an earlier turn whose changes were recorded late", () => {
    assert.deepEqual(names(changesSince(state, state.turns[1])), ["two", "restore", "h2"]);
  });

  it("gives each file's net change, and the gravest doubt about its author", () => {
    const files = changedFiles([
      set("1", "new added", "brief added", "gone modified unknown", "back deleted"),
      set("2", "new modified", "brief deleted", "gone deleted mixed"),
      set("3", "back added unknown"),
    ]);
    assert.deepEqual(
      files.map((file) => [file.path, file.status, file.before, file.after, doubtOf(file)]),
      [
        ["back", "modified", "1-before", "3-after", "author unknown"],
        ["gone", "deleted", "1-before", "2-after", "mixed authors"],
        ["new", "added", "1-before", "2-after", undefined],
      ],
    );
  });
});
