import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { ChatFolder } from "../../src/store/layout.ts";
import { TaskRecords } from "../../src/store/task-records.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

describe("The record of a task", () => {
  it("is written again only when something that it holds has changed", () => {
    const [stateDir, id] = [tempDir(), "0123456789ab"];
    writeFiles(stateDir, { [relative(stateDir, new ChatFolder(stateDir, id).journal)]: "" });
    const records = new TaskRecords(stateDir, assert.ifError);
    // What is left to review comes with a count that no record holds.
    const lines = { files: 1, changes: 2, added: 3, removed: 4 };
    const task = { title: "A", startedAt: 1, cost: "$1", lines, state: "working", unseen: false, unapplied: false };
    const inodeAfter = (next) => {
      records.write(id, next);
      records.read();
      return statSync(join(stateDir, "tasks", `${id}.json`)).ino;
    };
    const first = inodeAfter(task);
    assert.equal(inodeAfter(task), first);
    assert.notEqual(inodeAfter({ ...task, cost: "$2" }), first);
  });
});
