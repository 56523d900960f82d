import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { rank } from "../../src/editor/view/rank.ts";
import { relay } from "../../src/editor/view/relay.ts";
import { SavedDraft } from "../../src/editor/view/saved-draft.ts";
import { Feed } from "../../src/fusion/model/feed.ts";
import { foldAll } from "../../src/fusion/model/fold.ts";
import { commandSuggestions } from "../../src/webview/composer/suggestions.ts";
import { formatClock, revealHidden, withoutColours } from "../../src/webview/format.ts";
import { envelopeSchema } from "../../src/webview/intents.ts";
import { fileOfCode, fileOfLink } from "../../src/webview/markdown/links.ts";
import { layOut } from "../../src/webview/usage/lanes.ts";
import { tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";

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

  it("sends nothing of a conversation that is no longer shown", async () => {
    const [left, shown] = [new Feed(), new Feed()];
    const titles = [];
    const send = async (events) => titles.push(...events.map(({ title }) => title));
    const stop = relay(left, send);
    left.push({ type: "title", title: "left", at: 0 });
    stop();
    relay(shown, send);
    shown.push({ type: "title", title: "shown", at: 0 });
    await waitFor(() => titles.length > 0);
    assert.deepEqual(titles, ["shown"]);
  });
});

describe("Intents", () => {
  it("run only the commands that the view has buttons for", () => {
    const accepts = (name) => envelopeSchema.safeParse({ intent: { type: "command", name } }).success;
    assert.deepEqual(["review", "openInTerminal", "workbench.action.quit"].map(accepts), [true, false, false]);
  });
});

describe("The saved draft", () => {
  const log = { info: assert.fail, trace() {} };

  it("comes back, and leaves no file once it is empty", async () => {
    const folder = tempDir();
    const draft = new SavedDraft(folder, log);
    const items = [{ type: "problems", label: "Problems" }];
    draft.change({ text: "a", items }, false);
    draft.change({ text: "ab" }, false);
    await waitFor(async () => (await new SavedDraft(folder, log).read()).items.length > 0);
    assert.deepEqual(await new SavedDraft(folder, log).read(), { text: "ab", items });
    draft.change({ text: "", items: [] }, false);
    await waitFor(() => readdirSync(folder).length === 0);
  });

  it("keeps the text when the attachments' file is damaged", async () => {
    const folder = tempDir({ "draft-text.json": '{"version":1,"value":"kept"}', "draft-items.json": '{"vers' });
    assert.deepEqual(await new SavedDraft(folder, log).read(), { text: "kept", items: [] });
  });
});

describe("Links to files", () => {
  it("take a line in the usual forms", () => {
    for (const href of [
      "src/a b.ts:12",
      "src/a%20b.ts#L12",
      "src/a b.ts:12:3",
      "src/a b.ts#L12-L20",
      "src/a b.ts:12-20",
    ]) {
      assert.deepEqual(fileOfLink(href), { path: "src/a b.ts", line: 12 });
    }
    assert.deepEqual(fileOfLink("a.ts:3"), { path: "a.ts", line: 3 });
    assert.deepEqual(fileOfLink("file:///C:/work/a.ts"), { path: "C:/work/a.ts" });
    assert.deepEqual(fileOfLink("100%.md"), { path: "100%.md" });
  });

  it("are not made of other schemes, hosts or anchors", () => {
    for (const href of [
      "command:x",
      "JavaScript:x()",
      "data:text/html,x",
      "vscode://x",
      "//host/a",
      "\\\\host\\a",
      "#top",
    ]) {
      assert.equal(fileOfLink(href), undefined, href);
    }
  });

  it("are made of code spans that name a file, and of no others", () => {
    const spans = ["src/größe.x", "package.json", "a.py:7", "user.name", "a/b", "npm test a.ts", "1.5"];
    assert.deepEqual(spans.filter(fileOfCode), spans.slice(0, 3));
  });
});

describe("Suggestions", () => {
  it("rank files by name, then by path, then by scattered letters", () => {
    const labels = ["cherry/hat.ts", "chat/index.ts", "src/my-chat.ts", "src/deep/Chat.ts", "src/chat.ts", "none.md"];
    const ranked = rank(
      "chat",
      labels.map((label) => ({ label })),
      10,
    ).map(({ label }) => label);
    assert.deepEqual(ranked, ["src/chat.ts", "src/deep/Chat.ts", "src/my-chat.ts", "chat/index.ts", "cherry/hat.ts"]);
  });

  it("complete a command only at the start of a message", () => {
    const offered = (typed) => commandSuggestions(typed, [{ name: "stop", description: "" }]).map(({ text }) => text);
    assert.deepEqual(offered("/sto"), ["/stop"]);
    assert.deepEqual(offered("/tools r"), ["readonly"]);
    assert.deepEqual(offered("/tools readonly "), []);
    assert.deepEqual(offered("see /sto"), []);
  });
});

describe("The timeline", () => {
  it("keeps overlaps, and leaves out the time in which nobody worked", () => {
    const spans = { lead: [{ start: 100, end: 110 }, { start: 9000 }], sidekick: [{ start: 105, end: 130 }] };
    assert.deepEqual(layOut(spans, 9005), {
      totalMs: 35,
      bars: {
        lead: [
          { from: 0, to: 10 },
          { from: 30, to: 35 },
        ],
        sidekick: [{ from: 5, to: 30 }],
      },
    });
  });
});

describe("Text on the page", () => {
  it("spells out what could disguise a command", () => {
    assert.equal(revealHidden("echo a\r\u202eb\n\t猫"), "echo a\\u{d}\\u{202e}b\n\t猫");
  });

  it("drops colour codes from output, and nothing else", () => {
    assert.equal(withoutColours("\u001b[1;31mred\u001b[0m\n[1m]"), "red\n[1m]");
  });

  it("writes times as a stopwatch does", () => {
    assert.deepEqual([-5, 7000, 900_000, 3_723_000].map(formatClock), ["0:00", "0:07", "15:00", "1:02:03"]);
  });
});
