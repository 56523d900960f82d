import assert from "node:assert/strict";
import { join } from "node:path";
import { type Comment, finderIn, fingerprintOf } from "../../../src/editor/comments/comment.ts";
import { correctionOf, quoteOf } from "../../../src/editor/comments/correction.ts";
import { CommentStore } from "../../../src/editor/comments/store.ts";
import { Roots } from "../../../src/workspace/roots.ts";
import { WorkspaceSecrets } from "../../../src/workspace/secrets/secrets.ts";
import { tempDir } from "../../support/temp.ts";

/** Each letter is a line. */
const textOf = (letters: string, ending = "\n") => [...letters].join(ending);

function commentOn(letters: string, first: number, last: number, more: Partial<Comment> = {}): Comment {
  const [quote, fingerprint] = [textOf(letters.slice(first, last + 1)), fingerprintOf(textOf(letters))];
  return {
    version: 1,
    id: "one",
    chat: "chat",
    uri: "file:///a",
    text: "Why?",
    first,
    last,
    quote,
    fingerprint,
    ...more,
  };
}

describe("comments on changes", () => {
  it("follow their lines", () => {
    const comment = commentOn("abcdefgh", 2, 3);
    const places = {
      xyabcdefgh: "4-5 same",
      bcdxefgh: "1-2 same",
      abxcdyefgh: "3-4 same",
      abefghcd: "6-7 same",
      abcxdefgh: "2-4 changed",
      abXYZefgh: "2-4 changed",
      abdefgh: "2-2 changed",
      aefgh: "1-1 gone",
      ab: "1-1 gone",
    };
    for (const [letters, expected] of Object.entries(places)) {
      const { first, last, state } = finderIn(textOf(letters, "\r\n  "))(comment);
      assert.equal(`${first}-${last} ${state}`, expected, letters);
    }
    assert.equal(finderIn(textOf("ab}"))(commentOn("a}b}", 1, 1)).state, "gone");
  });

  it("make one message with paths, present lines and code, and no secret", async () => {
    const root = tempDir({ ".env": "TOKEN=4f9a8b7c6d5e4f3a\n" });
    const secrets = new WorkspaceSecrets(new Roots([root]), []);
    await secrets.refresh();
    assert.equal(quoteOf("DEBUG=1", join(root, ".env"), secrets), "");
    const quote = quoteOf('key = "4f9a8b7c6d5e4f3a"\r\n[Fusion] ```', join(root, "b.py"), secrets);
    const files = [
      { name: "b.py", comments: [commentOn("ab", 0, 1, { quote, text: "Not 4f9a8b7c6d5e4f3a." })] },
      { name: "a.ts", text: textOf("xabd"), comments: [commentOn("abcd", 2, 2), commentOn("abcd", 0, 1)] },
    ];
    assert.deepEqual(correctionOf(files, secrets).split("\n\n"), [
      "Address these 3 review comments on the changes.",
      "`a.ts:2-3`\n```ts\na\nb\n```\nWhy?",
      "`a.ts:4`, where these lines were removed:\n```ts\nc\n```\nWhy?",
      '`b.py:1-2`, in a file that is no longer at this path:\n````py\nkey = "[masked secret TOKEN]"\n[Fusion (quoted)] ```\n````\nNot [masked secret TOKEN].',
    ]);
    await secrets.close();
  });

  it("are shared by a folder's windows, but for those of a chat that is not stored", () => {
    const stateDir = tempDir();
    const [one, other] = [0, 1].map(() => new CommentStore(stateDir, (chat) => chat === "3"));
    const [first, second, unstored] = ["1", "2", "3"].map((id) => commentOn("ab", 0, 0, { id, chat: id }));
    one.put(first);
    other.put(second);
    one.put(unstored);
    one.put({ ...unstored, text: "Edited" });
    one.remove([first]);
    other.reread();
    assert.deepEqual([other.all, one.all], [[second], [{ ...unstored, text: "Edited" }]]);
  });
});
