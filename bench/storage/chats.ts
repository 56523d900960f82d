import { readFileSync } from "node:fs";
import type { ChatEvent } from "../../src/fusion/model/events.ts";
import { Feed } from "../../src/fusion/model/feed.ts";
import { chunk, said, TestStore } from "../../test/store/chats.ts";
import { median, sample, time } from "../support/statistics.ts";
import { formatBytes, formatMs, printTable } from "../support/table.ts";

/** Each ten entries are a message, and answers of 300 characters between tool calls with 400 of output. */
function entries(count: number): ChatEvent[] {
  return Array.from({ length: count }, (_, index): ChatEvent => {
    if (index % 10 === 0) return said(`Please look at problem ${index}`);
    if (index % 2 === 1) return chunk("Some words of an answer here. ".repeat(10));
    const output = { preview: "a line of its output\n".repeat(19), length: 399 };
    const call = { id: `${index}`, title: "npm test", kind: "execute", status: "done", output } as const;
    return { type: "tool", role: "lead", call: { ...call, locations: [] }, at: index };
  });
}

async function measure(work: () => unknown): Promise<string> {
  return formatMs(median(await sample(7, () => time(work))));
}

export async function benchChats(): Promise<void> {
  const long = new TestStore();
  const events = entries(20_000);
  const appending = await time(() => long.save("long", ...events));
  const open = async (): Promise<Feed> => {
    const { events, journal } = await long.open("long");
    await journal.close();
    return new Feed(events);
  };
  const parse = (): unknown =>
    readFileSync(long.path("long"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  const size = formatBytes(readFileSync(long.path("long")).length);

  const many = new TestStore();
  const ids = Array.from({ length: 1000 }, (_, index) => `c${index}`);
  for (const id of ids) await many.save(id, ...entries(50));
  const readAll = (name?: string): unknown => ids.map((id) => readFileSync(many.path(id, name), "utf8"));

  printTable(
    "Chats",
    ["Task", "Fusion", "Floor", "The floor is"],
    [
      [`Open 20,000 entries (${size})`, await measure(open), await measure(parse), "reading and parsing the file"],
      [
        "List 1,000 chats",
        await measure(() => many.list()),
        await measure(() => readAll("summary.json")),
        "reading 1,000 small files",
      ],
      [
        "Search 1,000 chats of 50 entries",
        await measure(() => many.search("problem 40")),
        await measure(() => readAll()),
        "reading their files",
      ],
      ["Append one event", formatMs(appending / events.length), "", ""],
    ],
  );
}
