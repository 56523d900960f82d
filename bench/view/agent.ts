import type { ScriptedAgent } from "../../test/support/agent/index.ts";
import { playing } from "../../test/webview/agents.ts";

/** Each chunk holds a mark such as `q123q`, by which the page tells when it has been painted. */
export interface Stream {
  shape: "prose" | "fence" | "table" | "list" | "paragraph";
  count: number;
  /** 0 is a burst. */
  everyMs: number;
  /** How many bytes of the same block the message holds before the measured chunks. */
  before?: number;
  /** The sidekick streams at the same pace meanwhile. */
  paired?: boolean;
}

/** The agent for both views and both roles. A prompt is `play:NAME` and then the play's arguments as JSON. */
export function benchAgent(): ScriptedAgent {
  return playing({
    ping: (turn) => turn.note({ receivedAt: performance.timeOrigin + performance.now() }),

    async stream(turn) {
      const stream = JSON.parse(turn.text.match(/\{"shape.*\}/g)?.at(-1) ?? "");
      const { shape, count, everyMs, before = 0, paired, firstMark } = stream;
      const prose = [
        "## Step @ of the plan\n\n",
        "Some **bold** words @ ",
        "and `code` in @ a line ",
        "that ends with @ here.\n\n",
        "- an item, @, in a list\n",
        "- [a link](a.ts) and @\n\n",
        "```ts\nconst @ = 1;\n",
        "call(@, 'text');\n```\n\n",
      ];
      const [opening = "", ...lines] = {
        prose: ["", ...prose],
        fence: ["```ts\n", "const @ = f(1, 'a');\n"],
        table: ["| Name | Kind |\n| --- | --- |\n", "| @ | **a cell** |\n"],
        list: ["", "- item @ in `a` list\n"],
        paragraph: ["", "more @ **bold** words "],
      }[shape as Stream["shape"]];
      const chunk = (index: number, mark: string): string => (lines[index % lines.length] as string).replace("@", mark);

      if (paired) await turn.sidekick(`play:stream ${JSON.stringify({ shape, count, everyMs })}`, { block: false });
      let text = opening;
      for (let index = 0; text.length < before; index++) text += chunk(index, "filler");
      if (text) await turn.say(text, { size: 20_000 });
      if (!firstMark) return turn.stream(count, (index) => chunk(index, "aside"), { everyMs });

      await turn.gate(`stream-${firstMark}`);
      const sentAt: number[] = [];
      const marked = (index: number, now: number): string => chunk(sentAt.push(now) - 1, `q${firstMark + index}q`);
      await turn.stream(count, marked, { everyMs });
      turn.note({ sentAt });
    },

    /** A hundred chunks and a tool call each second. */
    async aside(turn) {
      await turn.gate("aside");
      // Calls that repeated themselves would be taken for a loop, and the turn would be interrupted.
      for (let file = 0; !turn.signal.aborted; file++) {
        await turn.stream(100, (index) => (index % 20 ? "some **more** words " : "\n\n"), { everyMs: 10 });
        await turn.tool({ title: `Read src/file-${file}.ts`, kind: "read" }).done(`export const value = ${file};\n`);
      }
    },

    async entries(turn) {
      const count = Number(turn.text.match(/(?<=play:entries )\d+/g)?.at(-1));
      for (let index = 0; index < count / 2; index++) {
        await turn
          .tool({ title: `Read src/file-${index}.ts`, kind: "read" })
          .done("export const value = 1;\n".repeat(4));
        await turn.say(`Entry ${index} has **bold** text, \`code\` and a list:\n\n- one\n- two\n\n`);
      }
    },

    async output(turn) {
      const call = turn.tool({ title: "build", kind: "execute", rawInput: { command: "build" } });
      const text = `The first line\n${`${"output ".repeat(14)}\n`.repeat(50_600)}q${turn.text.match(/\d+$/)}q\n`;
      turn.note({ sentAt: [performance.timeOrigin + performance.now()] });
      await call.update({ content: [{ type: "content", content: { type: "text", text } }] });
      await turn.gate("output");
      await call.done();
    },

    flood: (turn) => turn.stream(1e9, () => "word ", { everyMs: 0.05 }),
  });
}
