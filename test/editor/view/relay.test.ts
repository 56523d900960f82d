import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { relay } from "../../../src/editor/view/relay.ts";
import { Feed } from "../../../src/fusion/model/feed.ts";
import { foldAll } from "../../../src/fusion/model/fold.ts";
import { waitFor } from "../../support/wait.ts";

describe("The relay to the page", () => {
  it("sends a burst of chunks as one event that folds to the same transcript", async () => {
    const feed = new Feed();
    const batches = [];
    relay(feed, async (events) => batches.push(events));
    for (let at = 0; at < 20_000; at++) feed.push({ type: "text", role: "lead", text: "word ", at });
    await waitFor(() => batches.length > 0);
    assert.deepEqual(
      batches.map((events) => events.length),
      [1],
    );
    assert.deepEqual(foldAll(batches.flat()).entries, feed.state.entries);
  });

  it("gathers what comes while the window lags, instead of queueing it there", async () => {
    const feed = new Feed();
    const caughtUp = Promise.withResolvers();
    const texts = [];
    relay(feed, ([{ text }]) => texts.push(text) && caughtUp.promise);
    for (const text of "abcde") {
      feed.push({ type: "text", role: "lead", text, at: 0 });
      await (texts.length < 2 ? waitFor(() => texts.includes(text)) : sleep(20));
    }
    caughtUp.resolve();
    await waitFor(() => texts.length > 2);
    assert.deepEqual(texts, ["a", "b", "cde"]);
  });

  it("sends nothing to a page that is out of sight, and all of it at once when it is back", async () => {
    const [hidden, shown] = [new Feed(), new Feed()];
    const texts = [];
    const send = async (events) => texts.push(...events.map(({ text }) => text));
    const { hold } = relay(hidden, send);
    relay(shown, send);
    hold(true);
    for (const [index, text] of [..."abc"].entries()) {
      hidden.push({ type: "text", role: "lead", text, at: 0 });
      shown.push({ type: "text", role: "lead", text: "shown", at: 0 });
      await waitFor(() => texts.length > index);
    }
    hold(false);
    await waitFor(() => texts.length > 3);
    assert.deepEqual(texts, ["shown", "shown", "shown", "abc"]);
  });

  it("sends nothing of a conversation that is no longer shown", async () => {
    const [left, shown] = [new Feed(), new Feed()];
    const titles = [];
    const send = async (events) => titles.push(...events.map(({ title }) => title));
    const { stop } = relay(left, send);
    left.push({ type: "title", title: "left", at: 0 });
    stop();
    relay(shown, send);
    shown.push({ type: "title", title: "shown", at: 0 });
    await waitFor(() => titles.length > 0);
    assert.deepEqual(titles, ["shown"]);
  });
});
