import assert from "node:assert/strict";
import { test } from "node:test";
import { split } from "./split.js";

test("splits an even amount equally", () => {
  assert.deepEqual(split(900, 3), [300, 300, 300]);
});

test("loses no cent", () => {
  assert.deepEqual(split(1000, 3), [334, 333, 333]);
});
