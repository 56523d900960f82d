import assert from "node:assert/strict";
import * as fc from "fast-check";
import { NO_SECRETS } from "../../../src/fusion/ports/secrets.ts";
import { Recorder } from "../../../src/fusion/role/recorder.ts";
import { Masks } from "../../../src/fusion/text/masks.ts";
import { systemClock } from "../../../src/host/clock.ts";
import { memoryJournal } from "../../../src/store/memory-journal.ts";

describe("masking a chat's events", () => {
  const values = ["ab12cd34a", "ab12cd34a-longer", "a-9z8y7x"];
  const masks = new Masks();
  for (const value of values) masks.add("KEY", value);
  const secrets = { ...NO_SECRETS, mask: masks.mask.bind(masks), settledLength: masks.settledLength.bind(masks) };

  it("gives the same text wherever the stream is cut", () => {
    const texts = fc.array(fc.constantFrom(...values, "a", "ab12cd", " ", "-lo")).map((pieces) => pieces.join(""));
    const property = fc.property(texts, fc.integer({ min: 1, max: 12 }), (text, size) => {
      const recorder = new Recorder(memoryJournal(), systemClock, [], secrets);
      for (let at = 0; at < text.length; at += size) {
        recorder.emit({ type: "text", role: "lead", text: text.slice(at, at + size) });
        recorder.emit({ type: "text", role: "sidekick", text: "." });
      }
      recorder.endSpeech("lead");
      const said = recorder.feed.events.filter(({ role }) => role === "lead").map((event) => event.text);
      assert.equal(said.join(""), masks.mask(text));
    });
    return fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it("masks what a cut has left of a value", () => {
    assert.equal(masks.mask("x a-9z8y… …9z8y7x y"), "x [masked secret KEY#3]… …[masked secret KEY#3] y");
    assert.equal(masks.mask("9z8y7x a-9z8y"), "9z8y7x a-9z8y");
  });

  it("shows the user's own words and a command to approve as they are, and stores them masked", () => {
    const stored = [];
    const recorder = new Recorder(
      { ...memoryJournal(), append: (event) => stored.push(event) },
      systemClock,
      [],
      secrets,
    );
    const question = { kind: "permission", title: "Run", command: values[0], paths: [values[2]], choices: [] };
    recorder.emit({ type: "user", id: "1", text: values[0], attachments: [], to: "lead" });
    recorder.emit({ type: "question", id: "2", role: "lead", question });
    const words = ([user, asked]) => [user.text, asked.question.command, ...asked.question.paths];
    assert.deepEqual(words(recorder.feed.events), [values[0], values[0], values[2]]);
    assert.deepEqual(words(stored), ["[masked secret KEY]", "[masked secret KEY]", values[2]]);
  });
});
