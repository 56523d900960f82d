import { call, type Step, steps } from "../../test/support/model/script.ts";
import type { Reply, Script } from "../../test/support/model/types.ts";

const LABEL = "*This is a recording: the models are scripted, and ignore what you type.*";

const edit = (oldText: string, newText: string, text: string): Reply =>
  call("edit", { path: "split.js", edits: [{ oldText, newText }] }, text);
const test = call("bash", { command: "node --test" });

const lead: Step[] = [
  call(
    "sidekick",
    {
      message:
        "A test in `split.test.js` fails. Find the cause and fix it in `split.js`. Leave the tests as they are. Verify with `node --test`.",
    },
    `${LABEL}\n\nI'll have the sidekick find and fix the failure, then review its change.`,
  ),
  call(
    "sidekick",
    {
      message:
        "One correction: `%` is negative for a refund, so `split(-1000, 3)` adds up to -1002. Take the remainder from the share instead, and run the tests again.",
    },
    "The tests pass, but the diff has a flaw that they do not cover: refunds.",
  ),
  `\`split\` rounded every share down and dropped the rest. It now gives the leftover cents to the first people, for refunds too:\n\n\`\`\`js\nsplit(1000, 3); // [334, 333, 333]\n\`\`\`\n\nBoth tests pass. The change is in \`split.js\`.\n\n${LABEL}`,
];

const sidekick: Step[] = [
  call("read", { path: "split.js" }, "I'll start with the code."),
  edit(
    "  return Array.from({ length: people }, () => share);",
    "  const extra = cents % people;\n  return Array.from({ length: people }, (_, index) => share + (index < extra ? 1 : 0));",
    "Each share is rounded down, and the remainder is lost.",
  ),
  test,
  "`split` dropped the remainder. The first people now get one cent more each.",
  edit("cents % people", "cents - share * people", "The remainder should follow from the rounded share."),
  test,
  "The remainder is now never negative, so refunds add up too.",
];

function paced(list: Step[]): Script {
  const play = steps({ "*": list });
  let left = list.length;
  return async (request) => {
    const reply = left-- > 0 ? await play(request) : "The recording has ended. Send a message to play it again.";
    return { ...(typeof reply === "string" ? { text: reply } : reply), chunkSize: 8, paceMs: 25 };
  };
}

/** Plays the task at a pace that can be followed. Each new message calls `rewind`, and plays it from the start. */
export function recording(rewind: () => void): Script {
  const fromTheStart = (): Script => steps({ strong: paced(lead), cheap: paced(sidekick) });
  let play = fromTheStart();
  return (request) => {
    const { model, messages } = request;
    if (model === "strong" && messages.at(-1)?.role === "user") {
      rewind();
      play = fromTheStart();
    }
    return play(request);
  };
}
